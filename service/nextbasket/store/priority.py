"""A write that keeps losing its race for a user asks the others to give way for a moment.

The request is only advice, and lapses by itself. Revisions alone keep writes correct.
"""

import os
import struct
import time

_UNTIL = struct.Struct(">d")  # seconds since 1970; random bytes follow, by which its writer knows it
_SHORTEST_SECONDS, _LONGEST_SECONDS = 1.0, 10.0


def new_priority(try_seconds: float) -> bytes:
    seconds = min(max(3 * try_seconds, _SHORTEST_SECONDS), _LONGEST_SECONDS)
    return _UNTIL.pack(time.time() + seconds) + os.urandom(8)


def gives_way(priority: bytes) -> bool:
    """Whether another write's request still holds. One from a clock that is far ahead does not."""
    return bool(priority) and 0 < _UNTIL.unpack_from(priority)[0] - time.time() <= _LONGEST_SECONDS
