import numpy as np

from nextbasket.core.ranking import ranked, size_by_f1


def test_each_request_gets_its_eligible_candidates_best_first_and_the_earlier_of_a_tie():
    scores, owner = np.array([0.1, 0.9, 0.5, 0.5, 7.0, 0.0]), np.array([0, 2, 0, 0, 0, 2])
    orders = ranked(scores, owner, np.array([1, 1, 1, 1, 0, 1], bool), requests=3)
    assert [order.tolist() for order in orders] == [[2, 3, 0], [], [1, 5]]


def test_expected_f1_stops_where_the_probabilities_drop():
    assert size_by_f1(np.array([0.9, 0.8, 0.7, 0.1, 0.1]), basket_size=4) == 3
    assert size_by_f1(np.array([0.1] * 5), basket_size=20) == 5
    assert size_by_f1(np.zeros(0), basket_size=4) == 0
