"""A profile as bytes. It is a function of one user's history and one model, and can always be made again.

    head = prefix | habits | the strongest rows | the model's outlook
    tail = the other rows

The head has a bounded size and is all that a plain read needs.
"""

import struct
from typing import NamedTuple

import numpy as np

from nextbasket.customers.statistics import FADE_RATES, LASTING, ROW, Array, Habits, Statistics

PROFILE_FORMAT = 1
HEAD_ROWS = 128

_PREFIX = struct.Struct("<H8sH")  # format, model tag, rows
_HABITS = struct.Struct(f"<{len(Habits._fields)}d")
_ROWS_START = _PREFIX.size + _HABITS.size
NO_MODEL = bytes(8)


class Profile(NamedTuple):
    head: bytes
    tail: bytes


def strongest(rows: Array, count: int) -> Array:
    """Marks the rows most likely to be bought again, by their slowest per-basket sum. Rows are in order of key.

    All such sums fade alike, so only a purchase changes a row's rank, and never lowers it. The strongest after a
    basket are therefore among those before it and the basket's own.
    """
    chosen = np.full(len(rows), len(rows) <= count)
    if 0 < count < len(rows):
        strength = np.log2(rows["sums"][:, LASTING], dtype=float) - float(FADE_RATES[LASTING, 0]) * rows["last_basket"]
        # The row's position settles ties, whichever partition algorithm this processor gets.
        ranks = (strength * 1_024).astype(np.int64) << 32 | np.arange(len(rows))
        chosen = ranks >= np.partition(ranks, -count)[-count]
    return chosen


def divide(statistics: Statistics) -> tuple[Array, Array]:
    """The rows of the head and of the tail."""
    in_head = strongest(statistics.rows, HEAD_ROWS)
    return statistics.rows.compress(in_head), statistics.rows.compress(~in_head)


def assemble(habits: Habits, head_rows: Array, tail_rows: Array, model_tag: bytes, outlook: bytes) -> Profile:
    prefix = _PREFIX.pack(PROFILE_FORMAT, model_tag, len(head_rows))
    return Profile(b"".join((prefix, _HABITS.pack(*habits), head_rows.tobytes(), outlook)), tail_rows.tobytes())


def pack(statistics: Statistics) -> Profile:
    """A profile that no model has seen yet."""
    return assemble(statistics.habits, *divide(statistics), NO_MODEL, b"")


def unpack(head: bytes, tail: bytes | None) -> Statistics | None:
    """None for a profile of another format, which must be folded again from the history."""
    if (habits := habits_of(head)) is None:
        return None
    rows = np.frombuffer(head_parts(head)[1] + (tail or b""), ROW)
    if tail:
        rows = rows.take(rows["key"].argsort(kind="stable"))  # merges two sorted runs
    return Statistics(habits, rows)


def habits_of(head: bytes) -> Habits | None:
    """None for a profile of another format."""
    known = head.startswith(PROFILE_FORMAT.to_bytes(2, "little"))
    return Habits._make(_HABITS.unpack_from(head, _PREFIX.size)) if known else None


def head_parts(head: bytes) -> tuple[bytes, bytes, bytes]:
    """Habits, rows and outlook, still packed, so that a batch can join them before it makes arrays."""
    rows_end = _ROWS_START + _PREFIX.unpack_from(head)[2] * ROW.itemsize
    return head[_PREFIX.size : _ROWS_START], head[_ROWS_START:rows_end], head[rows_end:]


def head_start(model_tag: bytes) -> bytes:
    """What every head of this format and model begins with."""
    return _PREFIX.pack(PROFILE_FORMAT, model_tag, 0)[:-2]
