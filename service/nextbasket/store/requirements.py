"""What a server must be like to hold a shop's history. Each refusal names its cause and its remedy."""

from collections.abc import Mapping

from nextbasket.store.errors import StoreRefusedError, StoreUnavailableError

OLDEST_MAJOR_VERSION = 7  # 6.0 lacks exclusive stream ranges, and 6.2 reports every error of a script as ERR
# As CONFIG GET shows them on a server that has each write on disk before it replies.
SYNC_SETTINGS = {"appendfsync": "always", "no-appendfsync-on-rewrite": "no"}
_OR_TRUST = "or pass --trust-durability if it is durable by other means."


def parse_info(reply: bytes) -> dict[str, str]:
    lines = (line.partition(":") for line in reply.decode(errors="replace").splitlines())
    return {name: value for name, colon, value in lines if colon}


def require_usable(name: str, info: Mapping[str, str]) -> None:
    if "sentinel" in (info.get("redis_mode"), info.get("server_mode")):
        raise StoreRefusedError(
            f"{name} is a Sentinel, which holds no data; give --redis-url an address that leads to the primary."
        )
    if (version := info.get("redis_version")) and int(version.partition(".")[0]) < OLDEST_MAJOR_VERSION:
        raise StoreRefusedError(
            f"{name} is version {version}, and nextbasket needs {OLDEST_MAJOR_VERSION}.0 or later; upgrade it."
        )
    if info.get("loading") == "1":  # meanwhile it shows no append-only file, whatever its settings
        raise still_loading(name)
    # The volatile-* policies evict only keys with an expiry, and no history has one.
    if info.get("maxmemory_policy", "").startswith("allkeys"):
        raise StoreRefusedError(
            f"{name} may evict order history; put `maxmemory-policy noeviction` in its configuration."
        )


def require_durable(name: str, info: Mapping[str, str], settings: Mapping[str, str]) -> None:
    """`info` or `settings` is empty where the server denies INFO or CONFIG."""
    if not info:
        raise StoreRefusedError(
            f"{name} denies INFO, which shows whether it keeps what it stores; add `+info` to this user's ACL."
        )
    if info.get("aof_enabled") != "1":
        raise StoreRefusedError(
            f"{name} shows no append-only file, so a restart would lose baskets; put `appendonly yes` and "
            f"`appendfsync always` in its configuration, {_OR_TRUST}"
        )
    for setting, needed in SYNC_SETTINGS.items():
        if settings.get(setting, needed) != needed:
            raise StoreRefusedError(
                f"{name} has `{setting} {settings[setting]}`, so a crash would lose its last baskets; put "
                f"`{setting} {needed}` in its configuration, {_OR_TRUST}"
            )


def still_loading(name: str) -> StoreUnavailableError:
    return StoreUnavailableError(f"{name} is still loading its data; try again shortly.", "loading")
