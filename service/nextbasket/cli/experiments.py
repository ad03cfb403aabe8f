"""`nextbasket experiments`."""

from typing import TYPE_CHECKING, Annotated

import typer

from nextbasket.cli.bulk import with_engine
from nextbasket.cli.store_options import DataDir, RedisUrl, TrustDurability
from nextbasket.errors import NextbasketError

if TYPE_CHECKING:
    from nextbasket.engine import Engine
    from nextbasket.experiments.results import ArmResult, ExperimentResult


def experiments(
    name: Annotated[str | None, typer.Argument(help="Only this experiment. Without it, all of them.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print each result as a line of JSON.")] = False,
    redis_url: RedisUrl = None,
    data_dir: DataDir = None,
    trust_durability: TrustDurability = False,
) -> None:
    """Show what each experiment has found: whether an arm helps, hurts, or needs more customers."""
    import msgspec

    async def read(engine: "Engine") -> "list[ExperimentResult]":
        names = [experiment.name for experiment in await engine.store.experiments.all()]
        if name is not None and name not in names:
            raise NextbasketError(f"There is no experiment {name}. The store has {', '.join(names) or 'none'}.")
        return [result for each in ([name] if name else names) if (result := await engine.experiments.result(each))]

    results = with_engine(read, redis_url, data_dir, trust_durability, create=False)
    if not results:
        typer.echo("There are no experiments. Start one with PUT /v1/experiments/NAME.", err=as_json)
    elif as_json:
        typer.echo(b"\n".join(map(msgspec.json.encode, results)))
    else:
        typer.echo("\n\n".join(map(_report, results)))


def _report(result: "ExperimentResult") -> str:
    state = f"stopped {result.stopped_at:%Y-%m-%d}" if result.stopped_at else "running"
    heads = ["arm", "customers", "buyers", "orders each", "revenue each", f"lift in {result.metric}"]
    rows = [heads, *(_row(result, arm) for arm in result.arms)]
    first, *widths, _ = (max(map(len, column)) for column in zip(*rows, strict=True))
    table = ["  ".join([name.ljust(first), *map(str.rjust, figures, widths), lift]) for name, *figures, lift in rows]
    title = f"{result.name}: started {result.started_at:%Y-%m-%d}, {state}"
    return "\n".join([title, *(f"  {line}" for line in table), *result.notes, result.summary])


def _row(result: "ExperimentResult", arm: "ArmResult") -> list[str]:
    from nextbasket.experiments.wording import interval, signed

    lift, shown = arm.revenue_lift if result.metric == "revenue" else arm.orders_lift, "-"
    if arm is result.arms[0]:
        shown = "control"
    elif lift:
        shown = interval(lift) if lift.estimate is None else f"{signed(lift.estimate)} ({interval(lift)})"
    revenue = "-" if arm.revenue_per_customer is None else f"{arm.revenue_per_customer:,.2f}"
    return [arm.name, f"{arm.customers:,}", f"{arm.buyers:,}", f"{arm.orders_per_customer:.3f}", revenue, shown]
