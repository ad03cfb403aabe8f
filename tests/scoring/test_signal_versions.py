"""A signal's values may change only together with its version, which tells a bundle that it is outdated.

After raising a version or adding a signal, record its values: python -m tests.scoring.test_signal_versions
"""

import json
from pathlib import Path

import numpy as np
import pytest

from nextbasket.customers.baskets import DAY_US, Basket
from nextbasket.model.bundle import Bundle
from nextbasket.scoring.selection import Selector
from nextbasket.scoring.signals import ALL_SIGNALS, VERSIONS, Signals
from nextbasket.scoring.vocabulary import Vocabulary
from tests.planted import planted_histories
from tests.released.fixtures import HERE, VERSION
from tests.shops import Served

RECORD = Path(__file__).with_name("signal_values.json")


def with_details(user, history):
    """Users have histories of 1 to 14 baskets, at two locations, with quantities and prices that vary."""
    for n, plain in enumerate(history[user % 14 :]):
        quantities = {item_id: 1.0 + (user + n + len(item_id)) % 3 for item_id in plain.items}
        prices = {item_id: len(item_id) - plain.timestamp_us // DAY_US % 3 for item_id in plain.items}
        yield Basket(plain.basket_id, plain.timestamp_us, quantities, prices, ("north", "south")[(user + n // 5) % 2])


def fingerprints(bundle):
    """By signal, the mean and the root mean square of what the blend would read in one fixed batch."""
    histories = [(name, list(with_details(n, history))) for n, (name, history) in enumerate(planted_histories())]
    served = Served(bundle, histories)
    requests = [
        served.request(f"user-{n}", at_us=served.now_us + n * DAY_US // 5, cart=cart, location=location)
        for n, (cart, location) in enumerate([((), None), (("chips",), "north"), (("soup", "staple-1"), "south")] * 5)
    ]
    vocabulary = Vocabulary(bundle.network.items, bundle.network.tables, served.shop.items)
    signals = Signals(Selector(served.shop, vocabulary, ALL_SIGNALS).select([*requests, served.request("nobody")]), 0.5)
    values = {name: signals.scaled((name,)).astype(float) for name in sorted(VERSIONS)}
    return {
        name: [float(f"{n:.6g}") for n in (each.mean(), np.sqrt(np.mean(each**2)))] for name, each in values.items()
    }


def test_a_signal_changes_only_with_its_version(released_bundle):
    recorded, found = json.loads(RECORD.read_text()), fingerprints(released_bundle)
    assert {name: entry["version"] for name, entry in recorded.items()} == VERSIONS, "record them; see this file's top"
    changed = [name for name in found if found[name] != pytest.approx(recorded[name]["values"], rel=1e-3, abs=1e-6)]
    assert not changed, "raise the version of their groups"
    assert all(any(values) for values in found.values()), "the batch must give each signal a value"


if __name__ == "__main__":
    # What is recorded under the same version stays, so recording again cannot hide a change.
    old, lines = json.loads(RECORD.read_text()), []
    for name, values in fingerprints(Bundle.load(HERE / "models" / VERSION)).items():
        kept = name in old and old[name]["version"] >= VERSIONS[name]
        lines.append(f'  "{name}": {json.dumps(old[name] if kept else {"version": VERSIONS[name], "values": values})}')
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")
