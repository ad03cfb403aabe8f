"""`nextbasket backup`, `restore` and `check`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nextbasket.cli.bulk import progress_bar, with_engine
from nextbasket.cli.store_options import DEFAULT_MODELS_DIR, DataDir, ModelsDir, RedisUrl, TrustDurability
from nextbasket.errors import NextbasketError

if TYPE_CHECKING:
    from nextbasket.engine import Engine
    from nextbasket.jobs.checking import CheckReport


def backup(
    path: Annotated[Path, typer.Argument(metavar="FILE", help="The file to write, such as shop.jsonl.gz.")],
    redis_url: RedisUrl = None,
    data_dir: DataDir = None,
) -> None:
    """Save every basket, cancellation, muted item and catalogue entry, also while the service is up."""
    from nextbasket.jobs.backups import write_backup

    async def write(engine: "Engine") -> int:
        if not (users := await engine.store.users.count()) and path.exists():
            raise NextbasketError(f"This store holds no customer, so {path} was not replaced.")
        with progress_bar("Saving customers", users) as advance:
            return await write_backup(engine, path, advance)

    # Reading a server that is not durable risks nothing, and is the way to move off it.
    typer.echo(f"Saved {with_engine(write, redis_url, data_dir, trust_durability=True):,} customers to {path}.")


def restore(
    path: Annotated[Path, typer.Argument(metavar="FILE", help="A file from `nextbasket backup`.")],
    merge: Annotated[
        bool,
        typer.Option(
            "--merge",
            envvar="NEXTBASKET_MERGE",
            help="Fill the gaps of a store that is not empty, keeping what it has.",
        ),
    ] = False,
    redis_url: RedisUrl = None,
    data_dir: DataDir = None,
    models: ModelsDir = DEFAULT_MODELS_DIR,
    trust_durability: TrustDurability = False,
) -> None:
    """Load a backup into an empty store, and rebuild profiles and counts from it."""
    from nextbasket.jobs.backups import count_users, restore_backup
    from nextbasket.jobs.importing import useful_processes

    typer.echo(f"Reading {path}.", err=True)
    users = count_users(path)

    async def load(engine: "Engine") -> None:
        with progress_bar("Restoring customers", users) as advance:
            await restore_backup(engine, path, merge=merge, processes=useful_processes(users), progress=advance)

    with_engine(load, redis_url, data_dir, trust_durability, models, create=True)
    typer.echo(f"Restored {users:,} customers.")


def check(
    repair: Annotated[
        bool, typer.Option("--repair", envvar="NEXTBASKET_REPAIR", help="Mend what differs, from the histories.")
    ] = False,
    redis_url: RedisUrl = None,
    data_dir: DataDir = None,
    models: ModelsDir = DEFAULT_MODELS_DIR,
    trust_durability: TrustDurability = False,
) -> None:
    """Verify that every profile and store-wide count equals a rebuild from the histories."""
    from nextbasket.jobs.checking import check_store
    from nextbasket.jobs.sharing import useful_processes

    async def verify(engine: "Engine") -> "CheckReport":
        with progress_bar("Checking customers", users := await engine.store.users.count()) as advance:
            return await check_store(engine, repair=repair, processes=useful_processes(users), progress=advance)

    report = with_engine(verify, redis_url, data_dir, trust_durability, models)
    verb = "repaired" if repair else "that differ"
    typer.echo(f"Customers: {report.users:,}; baskets: {report.baskets:,}.")
    typer.echo(f"Profiles {verb}: {len(report.wrong_profiles):,}.")
    if report.wrong_counts is None:
        raise NextbasketError("Baskets changed during the check, so the counts were not compared; pause writes for it.")
    typer.echo(f"Store-wide counts {verb}: {report.wrong_counts:,}.")
    if not report.sound and not repair:
        raise NextbasketError("The store differs from its histories; run `nextbasket check --repair`.")
