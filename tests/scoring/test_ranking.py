import numpy as np
import pytest

from nextbasket.scoring.ranking import ranked, size_by_f1, top_cells


def test_each_request_gets_its_eligible_candidates_best_first_and_the_earlier_of_a_tie():
    scores, owner = np.array([0.1, 0.9, 0.5, 0.5, 7.0, 0.0]), np.array([0, 2, 0, 0, 0, 2])
    orders = ranked(scores, owner, np.array([1, 1, 1, 1, 0, 1], bool), requests=3)
    assert [order.tolist() for order in orders] == [[2, 3, 0], [], [1, 5]]


def test_expected_f1_stops_where_the_probabilities_drop():
    assert size_by_f1(np.array([0.9, 0.8, 0.7, 0.1, 0.1]), basket_size=4) == 3
    assert size_by_f1(np.array([0.1] * 5), basket_size=20) == 5
    assert size_by_f1(np.zeros(0), basket_size=4) == 0


@pytest.mark.parametrize("width", [5, 600, 3_000])
@pytest.mark.parametrize("levels", [2, 50, 10**6])
def test_the_top_of_each_row_is_that_of_a_stable_sort_however_many_values_tie(width, levels):
    values = np.random.default_rng(0).integers(levels, size=(4, width)).astype(np.float32)
    values[1] = 0
    best = np.sort(np.argsort(-values, kind="stable")[:, :12])
    expected = [(row, column) for row in range(4) for column in best[row] if values[row, column] > 0]
    assert list(zip(*top_cells(values, 12, above=0), strict=True)) == expected
