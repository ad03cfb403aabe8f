"""The fold from baskets to statistics, which writes, imports and training all use."""

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from nextbasket.customers.baskets import DAY_SECONDS, SECOND_US, Basket
from nextbasket.customers.statistics import (
    FIXED_POINT,
    FOCUS,
    HABIT_DECAY,
    ROW,
    Array,
    Habits,
    Statistics,
    clock,
    faded_sums,
    focus,
    item_keys,
)

Step = tuple[Statistics, Sequence[Basket]]  # a user, and their later baskets in order
_COUNTED = (1,) * FOCUS


class _Lines(NamedTuple):
    """Order lines, with what they take from their basket."""

    turn: Array  # the basket's place among those that its user adds
    now_s: Array
    number: Array
    last_line: Array
    additions: Array  # (lines, sums)
    quantity: Array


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
    positions, lines = positions.take(by_turn), _Lines(*(column.take(by_turn, axis=0) for column in lines))
    for start, stop in pairwise(lines.turn.searchsorted(np.arange(lines.turn[-1] + 2)).tolist()):
        touched = rows.take(positions[start:stop])
        repeated[by_turn[start:stop]] = touched["count"]
        _advance_rows(touched, _Lines(*(column[start:stop] for column in lines)))
        rows.put(positions[start:stop], touched)
    repeats, advanced = iter(np.add.reduceat(repeated, sizes.cumsum() - sizes, dtype=int).tolist()), []
    for (statistics, added), (start, stop) in zip(steps, pairwise(bounds), strict=True):
        habits = statistics.habits
        for basket in added:
            habits = _advance_habits(habits, basket, next(repeats))
        advanced.append(Statistics(habits, np.frombuffer(rows[start:stop].tobytes(), ROW)))
    return advanced


def _joined_rows(steps: Sequence[Step]) -> tuple[Array, list[int], Array]:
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


def _lines(steps: Sequence[Step], baskets: Sequence[Basket], sizes: Array) -> _Lines:
    numbers, additions = [], []
    for statistics, added in steps:
        earlier, last_line = int(statistics.habits.baskets), int(statistics.habits.lines)
        for turn, basket in enumerate(added):
            now_s, last_line = basket.timestamp_us // SECOND_US, last_line + len(basket.items)
            numbers.append((turn, now_s, earlier + turn + 1, last_line))
            additions.append((*_COUNTED, focus(len(basket.items)), *clock(now_s)))
    turns, now, number, last = np.array(numbers, np.uint32).repeat(sizes, axis=0).T
    quantities = np.fromiter(chain.from_iterable(basket.items.values() for basket in baskets), np.float32)
    return _Lines(turns, now, number, last, np.array(additions, np.float32).repeat(sizes, axis=0), quantities)


def _advance_rows(rows: Array, lines: _Lines) -> None:
    new = rows["count"] == 0
    for field, value in (("first_s", lines.now_s), ("last_s", lines.now_s), ("first_basket", lines.number)):
        np.copyto(rows[field], value, where=new)
    gap_baskets = lines.number - rows["last_basket"]
    gap_days = rows["gap_days"] = (lines.now_s - rows["last_s"]).astype(np.float32) / DAY_SECONDS
    sums = faded_sums(rows, gap_baskets.astype(np.float32), gap_days).T + lines.additions
    rows["sums"] = np.minimum(np.rint(sums * FIXED_POINT), 0x7FFF)
    rows["pattern"] = rows["pattern"] << gap_baskets | 1
    rows["count"] += 1
    rows["quantity"] += (lines.quantity - rows["quantity"]) / rows["count"]
    rows["last_s"], rows["last_basket"], rows["last_line"] = lines.now_s, lines.number, lines.last_line


def _advance_habits(habits: Habits, basket: Basket, repeats: int) -> Habits:
    size = len(basket.items)
    gap_days = (basket.timestamp_us - habits.last_us) / SECOND_US / DAY_SECONDS if habits.baskets else 0
    return Habits(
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
    )
