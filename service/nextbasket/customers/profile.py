"""A profile as bytes. It is a function of one user's history and one model, and can always be made again.

    head = prefix | habits | the strongest rows | the model's encoding, if a model has seen it
    tail = the other rows

The head has a bounded size and is all that a plain read needs. No other module knows where its parts lie.
"""

import struct
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nextbasket.arrays import Mask, Records
from nextbasket.customers.statistics import FADE_RATES, LASTING, NO_STATISTICS, ROW, Habits, Statistics

PROFILE_FORMAT = 3  # rises with any change to the bytes or their meaning; profiles of another are folded again
HEAD_ROWS = 128
NO_MODEL = bytes(8)

HABITS = np.dtype([(name, "<f8") for name in Habits._fields])
TERMS = np.dtype([("correlation", "<f2"), ("neighbours", "<f2")])  # logs: PRMNBR's α-weighted term; companions' votes
SUGGESTION = np.dtype([("item_index", "<u4"), ("terms", TERMS)])

_PREFIX = struct.Struct("<H8sH")  # format, model tag, rows
_HABITS = struct.Struct(f"<{len(Habits._fields)}d")
_ROWS_START = _PREFIX.size + _HABITS.size


class Profile(NamedTuple):
    head: bytes
    tail: bytes


class Encoding(NamedTuple):
    """What a model adds to a head, in this order."""

    embedding: Records  # one, of `embedding_type`
    suggestions: Records  # of SUGGESTION: items that the user has not bought
    terms: Records  # of TERMS, one for each row of the head


class ProfileArrays(NamedTuple):
    """A profile as scoring reads it. The arrays lie over the stored bytes, and are read-only."""

    habits: Records  # one, of HABITS
    rows: Records  # of ROW: the head's
    tail_rows: Records  # empty also where the tail was not read
    embedding: Records  # these three as in `Encoding`
    suggestions: Records
    terms: Records


def embedding_type(state_width: int, taste_width: int) -> np.dtype[np.void]:
    return np.dtype([("state", "<f2", (state_width,)), ("taste", "<f2", (taste_width,))])


def joined(parts: Sequence[Records]) -> Records:
    """`np.concatenate`, which is slow for records. The result is read-only."""
    return parts[0] if len(parts) == 1 else np.frombuffer(b"".join([part.tobytes() for part in parts]), parts[0].dtype)


def strongest(rows: Records, count: int) -> Mask:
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


def divide(statistics: Statistics) -> tuple[Records, Records]:
    """The rows of the head and of the tail."""
    in_head = strongest(statistics.rows, HEAD_ROWS)
    return statistics.rows.compress(in_head), statistics.rows.compress(~in_head)


def assemble(habits: Habits, rows: Records, tail_rows: Records, model_tag: bytes, encoding: Encoding | None) -> Profile:
    start = _PREFIX.pack(PROFILE_FORMAT, model_tag, len(rows)) + _HABITS.pack(*habits)
    return Profile(b"".join([start, *(part.tobytes() for part in (rows, *(encoding or ())))]), tail_rows.tobytes())


def pack(statistics: Statistics) -> Profile:
    """A profile that no model has seen yet."""
    return assemble(statistics.habits, *divide(statistics), NO_MODEL, None)


def unpack(head: bytes, tail: bytes | None) -> Statistics | None:
    """None for a profile of another format, which must be folded again from the history."""
    if (habits := habits_of(head)) is None:
        return None
    rows = head_rows(head)
    if tail:
        rows = joined([rows, np.frombuffer(tail, ROW)])
        rows = rows.take(rows["key"].argsort(kind="stable"))  # merges two sorted runs
    return Statistics(habits, rows)


def habits_of(head: bytes) -> Habits | None:
    """None for a profile of another format."""
    known = head.startswith(PROFILE_FORMAT.to_bytes(2, "little"))
    return Habits._make(_HABITS.unpack_from(head, _PREFIX.size)) if known else None


def head_rows(head: bytes) -> Records:
    *_, count = _PREFIX.unpack_from(head)
    return np.frombuffer(head, ROW, count, _ROWS_START)


def arrays_of(head: bytes | None, tail: bytes | None, embedding: np.dtype[np.void]) -> ProfileArrays:
    """The head must be of this format. Without one, or without an encoding, the missing parts are zero."""
    head = head or _NO_BASKETS
    rows = head_rows(head)
    start, terms_size = _ROWS_START + rows.nbytes, len(rows) * TERMS.itemsize
    encoding = head[start:] or bytes(embedding.itemsize + terms_size)
    terms_start = len(encoding) - terms_size
    return ProfileArrays(
        np.frombuffer(head, HABITS, 1, _PREFIX.size),
        rows,
        np.frombuffer(tail, ROW) if tail else NO_STATISTICS.rows,
        np.frombuffer(encoding, embedding, 1),
        np.frombuffer(encoding[embedding.itemsize : terms_start], SUGGESTION),
        np.frombuffer(encoding[terms_start:], TERMS),
    )


def head_start(model_tag: bytes) -> bytes:
    """What every head of this format and model begins with."""
    return _PREFIX.pack(PROFILE_FORMAT, model_tag, 0)[:-2]


_NO_BASKETS = pack(NO_STATISTICS).head
