"""The fold from baskets to statistics, which writes, imports and training all use."""

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nextbasket.arrays import Floats, Indices, Mask, Records
from nextbasket.customers import locations
from nextbasket.customers.baskets import DAY_SECONDS, SECOND_US, Basket
from nextbasket.customers.statistics import (
    FIXED_POINT,
    FOCUS,
    HABIT_DECAY,
    LONGEST_GAP_DAYS,
    ROW,
    VISIT_SECONDS,
    Habits,
    Statistics,
    clock,
    faded_sums,
    focus,
    item_keys,
)

Step = tuple[Statistics, Sequence[Basket]]  # a user, and their later baskets in order
_COUNTED = (1,) * FOCUS
_MOST_VISITS, _MOST_QUANTITY = np.iinfo(np.uint16).max, float(np.finfo(np.float16).max)
_QUANTITY_VISITS = 16  # a 16-bit mean would stop moving if a visit weighed much less than one in this many


class _Lines(NamedTuple):
    """Order lines, with what they take from their basket."""

    turn: NDArray[np.uint32]  # the basket's place among those that its user adds
    now_s: NDArray[np.uint32]
    visit_s: NDArray[np.uint32]  # when its visit began
    number: NDArray[np.uint32]
    last_line: NDArray[np.uint32]
    additions: Floats  # (lines, sums)
    quantity: Floats


def advance(statistics: Statistics, baskets: Sequence[Basket]) -> Statistics:
    """Adds later baskets, given in order. How a history is divided among calls changes no bit of the result."""
    return advance_all([(statistics, baskets)])[0]


def advance_all(steps: Sequence[Step]) -> list[Statistics]:
    """`advance` for many users, who take one basket each in turn, so that numpy's overhead is shared."""
    baskets = [basket for _, added in steps for basket in added]
    if not baskets:
        return [statistics for statistics, _ in steps]
    sizes = np.array([len(basket.items) for basket in baskets])
    rows, bounds, positions = _joined_rows(steps)
    lines, repeated = _lines(steps, baskets, sizes), np.zeros(len(positions), bool)
    by_turn = lines.turn.argsort(kind="stable")
    positions, lines = positions.take(by_turn), _Lines._make(column.take(by_turn, axis=0) for column in lines)
    for start, stop in pairwise(lines.turn.searchsorted(np.arange(lines.turn[-1] + 2)).tolist()):
        touched = rows.take(positions[start:stop])
        repeated[by_turn[start:stop]] = touched["count"]
        _advance_rows(touched, _Lines._make(column[start:stop] for column in lines))
        rows.put(positions[start:stop], touched)
    repeats, advanced = iter(np.add.reduceat(repeated, sizes.cumsum() - sizes, dtype=int).tolist()), []
    for (statistics, added), (start, stop) in zip(steps, pairwise(bounds), strict=True):
        habits = statistics.habits
        for basket in added:
            habits = _advance_habits(habits, basket, next(repeats))
        advanced.append(Statistics(habits, np.frombuffer(rows[start:stop].tobytes(), ROW)))
    return advanced


def _joined_rows(steps: Sequence[Step]) -> tuple[Records, list[int], Indices]:
    """All users' rows, with an empty one for each new item; where each user's lie; and the row of each line."""
    all_keys, bounds, old_places, positions = [], [0], [], []
    for statistics, added in steps:
        old, bought = statistics.rows["key"], item_keys(chain.from_iterable(basket.items for basket in added))
        keys = np.concatenate([old, bought])
        keys.sort()
        first = np.ones(len(keys), bool)
        np.not_equal(keys[1:], keys[:-1], out=first[1:])
        all_keys.append(keys := keys[first])
        old_places.append(keys.searchsorted(old) + bounds[-1])
        positions.append(keys.searchsorted(bought) + bounds[-1])
        bounds.append(bounds[-1] + len(keys))
    rows = np.zeros(bounds[-1], ROW)
    rows["key"] = np.concatenate(all_keys)
    rows.put(np.concatenate(old_places), np.frombuffer(b"".join(user.rows.tobytes() for user, _ in steps), ROW))
    return rows, bounds, np.concatenate(positions)


def _lines(steps: Sequence[Step], baskets: Sequence[Basket], sizes: Indices) -> _Lines:
    numbers, additions = [], []
    for statistics, added in steps:
        earlier, last_line = int(statistics.habits.baskets), int(statistics.habits.lines)
        visit_s = int(statistics.habits.last_visit_s)
        for turn, basket in enumerate(added):
            now_s, last_line = basket.timestamp_us // SECOND_US, last_line + len(basket.items)
            if not earlier + turn or _begins_visit(now_s, visit_s):
                visit_s = now_s
            numbers.append((turn, now_s, visit_s, earlier + turn + 1, last_line))
            additions.append((*_COUNTED, focus(len(basket.items)), *clock(now_s)))
    turns, now, visit, number, last = np.array(numbers, np.uint32).repeat(sizes, axis=0).T
    quantities = np.fromiter(chain.from_iterable(basket.items.values() for basket in baskets), np.float32)
    return _Lines(turns, now, visit, number, last, np.array(additions, np.float32).repeat(sizes, axis=0), quantities)


