from hashlib import sha256

import numpy as np
import pytest

from nextbasket.customers import pages, profile, statistics
from nextbasket.customers.baskets import Basket
from nextbasket.customers.profile import SUGGESTION, TERMS, Encoding, arrays_of, assemble, divide, embedding_type, pack
from nextbasket.model import encoder
from tests.shops import basket, fold

EMBEDDING = embedding_type(3, 2)
# By PROFILE_FORMAT. Add a line for a new format, and change none: stored profiles would be misread, not folded again.
LAYOUTS = {3: "80ecabc9d18178c2"}


def wide_history():
    """Its profile has a tail and pages. It has a split order, fractions, prices, locations and a wrong date."""
    history = [Basket("wrong date", 0, {"staple": 1.0})]
    for n in range(60):
        quantities = {"staple": 1 + n % 4 / 4} | {f"item-{(20 * n + place) % 1_100}": 1.0 for place in range(20)}
        time_us = basket(n // 2 * 3.3 + n % 2 / 100).timestamp_us
        history.append(Basket(str(n), time_us, quantities, {"staple": 2.0 + n % 3}, f"store-{n % 2}"))
    return history


def encoded(history):
    folded = fold(history)
    rows, tail_rows = divide(folded)
    embedding, suggestions = np.array([([1, 2, 3], [4, 5])], EMBEDDING), np.array([(7, (8, 9))], SUGGESTION)
    encoding = Encoding(embedding, suggestions, np.array([(n, -n) for n in range(len(rows))], TERMS))
    return assemble(folded.habits, rows, tail_rows, b"modeltag", encoding)


def test_the_layout_changes_only_with_the_format():
    stored = encoded(wide_history())
    tail, by_number = pages.paginate(stored, pages.ALL_PAGES)
    meaning = (
        [each.descr for each in (statistics.ROW, profile.HABITS, SUGGESTION)],
        (statistics.FADING, statistics.FIXED_POINT, statistics.HABIT_DECAY, pages.PAGED_ITEMS, encoder.TERM_FLOOR),
        [round(habit, 6) for habit in profile.habits_of(stored.head)],  # the last bits of a power vary by platform
    )
    habits = arrays_of(*stored, EMBEDDING).habits.tobytes()
    data = b"".join([repr(meaning).encode(), stored.head.replace(habits, b""), tail, *by_number.values()])
    assert sha256(data).hexdigest()[:16] == LAYOUTS.get(profile.PROFILE_FORMAT), "raise PROFILE_FORMAT, and add a line"


def test_scoring_reads_back_what_was_assembled():
    arrays, folded = arrays_of(*encoded(wide_history()), EMBEDDING), fold(wide_history())
    assert arrays.habits.item() == folded.habits
    assert [part.tobytes() for part in (arrays.rows, arrays.tail_rows)] == [part.tobytes() for part in divide(folded)]
    assert (arrays.embedding["state"].tolist(), arrays.embedding["taste"].tolist()) == ([[1, 2, 3]], [[4, 5]])
    assert arrays.suggestions.tolist() == [(7, (8, 9))]
    assert arrays.terms["neighbours"].tolist() == [-n for n in range(profile.HEAD_ROWS)]


@pytest.mark.parametrize("items", [0, 2])
def test_what_no_model_has_added_reads_as_zero(items):
    head = pack(fold([basket(0, "milk", "tea")])).head if items else None
    arrays = arrays_of(head, None, EMBEDDING)
    assert (len(arrays.rows), len(arrays.suggestions), arrays.terms.tolist()) == (items, 0, [(0, 0)] * items)
    assert not arrays.embedding["state"].any()
