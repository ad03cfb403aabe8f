"""`nextbasket maintain`."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nextbasket.cli.bulk import progress_bar, with_engine
from nextbasket.cli.models import warm_profiles
from nextbasket.cli.option_groups import option, with_option_groups
from nextbasket.cli.store_options import DEFAULT_MODELS_DIR, DataDir, ModelsDir, RedisUrl, TrustDurability
from nextbasket.cli.training import ModelOptions, retrain

if TYPE_CHECKING:
    from nextbasket.engine import Engine
    from nextbasket.engine.engine import Opening

# The exit status is the sum over the steps that failed. 1 and 2 mean what they do for every command.
EXIT_STATUS = {"backup": 4, "retrain": 8, "warm": 16, "prune": 32}


@dataclass(frozen=True)
class UpkeepOptions:
    backups: Annotated[Path, option("backups", "The folder for this shop's backups.", metavar="DIR")] = Path("backups")
    keep_backups: Annotated[int, option("keep-backups", "How many of the newest backups stay.", min=1)] = 14
    keep_models: Annotated[
        int,
        option("keep-models", "How many of the newest models stay, besides the active one and its rollback.", min=1),
    ] = 5
    no_retrain: Annotated[bool, option("no-retrain", "Leave training out, as on a host that only serves.")] = False


@with_option_groups
def maintain(
    redis_url: RedisUrl = None,
    data_dir: DataDir = None,
    models: ModelsDir = DEFAULT_MODELS_DIR,
    trust_durability: TrustDurability = False,
    *,
    upkeep: UpkeepOptions,
    model: ModelOptions,
) -> None:
    """A night's upkeep: back up, retrain, warm profiles and delete old models. Safe to kill, or to start twice.

    The exit status adds 4 if the backup failed, 8 for the retrain, 16 for warming and 32 for pruning.
    """
    from nextbasket.jobs.maintenance import run_steps

    async def run(engine: "Engine") -> dict[str, str] | None:
        url, _, options = engine.opening
        with_model = url, models, options
        steps = {
            "backup": partial(_back_up, engine, upkeep),
            "retrain": partial(_retrain, with_model, models, model),
            "warm": partial(_warm, with_model),
            "prune": partial(_prune, models, upkeep.keep_models),
        }
        if upkeep.no_retrain:
            del steps["retrain"]
        return await run_steps(
            engine.store.maintenance, steps, lambda name, why: typer.echo(f"The step {name} failed: {why}", err=True)
        )

    # Opened without the models, so that a damaged one cannot stop the backup.
    failures = with_engine(run, redis_url, data_dir, trust_durability)
    if failures is None:
        typer.echo("Another `nextbasket maintain` is at work on this store, so this one did nothing.")
    elif failures:
        typer.echo(f"Failed: {', '.join(failures)}.", err=True)
        raise typer.Exit(sum(EXIT_STATUS[name] for name in failures))


async def _back_up(engine: "Engine", upkeep: UpkeepOptions) -> None:
    from nextbasket.jobs.maintenance import rotate_backups

    with progress_bar("Saving customers", await engine.store.users.count()) as advance:
        path, users = await rotate_backups(engine, upkeep.backups, upkeep.keep_backups, advance)
    typer.echo(f"Saved {users:,} customers to {path}.")


async def _retrain(opening: "Opening", models: Path, model: ModelOptions) -> None:
    """In a process of its own: this one goes on renewing its lease, and outlives a training that runs out of memory."""
    from nextbasket.engine.processes import other_process

    with other_process() as other:
        await other.run(retrain, opening, models, model)


async def _warm(opening: "Opening") -> None:
    from nextbasket.engine import Engine

    async with Engine.open(*opening) as engine:
        if engine.model.recommender:
            await warm_profiles(engine)


async def _prune(models: Path, keep: int) -> None:
    from nextbasket.jobs.maintenance import remove_abandoned
    from nextbasket.model.registry import Registry

    remove_abandoned(models, ".writing-*")
    typer.echo(f"Old models deleted: {len(Registry(models).prune(keep)):,}.")
