"""`nextbasket export`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nextbasket.cli.bulk import progress_bar, with_engine
from nextbasket.cli.option_groups import option
from nextbasket.cli.store_options import DEFAULT_MODELS_DIR, DataDir, ModelsDir, RedisUrl, TrustDurability
from nextbasket.limits import MAX_DUE_DAYS, MAX_K
from nextbasket.scoring.query import Mode, Query, Strategy

if TYPE_CHECKING:
    from nextbasket.engine import Engine

_asking = partial(option, rich_help_panel="Recommendations")


def export(
    path: Annotated[Path, typer.Argument(metavar="FILE", help="A .csv, .parquet or .jsonl file to write.")],
    history: Annotated[bool, option("history", "Write every basket, in a form that imports back.")] = False,
    k: Annotated[str, _asking("k", f"Items a customer: 1 to {MAX_K}, or auto.", "--k", "-k", metavar="N")] = "10",
    strategy: Annotated[Strategy | None, _asking("strategy", "Without it, the model's default.")] = None,
    mode: Annotated[Mode, _asking("mode", "Only items bought before, or only new ones.")] = "all",
    at: Annotated[str | None, _asking("at", "The time of the visit. Without it, now.", metavar="TIME")] = None,
    due_within_days: Annotated[
        float | None, _asking("due-within-days", "Only items that are due by then.", metavar="DAYS")
    ] = None,
    category: Annotated[list[str] | None, _asking("category", "Only this category; repeatable.")] = None,
    exclude: Annotated[list[str] | None, _asking("exclude", "Never this item; repeatable.")] = None,
    explain: Annotated[bool, _asking("explain", "Add the reason, the due date and the usual quantity.")] = False,
    fallback: Annotated[bool, _asking("fallback", "As GET's `fallback`.", "--fallback/--no-fallback")] = True,
    redis_url: RedisUrl = None,
    data_dir: DataDir = None,
    models: ModelsDir = DEFAULT_MODELS_DIR,
    trust_durability: TrustDurability = False,
) -> None:
    """Write every customer's recommendations, or the whole history, to a file."""
    from nextbasket.jobs import exporting
    from nextbasket.jobs.bulk_answers import useful_processes

    if k != "auto" and not (k.isdecimal() and 1 <= int(k) <= MAX_K):
        raise typer.BadParameter(f"must be 1 to {MAX_K}, or auto.", param_hint="--k")
    if due_within_days is not None and not 0 <= due_within_days <= MAX_DUE_DAYS:
        raise typer.BadParameter(f"must be 0 to {MAX_DUE_DAYS}.", param_hint="--due-within-days")
    query = Query(
        _microseconds(at),
        None if k == "auto" else int(k),
        strategy,
        mode,
        explain,
        exclude=tuple(exclude or ()),
        categories=tuple(category or ()),
        due_within_days=due_within_days,
        fallback=fallback,
    )

    async def write(engine: "Engine") -> int:
        count = await engine.store.users.count()
        with progress_bar("Exporting customers", count) as advance:
            if history:
                return await exporting.export_history(engine, path, advance)
            return await exporting.export_recommendations(
                engine, path, query, at_given=bool(at), processes=useful_processes(count), progress=advance
            )

    users = with_engine(write, redis_url, data_dir, trust_durability, None if history else models)
    typer.echo(f"Wrote the {'history' if history else 'recommendations'} of {users:,} customers to {path}.")


def _microseconds(at: str | None) -> int:
    from datetime import UTC, datetime

    from nextbasket.customers.baskets import to_microseconds

    try:
        moment = datetime.fromisoformat(at) if at else datetime.now(UTC)
    except ValueError:
        moment = None
    if moment is None or not 1970 < moment.year < 2100:
        raise typer.BadParameter("must be a time like 2025-03-01 or 2025-03-01T09:00:00+01:00.", param_hint="--at")
    return to_microseconds(moment)
