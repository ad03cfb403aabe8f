import math

import numpy as np
import pytest
import scipy.sparse as sp
import torch

from nextbasket.scoring.correlation import spread_entries
from nextbasket_training.corpus import corpus_of
from nextbasket_training.item_tables import gamma_priors, neighbour_tables
from nextbasket_training.metrics import basket_metrics, mean_with_margin
from nextbasket_training.networks import losses
from nextbasket_training.networks.prmnbr import Prmnbr, alpha_weighted, repeat_aware
from nextbasket_training.timeline import timeline
from tests.shops import basket

# F has 2 for (a, b), 1 for (a, c) and 1 for (b, c), so D is 3, 3, 2. Item d is always alone.
BASKETS = sp.csr_array(np.array([[1, 1, 0, 0], [1, 1, 1, 0], [0, 0, 0, 1]], np.float32))
C = np.array([[0, 2 / 3, 6**-0.5, 0], [2 / 3, 0, 6**-0.5, 0], [6**-0.5, 6**-0.5, 0, 0], [0, 0, 0, 0]])


def test_c_is_co_occurrence_scaled_by_its_row_sums():
    correlation, _ = neighbour_tables(BASKETS)
    assert correlation.spread(np.arange(4), np.arange(4), np.ones(4), 4)[:, :4] == pytest.approx(C)


def test_entries_are_the_baskets_products_with_c():
    lines, spread = BASKETS.tocoo(), np.zeros((3, 5))
    rows, columns, values = spread_entries(lines.row.astype(int), lines.col.astype(int), neighbour_tables(BASKETS)[0])
    spread[rows, columns] = values
    assert spread[:, :4] == pytest.approx(BASKETS @ C)


def test_equation_1_weighs_the_items_bought_and_drops_weak_correlations():
    correlation, _ = neighbour_tables(BASKETS)
    network = Prmnbr(correlation, torch.full((5,), 0.3), gamma=0.5, alpha=0.4).requires_grad_(False).eval()
    network.item_w[:], network.item_correlation[:] = torch.tensor([2.0, 3, 4, 5, 6]), torch.eye(5, 64)
    network.beta.fill_(-0.5)
    seen = []
    network.correlation_lstm.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0][0, 0, :4]))
    only_a = np.array([0]), np.array([0])
    network(*map(torch.from_numpy, (*only_a, *spread_entries(*only_a, correlation))))
    assert seen[0].tolist() == pytest.approx([2, 2 / 3 - 0.5, 0, 0])


def test_equation_2_fades_older_baskets():
    assert repeat_aware(torch.tensor([[[1.0, 0], [1, 1], [0, 1]]]), 0.5).tolist() == [
        [[0.5, 0], [0.75, 0.5], [0.375, 0.75]]
    ]


def test_equation_9_mixes_by_alpha():
    assert alpha_weighted(s=0.5, w=2, s_times_c=0.2, alpha=0.25) == pytest.approx((0.25 * 1.2 + 0.75 * 0.5, 0.3))


def test_every_sparse_form_of_the_score_equals_equations_8_and_9_written_densely():
    torch.manual_seed(0)
    network = Prmnbr(neighbour_tables(BASKETS)[0], torch.full((5,), 0.3), gamma=0.5, alpha=0.4).requires_grad_(False)
    w, states, items = network.item_w.uniform_(0.5, 2)[:4], torch.rand(2, 65), torch.arange(4)
    s = torch.sigmoid(states @ network.output_table()[:4].T)
    dense = 0.4 * (s * w + s @ torch.tensor(C).float()) + 0.6 * s
    torch.testing.assert_close(network.scores(states), dense)
    torch.testing.assert_close(network.terms(states[:1], items)[0], dense[0])
    torch.testing.assert_close(network.total(states, items, torch.ones(4)), dense.sum())
    halves = [network.total(states, items[start::2], torch.full((2,), 2.0)) for start in (0, 1)]
    torch.testing.assert_close(sum(halves) / 2, dense.sum())


def test_equation_10_compares_other_items_with_the_lowest_one_bought():
    def log_sigmoid(x):
        return -math.log1p(math.exp(-x))

    loss = losses.beacon(torch.tensor([[2.0, 1.0, 0.5]]), torch.tensor([0, 0]), torch.tensor([0, 1]))
    assert loss == pytest.approx(-(log_sigmoid(2) + log_sigmoid(1)) / 2 - log_sigmoid(1 - 0.5))


def test_the_gamma_prior_of_a_weekly_item_lies_above_that_of_a_one_off():
    weeks = [basket(0, "milk", "kettle"), *(basket(7 * week, "milk") for week in range(1, 14))]
    corpus = corpus_of(timeline((str(user), weeks) for user in range(200)), ["milk", "kettle"])
    a, beta = gamma_priors(corpus, np.arange(len(corpus.position))).T
    assert (a / beta)[:2] == pytest.approx([30 / 7, 0], abs=0.1)


def test_metrics_of_hits_at_ranks_2_and_3_with_four_items_bought():
    values = basket_metrics(np.array([[False, True, True]]), np.array([4]))
    gain = 1 / math.log2(3) + 1 / 2
    assert {name: value[0] for name, value in values.items()} == pytest.approx(
        {
            "recall": 2 / 4,
            "precision": 2 / 3,
            "f1": 4 / 7,
            "ndcg": gain / (1 + gain),
            "hit_rate": 1,
            "mrr": 1 / 2,
            "map": (1 / 2 + 2 / 3) / 3,
        }
    )


def test_repeating_a_users_baskets_does_not_narrow_the_interval():
    values, users = np.array([0.0, 1, 0, 1]), list("abcd")
    assert mean_with_margin(values, users) == pytest.approx((0.5, 3.182 * values.std(ddof=1) / 2), abs=1e-3)
    assert mean_with_margin(np.tile(values, 9), users * 9) == pytest.approx(mean_with_margin(values, users))
