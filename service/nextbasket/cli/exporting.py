"""`nextbasket export`."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nextbasket.cli.bulk import progress_bar, with_engine
from nextbasket.cli.option_groups import option
from nextbasket.cli.store_options import DEFAULT_MODELS_DIR, DataDir, ModelsDir, RedisUrl, TrustDurability
from nextbasket.limits import MAX_K
from nextbasket.scoring.query import Mode, Query, Strategy

if TYPE_CHECKING:
    from nextbasket.engine import Engine

_asking = partial(option, rich_help_panel="Recommendations")
_CUSTOMER_DEFAULTS = {"k": 3, "within_days": 7}


def export(
    context: typer.Context,
    path: Annotated[Path, typer.Argument(metavar="FILE", help="A .csv, .parquet or .jsonl file to write.")],
    history: Annotated[bool, option("history", "Write every basket, in a form that imports back.")] = False,
    customers: Annotated[
        bool, option("customers", "Write a row for each customer: their state, forecast and best items.")
    ] = False,
    k: Annotated[
        str | None,
        _asking("k", f"Items a customer: 1 to {MAX_K}, or auto. 10, or 3 with --customers.", "--k", "-k", metavar="N"),
    ] = None,
    strategy: Annotated[Strategy | None, _asking("strategy", "Without it, the model's default.")] = None,
    mode: Annotated[Mode, _asking("mode", "Only items bought before, or only new ones.")] = "all",
    at: Annotated[str | None, _asking("at", "The visit's time or date. Without it, now.", metavar="TIME")] = None,
    due_within_days: Annotated[
        float | None, _asking("due-within-days", "Only items that are due by then.", metavar="DAYS")
    ] = None,
    due_after: Annotated[
        str | None, _asking("due-after", "With --due-within-days: not what was due by then.", metavar="TIME")
    ] = None,
    within_days: Annotated[
        float | None, _asking("within-days", "Score the chance of buying within this many days.", metavar="DAYS")
    ] = None,
    location: Annotated[str | None, _asking("location", "The store, market or channel of the visit.")] = None,
    category: Annotated[list[str] | None, _asking("category", "Only this category; repeatable.")] = None,
    exclude_category: Annotated[list[str] | None, _asking("exclude-category", "Not this category; repeatable.")] = None,
    exclude: Annotated[list[str] | None, _asking("exclude", "Never this item; repeatable.")] = None,
    max_per_group: Annotated[int | None, _asking("max-per-group", "The most variants of one product.")] = None,
    max_per_category: Annotated[int | None, _asking("max-per-category", "The most items of one category.")] = None,
    min_score: Annotated[float | None, _asking("min-score", "Leave out items that score below this.")] = None,
    explain: Annotated[bool, _asking("explain", "Add the reason, the due date and the usual quantity.")] = False,
    fallback: Annotated[bool, _asking("fallback", "As GET's `fallback`.", "--fallback/--no-fallback")] = True,
    experiment: Annotated[
        str | None, _asking("experiment", "Count every customer in it, and add their `arm`.", metavar="NAME")
    ] = None,
    redis_url: RedisUrl = None,
    data_dir: DataDir = None,
    models: ModelsDir = DEFAULT_MODELS_DIR,
    trust_durability: TrustDurability = False,
) -> None:
    """Write every customer's recommendations or forecast, or the whole history, to a file."""
    from nextbasket.jobs import exporting
    from nextbasket.jobs.sharing import useful_processes

    if customers and (history or k == "auto"):
        raise typer.BadParameter("Leave out --history and -k auto.", param_hint="--customers")
    # The options of the Recommendations panel.
    query = _query(context.params, defaults=_CUSTOMER_DEFAULTS if customers else {})
    query.with_forecast = customers

    async def write(engine: "Engine") -> int:
        count = await engine.store.users.count()
        with progress_bar("Exporting customers", count) as advance:
            if history:
                return await exporting.export_history(engine, path, advance)
            return await exporting.export_recommendations(
                engine, path, query, at_given=bool(at), processes=useful_processes(count), progress=advance
            )

    users = with_engine(write, redis_url, data_dir, trust_durability, None if history else models)
    written = "history" if history else "forecasts" if customers else "recommendations"
    typer.echo(f"Wrote the {written} of {users:,} customers to {path}.")


def _query(options: Mapping[str, object], defaults: Mapping[str, object]) -> Query:
    """The options that are named after a GET's parameters, checked as the GET checks them."""
    from pydantic import ValidationError

    from nextbasket.api.inputs.recommendations import RecommendationParameters
    from nextbasket.api.inputs.remedies import field_errors

    given = {name: value for name, value in options.items() if value is not None}
    try:
        return RecommendationParameters.model_validate({**defaults, **given}).query()
    except ValidationError as error:
        first = field_errors(error.errors())[0]
        raise typer.BadParameter(first.detail, param_hint="--" + first.field.replace("_", "-")) from None