def _begins_visit(now_s: int, last_visit_s: float) -> bool:
    return now_s - last_visit_s >= VISIT_SECONDS and now_s // DAY_SECONDS > last_visit_s // DAY_SECONDS


def _advance_rows(rows: Records, lines: _Lines) -> None:
    new = rows["count"] == 0
    for field, value in (("last_s", lines.now_s), ("first_basket", lines.number)):
        np.copyto(rows[field], value, where=new)
    gap_baskets = lines.number - rows["last_basket"]
    gap_s = lines.now_s - rows["last_s"]
    gap_days = rows["gap_days"] = gap_s.astype(np.float32) / DAY_SECONDS
    _advance_row_visits(rows, lines, afresh=new | (gap_s > LONGEST_GAP_DAYS * DAY_SECONDS))
    sums = faded_sums(rows, gap_baskets.astype(np.float32), gap_days).T + lines.additions
    rows["sums"] = np.minimum(np.rint(sums * FIXED_POINT), 0x7FFF)
    rows["pattern"] = rows["pattern"] << gap_baskets | 1
    rows["count"] += 1
    rows["quantity"] += (lines.quantity - rows["quantity"]) / rows["count"]
    rows["last_s"], rows["last_basket"], rows["last_line"] = lines.now_s, lines.number, lines.last_line


def _advance_row_visits(rows: Records, lines: _Lines, afresh: Mask) -> None:
    same_visit = ~afresh & (rows["last_s"] >= lines.visit_s)
    visits = np.minimum(rows["visits"] * ~afresh, _MOST_VISITS - 1)
    gaps = np.column_stack([rows["gap_days"], rows["visit_gaps"][:, :-1]]) * ~afresh[:, None]
    earlier, last = rows["earlier_quantity"].astype(np.float32), rows["last_quantity"].astype(np.float32)
    earlier += (last - earlier) / np.minimum(np.maximum(visits, 1), _QUANTITY_VISITS)
    np.copyto(rows["visit_gaps"], gaps, where=~same_visit[:, None])
    np.copyto(rows["earlier_quantity"], earlier, where=~same_visit)
    np.copyto(rows["first_s"], lines.now_s, where=afresh)
    rows["visits"] = visits + ~same_visit
    rows["last_quantity"] = np.minimum(lines.quantity + last * same_visit, _MOST_QUANTITY)


def _advance_habits(habits: Habits, basket: Basket, repeats: int) -> Habits:
    size = len(basket.items)
    gap_days = (basket.timestamp_us - habits.last_us) / SECOND_US / DAY_SECONDS if habits.baskets else 0
    return _with_visit(habits, basket.timestamp_us // SECOND_US)._replace(
        baskets=habits.baskets + 1,
        items=habits.items + size - repeats,
        lines=habits.lines + size,
        last_us=basket.timestamp_us,
        last_size=size,
        last_repeats=repeats,
        last_gap_days=gap_days,
        recent_baskets=habits.recent_baskets * HABIT_DECAY + 1,
        recent_lines=habits.recent_lines * HABIT_DECAY + size,
        recent_repeats=habits.recent_repeats * HABIT_DECAY + repeats,
        recent_days=habits.recent_days * HABIT_DECAY + gap_days,
        **locations.after_basket(habits, basket.location),
    )


def _with_visit(habits: Habits, now_s: int) -> Habits:
    gap_days = (now_s - habits.last_visit_s) / DAY_SECONDS
    if not habits.baskets or gap_days > LONGEST_GAP_DAYS:
        one_visit = dict.fromkeys(("visits", "visits_7", "visits_30", "visits_120"), 1)
        no_gaps = dict.fromkeys(("visit_gap_1", "visit_gap_2", "visit_gap_3"), 0)
        return habits._replace(first_visit_s=now_s, last_visit_s=now_s, **one_visit, **no_gaps)
    if not _begins_visit(now_s, habits.last_visit_s):
        return habits
    return habits._replace(
        visits=habits.visits + 1,
        last_visit_s=now_s,
        visit_gap_1=gap_days,
        visit_gap_2=habits.visit_gap_1,
        visit_gap_3=habits.visit_gap_2,
        visits_7=habits.visits_7 * 2 ** (-gap_days / 7) + 1,
        visits_30=habits.visits_30 * 2 ** (-gap_days / 30) + 1,
        visits_120=habits.visits_120 * 2 ** (-gap_days / 120) + 1,
    )
