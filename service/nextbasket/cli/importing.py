"""`nextbasket import`."""

import json
from collections.abc import Iterator
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nextbasket.cli.bulk import progress_bar, with_engine
from nextbasket.cli.file_options import FileOptions
from nextbasket.cli.option_groups import option, with_option_groups
from nextbasket.cli.store_options import DEFAULT_MODELS_DIR, DataDir, ModelsDir, RedisUrl, TrustDurability

if TYPE_CHECKING:
    from nextbasket.engine import Engine
    from nextbasket.jobs.importing import ImportReport

_LISTED = 20


@with_option_groups
def import_orders(
    paths: Annotated[list[Path] | None, typer.Argument(metavar="FILE...", help="Order files.")] = None,
    items: Annotated[
        Path | None, option("items", "A catalogue: names, categories, availability.", metavar="FILE")
    ] = None,
    redis_url: RedisUrl = None,
    data_dir: DataDir = None,
    models: ModelsDir = DEFAULT_MODELS_DIR,
    trust_durability: TrustDurability = False,
    overwrite: Annotated[bool, option("overwrite", "Where an id's content differs, take the file's.")] = False,
    skip_duplicates: Annotated[
        bool,
        option(
            "skip-duplicates",
            "Leave out a basket whose customer has one stored that day under an id that the file lacks.",
        ),
    ] = False,
    same_shop: Annotated[bool, option("same-shop", "Accept a file that shares no product with the history.")] = False,
    dry_run: Annotated[bool, option("dry-run", "Read the files and store nothing.")] = False,
    as_json: Annotated[bool, option("json", "Print the file's counts as JSON.")] = False,
    *,
    files: FileOptions,
) -> None:
    """Load order history, a catalogue or both. Safe to repeat, and to run while the service is up."""
    if not paths and not items:
        raise typer.BadParameter("give an order file, or a catalogue with --items.", param_hint="FILE...")
    orders = files.read(paths) if paths else None
    catalogue = files.catalogue(items, orders.item_ids, orders.item_columns) if items and orders else []
    counts = orders.counts if orders else dict.fromkeys(("users", "baskets", "lines", "skipped"), 0)

    async def load(engine: "Engine") -> None:
        from nextbasket.jobs import importing
        from nextbasket.jobs.aliases import items_under_own_ids, orders_under_own_ids
        from nextbasket.jobs.catalogues import import_catalogue
        from nextbasket.jobs.same_shop import require_same_shop

        own_orders = await orders_under_own_ids(engine, orders) if orders else None
        if own_orders and not same_shop:
            await require_same_shop(engine, own_orders.item_ids, counts["baskets"])
        if items and not orders:
            catalogue.extend(files.catalogue(items, await _sold(engine), alone=True))
        await import_catalogue(engine, await items_under_own_ids(engine, catalogue), orders)
        if own_orders:
            with progress_bar("Importing baskets", counts["baskets"]) as advance:
                report = await importing.import_orders(
                    engine,
                    own_orders,
                    overwrite=overwrite,
                    skip_duplicates=skip_duplicates,
                    processes=importing.useful_processes(counts["users"]),
                    progress=advance,
                )
            typer.echo("\n".join(_told(report)), err=as_json)

    if dry_run:
        if items and not orders:
            catalogue = files.catalogue(items, set())
        typer.echo("Dry run: nothing was stored.", err=True)
    else:
        with_engine(load, redis_url, data_dir, trust_durability, models, create=True)
    if as_json:
        if items:
            counts["unavailable"] = sum(item.available is False for item in catalogue)
        typer.echo(json.dumps(counts))


async def _sold(engine: "Engine") -> set[str]:
    """The items of the stored baskets."""
    await engine.live_shop.catch_up()
    shop = engine.live_shop.shop
    return set(compress(shop.items.item_ids, shop.market.sold(shop.items.known(shop.items.item_ids))))


def _told(report: "ImportReport") -> Iterator[str]:
    yield f"Baskets stored: {report.stored:,}; already there: {report.already_stored:,}."
    for count, meaning in (
        (report.delivered, "Baskets that webhooks had brought"),
        (report.mended, "Baskets mended, as a webhook was missed"),
        (report.amended, "Baskets overwritten"),
        (report.completed, "Stored baskets that the file gave prices or a location"),
        (report.cancelled, "Stored baskets cancelled, as the file marks them refunded"),
        (report.stay_cancelled, "Baskets left out, as they were cancelled earlier"),
        (report.forgotten, "Baskets left out, as their customer was forgotten"),
    ):
        if count:
            yield f"{meaning}: {count:,}."
    # repr keeps control characters in an id away from the terminal.
    yield from _listed(
        "Conflicts, where the id is stored with other content, which was kept (--overwrite takes the file's)",
        [f"customer {user!r}, basket {basket!r}" for user, basket in report.conflicts],
    )
    for found, title in (
        (
            report.duplicates_stored,
            "Likely duplicates, stored beside another basket of that day (see --skip-duplicates)",
        ),
        (report.duplicates_skipped, "Likely duplicates, left out in favour of the basket stored for that day"),
    ):
        yield from _listed(title, [f"customer {user!r}, basket {new!r} beside {old!r}" for user, new, old in found])


def _listed(title: str, lines: list[str]) -> Iterator[str]:
    if lines:
        yield f"{title}: {len(lines):,}"
        yield from (f"  {line}" for line in sorted(lines)[:_LISTED])
    if len(lines) > _LISTED:
        yield f"  and {len(lines) - _LISTED:,} more"
