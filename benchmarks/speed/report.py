"""Results, as JSON and as a Markdown table."""

from datetime import datetime

import msgspec


class Row(msgspec.Struct):
    """A target bounds the ratio where the value stands beside another, and else the value."""

    what: str
    value: float
    unit: str
    beside: str = ""
    other: float | None = None
    at_least: float | None = None
    at_most: float | None = None

    @property
    def judged(self) -> float:
        return self.value if self.other is None else self.value / self.other

    @property
    def margin(self) -> float | None:
        """How many times better than its target."""
        if self.at_least:
            return self.judged / self.at_least
        return self.at_most / self.judged if self.at_most else None


class Result(msgspec.Struct):
    measured: datetime
    rows: list[Row]
    samples: dict[str, list[float]]
    requests: int
    failed: int


def table(results: dict[str, Result]) -> str:
    lines = ["| what | measured | beside | ratio | target | |", "|---|--:|---|--:|---|---|"]
    for result in results.values():
        for row in result.rows:
            beside = "" if row.other is None else f"{row.beside}: {_amount(row.other, row.unit)}"
            ratio = "" if row.other is None else f"{row.judged:#.3g}"
            target = f"≥ {row.at_least:,g}" if row.at_least else f"≤ {row.at_most:,g}" if row.at_most else ""
            verdict = "" if row.margin is None else "met" if row.margin >= 1 else "**missed**"
            if result.failed:
                verdict = f"**void**: {result.failed:,} requests failed"
            lines.append(f"| {row.what} | {_amount(row.value, row.unit)} | {beside} | {ratio} | {target} | {verdict} |")
    requests, failed = sum(each.requests for each in results.values()), sum(each.failed for each in results.values())
    return "\n".join([*lines, "", f"{failed:,} of {requests:,} requests failed.", ""])


def _amount(value: float, unit: str) -> str:
    number = f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"
    return number + unit if unit.startswith("/") else f"{number} {unit}"
