import numpy as np
import pytest
import torch
from msgspec.structs import replace

from nextbasket.scoring.signals import SignalNames
from nextbasket_training.blend.examples import Example, batch_of
from nextbasket_training.blend.fitting import fit_blend
from nextbasket_training.blend.model import MATCHES
from nextbasket_training.blend.optional import optional_signals, signals_for, useless_signals
from nextbasket_training.progress import SILENT
from nextbasket_training.timeline import timeline
from tests.shops import basket

CPU = torch.device("cpu")
NAMES = SignalNames.of(["expected", "cart_lift", "price_change_0", "lift_here", "baskets", "visits_here"])


def examples(count, seed):
    """The item with the deepest discount is bought, wherever the visit is."""
    rng, made = np.random.default_rng(seed), []
    for _ in range(count):
        signals = rng.normal(size=(8, len(NAMES.per_candidate + MATCHES))).astype(np.float16)
        signals[:, :2] = 11, 0
        bought = signals[:, 2] == signals[:, 2].min()
        made.append(Example(signals, bought, np.ones(8, np.float32), rng.random(2, np.float32), 1))
    return made


@pytest.fixture(scope="module")
def blend():
    return fit_blend(NAMES, examples(2_000, seed=0), examples(100, seed=1), 0, CPU, SILENT)


def test_validation_keeps_the_kind_that_helps_and_drops_the_one_that_does_not(blend):
    assert useless_signals(blend, examples(6_000, seed=2), SILENT) == ["lift_here", "visits_here"]


def test_a_blend_without_some_signals_ranks_as_it_did_where_they_were_zero(blend):
    narrow, asked = blend.without(["lift_here", "visits_here"]), examples(5, seed=3)
    whole, cut = batch_of(asked, CPU), batch_of([each.narrowed(NAMES, narrow.names) for each in asked], CPU)
    whole.signals[3] = whole.visits[:, 1] = 0
    ranks = blend.rank(whole.signals, whole.visits, whole.owner)
    torch.testing.assert_close(narrow.rank(cut.signals, cut.visits, cut.owner), ranks, atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    ("item_ids", "fields", "kinds"),
    [
        ("abcdefgh", [{}, {}], set()),
        ("a", [{}, {"prices": {"a": 2}}], {"prices", "transitions"}),
        ("abcdefgh", [{"location": "web"}] * 2, set()),
        ("abcdefgh", [{"location": "web"}, {"location": "till"}], {"locations"}),
    ],
)
def test_a_shop_pays_only_for_the_kinds_that_it_has(item_ids, fields, kinds):
    events = timeline([("ann", [replace(basket(day, *item_ids), **more) for day, more in enumerate(fields)])])
    assert optional_signals(signals_for(events)).keys() == kinds
