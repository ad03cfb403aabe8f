"""`nextbasket models`. Running workers watch the folder, so a change reaches them within a second or two."""

from typing import TYPE_CHECKING, Annotated

import typer

from nextbasket.cli.bulk import progress_bar, with_engine
from nextbasket.cli.store_options import DEFAULT_MODELS_DIR, DataDir, ModelsDir, RedisUrl, TrustDurability
from nextbasket.errors import BundleError

if TYPE_CHECKING:
    from nextbasket.engine import Engine
    from nextbasket.model.manifest import Manifest

app = typer.Typer(no_args_is_help=True, help="List, activate and roll back trained models.")


@app.command("list")
def list_models(models: ModelsDir = DEFAULT_MODELS_DIR) -> None:
    """Show every version, with its NDCG@10 in validation and against its predecessor. A star marks the active one."""
    from nextbasket.model.registry import Registry

    registry = Registry(models)
    if not (versions := registry.versions()):
        typer.echo(f"{models} holds no model; run `nextbasket train`.")
    for version in versions:
        try:
            summary = _summary(registry.manifest(version))
        except BundleError as error:
            summary = str(error)
        typer.echo(f"{'*' if version == registry.active() else ' '} {version}  {summary}")


@app.command()
def activate(
    version: Annotated[str, typer.Argument(help="A name from `nextbasket models list`.")],
    models: ModelsDir = DEFAULT_MODELS_DIR,
) -> None:
    """Make every worker serve this version. A damaged one is refused."""
    from nextbasket.model.registry import Registry

    Registry(models).activate(version)
    typer.echo(f"{version} is active.")


@app.command()
def rollback(models: ModelsDir = DEFAULT_MODELS_DIR) -> None:
    """Go back to the version that served before this one."""
    from nextbasket.model.registry import Registry

    typer.echo(f"{Registry(models).rollback()} is active.")


@app.command()
def warm(
    redis_url: RedisUrl = None,
    data_dir: DataDir = None,
    models: ModelsDir = DEFAULT_MODELS_DIR,
    trust_durability: TrustDurability = False,
) -> None:
    """Bring every profile up to the active model now, rather than at each customer's next request."""
    with_engine(warm_profiles, redis_url, data_dir, trust_durability, models)


async def warm_profiles(engine: "Engine") -> None:
    from nextbasket.jobs.sharing import useful_processes
    from nextbasket.jobs.warming import warm_store

    with progress_bar("Warming profiles", users := await engine.store.users.count()) as advance:
        rebuilt = await warm_store(engine, processes=useful_processes(users), progress=advance)
    typer.echo(f"Profiles rebuilt: {rebuilt:,}.")


def _summary(manifest: "Manifest") -> str:
    scores = manifest.validation.scores
    shown = [name for name in dict.fromkeys((manifest.default_strategy, "frequency")) if name in scores]
    results = "".join(f"  {name} {scores[name].ndcg:.3f}" for name in shown)
    if compared := manifest.comparison:  # the only figure by which two versions can be compared
        results += f"  on the same baskets {compared.ndcg:.3f}, and {compared.other_version} {compared.other_ndcg:.3f}"
    return f"{manifest.settings.network}  {manifest.data.baskets:,} baskets to {manifest.data.last:%Y-%m-%d}{results}"
