import numpy as np

from nextbasket.customers.fold import advance_all
from nextbasket.customers.profile import TERMS
from nextbasket.customers.statistics import NO_STATISTICS
from nextbasket.model import encoder
from tests.planted import planted_histories


def test_a_profile_has_the_same_bits_alone_and_in_any_batch(bundle, monkeypatch):
    # Rounding to 16 bits would hide all but one difference in thousands.
    monkeypatch.setattr(encoder, "TERMS", np.dtype([(name, "<f4") for name in TERMS.names]))
    users = advance_all([(NO_STATISTICS, baskets) for _, baskets in planted_histories()][:100])
    profiles = encoder.Encoder(bundle.network, bundle.tag).profiles
    alone = [profile for user in users for profile in profiles([user])]
    assert profiles(users) == alone
    assert profiles(users[::-1]) == alone[::-1]
