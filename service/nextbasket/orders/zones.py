"""Local times as UTC."""

from functools import cache
from zoneinfo import available_timezones

import polars as pl

from nextbasket.orders.options import FileError

# Square writes these, or a city's name.
_SPOKEN_NAMES = {
    "eastern time (us & canada)": "America/New_York",
    "central time (us & canada)": "America/Chicago",
    "mountain time (us & canada)": "America/Denver",
    "pacific time (us & canada)": "America/Los_Angeles",
    "atlantic time (canada)": "America/Halifax",
    "indiana (east)": "America/Indiana/Indianapolis",
    "edinburgh": "Europe/London",
    "osaka": "Asia/Tokyo",
    "sapporo": "Asia/Tokyo",
    "wellington": "Pacific/Auckland",
}


@cache
def _zones() -> dict[str, str]:
    # In Etc/GMT+2 the sign is the reverse of what a shop means by GMT+2.
    names = sorted(available_timezones() - {"localtime", "Factory"})
    cities = {name.rpartition("/")[2].replace("_", " ").lower(): name for name in names if "GMT" not in name}
    return cities | {name.lower(): name for name in names} | _SPOKEN_NAMES


def zone_name(text: str, default: str | None = None) -> str:
    if name := _zones().get(text.lower(), default):
        return name
    raise FileError(f"The time zone {text!r} is not known; give --timezone a name such as Europe/Paris.")


def to_utc(local: pl.Expr, zone: str) -> pl.Expr:
    """Of an hour that happens twice the first is taken, and one that the clocks skipped is moved forward."""

    def placed(time: pl.Expr) -> pl.Expr:
        return time.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null").dt.convert_time_zone("UTC")

    day = pl.duration(days=1)
    return pl.coalesce(placed(local), placed(local - day) + day)
