import numpy as np

from nextbasket_training.corpus import corpus_of
from nextbasket_training.item_tables import TASTE_WIDTH, tastes
from nextbasket_training.timeline import timeline
from tests.shops import basket


def test_items_that_the_same_customers_buy_have_one_taste():
    cats = [(f"cat-{n}", [basket(0, "litter"), basket(1, "tuna")]) for n in range(20)]
    dogs = [(f"dog-{n}", [basket(0, "bone")]) for n in range(9)]
    corpus = corpus_of(timeline([*cats, *dogs]), ["litter", "tuna", "bone"])
    litter, tuna, bone, unknown = tastes(corpus, np.arange(len(corpus.position)), seed=0)
    assert np.allclose(litter, tuna, atol=1e-4)
    assert abs(litter @ bone) < 1e-4 < min(litter @ litter, bone @ bone)
    assert unknown.tolist() == [0] * TASTE_WIDTH
