"""Who may call what."""

import hmac
import ipaddress
import re
from collections.abc import Sequence
from enum import StrEnum
from hashlib import blake2s

from nextbasket.api.problems import RefusalError
from nextbasket.errors import NextbasketError

_HOST = re.compile(rb"(?:\[(.*)\]|([^:]*))(?::\d+)?")
_MAKE_KEY = "Make one with `nextbasket key`, and pass it as NEXTBASKET_API_KEY or --api-key."


class Permission(StrEnum):
    PUBLIC = "public"
    READ = "read"  # a read key or a full one
    FULL = "full"
    SIGNED = "signed"  # no key: the handler checks a signature before it does anything


class Access:
    """Holds only digests of the keys, so that neither their text nor their length can leak."""

    def __init__(self, full_keys: Sequence[str] = (), read_keys: Sequence[str] = ()) -> None:
        if not all(re.fullmatch("[!-~]+", key) for key in (*full_keys, *read_keys)):
            raise NextbasketError(f"A key must be printable ASCII without spaces, and not empty. {_MAKE_KEY}")
        if set(full_keys) & set(read_keys):
            raise NextbasketError("A read-only key must differ from every full key. Make another: `nextbasket key`.")
        self._digests = [(blake2s(key.encode()).digest(), Permission.READ) for key in read_keys]
        self._digests += [(blake2s(key.encode()).digest(), Permission.FULL) for key in full_keys]

    def check_address(self, address: str) -> None:
        if not self._digests and not _is_loopback(address):
            raise NextbasketError(f"Other machines can reach {address}, so the service needs a key. {_MAKE_KEY}")

    def check(self, headers: dict[bytes, bytes], needed: Permission) -> None:
        if needed is Permission.SIGNED:
            return
        if not self._digests:
            _check_local(headers)
        elif needed is not Permission.PUBLIC:
            scheme, _, key = headers.get(b"authorization", b"").partition(b" ")
            offered, held = blake2s(key.strip()).digest(), None
            for digest, permission in self._digests:
                if hmac.compare_digest(offered, digest):
                    held = permission
            if not held or scheme.lower() != b"bearer":
                remedy = "Send one of the service's keys as `Authorization: Bearer KEY`."
                raise RefusalError(401, "Authorization", remedy, {"www-authenticate": "Bearer"})
            if needed is Permission.FULL and held is not Permission.FULL:
                raise RefusalError(403, "Authorization", "This key is read-only. Use a full key for this call.")

    def has_full_key(self, headers: dict[bytes, bytes]) -> bool:
        try:
            self.check(headers, Permission.FULL)
        except RefusalError:
            return False
        return True


def _is_loopback(name: str) -> bool:
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name.lower() == "localhost"


def _check_local(headers: dict[bytes, bytes]) -> None:
    """A web page can make a browser call loopback, under the page's own name (DNS rebinding) or across origins."""
    host = headers.get(b"host", b"")
    parts = _HOST.fullmatch(host)
    if not parts or not _is_loopback((parts[1] or parts[2] or b"").decode("latin-1")):
        raise RefusalError(403, "Host", f"Without a key, the service answers only as localhost. {_MAKE_KEY}")
    if headers.get(b"origin") not in (None, b"http://" + host):
        raise RefusalError(403, "Origin", "Other sites' pages may not call the service. Call it from your server.")
