"""`nextbasket train` and `nextbasket evaluate`. The work is the training package's, which needs the extra `train`."""

import os
import sys
from dataclasses import asdict, dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from nextbasket.cli.bulk import with_engine
from nextbasket.cli.file_options import FileOptions
from nextbasket.cli.option_groups import option, with_option_groups
from nextbasket.cli.store_options import DEFAULT_MODELS_DIR, DataDir, ModelsDir, RedisUrl, TrustDurability
from nextbasket.customers.baskets import Basket, to_microseconds
from nextbasket.errors import NextbasketError
from nextbasket.limits import MAX_K
from nextbasket.model.train_options import BacktestOptions, LossName, NetworkName, TrainOptions

if TYPE_CHECKING:
    from nextbasket.engine import Engine
    from nextbasket.engine.engine import Opening
    from nextbasket.shop.item import ItemFacts

    Shop = tuple[list[tuple[str, list[Basket]]], list[ItemFacts]]

LEFT_INACTIVE = 3  # the exit status, so that cron tells someone

Items = Annotated[Path | None, option("items", "A catalogue with names and categories.", metavar="FILE")]
_model = partial(option, rich_help_panel="The model")


@dataclass(frozen=True)
class ModelOptions:
    network: Annotated[NetworkName, _model("network", "The LSTM to train.")] = TrainOptions.network
    loss: Annotated[LossName | None, _model("loss", "PRMNBR's is likelihood unless given; DREAM's is bpr.")] = None
    gamma: Annotated[float | None, _model("gamma", "PRMNBR's γ; without it, validation chooses.", min=0, max=1)] = None
    alpha: Annotated[float | None, _model("alpha", "PRMNBR's α; without it, validation chooses.", min=0, max=1)] = None
    epochs: Annotated[int, _model("epochs", "The most epochs of the network.", min=1)] = TrainOptions.epochs
    max_items: Annotated[int, _model("max-items", "How many best sellers the network knows.", min=1)] = (
        TrainOptions.max_items
    )
    seed: Annotated[int, _model("seed", "The same seed and orders give the same model.", min=0, max=2**32)] = (
        TrainOptions.seed
    )
    device: Annotated[str, _model("device", "cpu, or a GPU such as cuda or cuda:1.")] = TrainOptions.device


def training_jobs() -> ModuleType:
    from importlib.metadata import entry_points

    try:
        jobs: ModuleType = entry_points(group="nextbasket.training")["jobs"].load()
    except ModuleNotFoundError as error:
        raise NextbasketError(
            f"Training needs {error.name}, which comes with the extra `train`; in a checkout, pip install '.[train]'."
        ) from error
    return jobs


@with_option_groups
def train(
    paths: Annotated[list[Path] | None, typer.Argument(metavar="FILE...", help="Order files.")] = None,
    models: ModelsDir = DEFAULT_MODELS_DIR,
    items: Items = None,
    from_redis: Annotated[bool, option("from-redis", "Train on the stored history in place of files.")] = False,
    redis_url: RedisUrl = None,
    data_dir: DataDir = None,
    trust_durability: TrustDurability = False,
    force: Annotated[bool, option("force", "Activate the model even if it is worse than the active one.")] = False,
    *,
    model: ModelOptions,
    files: FileOptions,
) -> None:
    """Train a model, validate it, export it to ONNX and activate it."""
    if from_redis if paths else not (from_redis or redis_url or data_dir):
        raise typer.BadParameter("give either order files or --from-redis.", param_hint="FILE...")
    if not paths and int(os.environ.get("WORLD_SIZE", 1)) > 1:
        raise NextbasketError(
            "Under torchrun each process would read a different history from Redis; write it to a file with "
            "`nextbasket export history.parquet --history`, and train on that."
        )
    jobs = training_jobs()
    if paths:
        histories, facts = _read(files, paths, items)
    else:
        histories, facts = with_engine(_stored, redis_url, data_dir, trust_durability, models)
        if items:
            facts = _layered(files.catalogue(items, _sold(histories)), facts)
    if not jobs.train_and_activate(histories, facts, models, TrainOptions(**asdict(model)), force):
        raise typer.Exit(LEFT_INACTIVE)


def retrain(opening: "Opening", models: Path, model: ModelOptions) -> None:
    """`train --from-redis`, as a job for another process. A worse model that stays inactive is no failure here."""
    import asyncio

    from nextbasket.engine import Engine

    async def read() -> "Shop":
        async with Engine.open(*opening) as engine:
            return await _stored(engine)

    training_jobs().train_and_activate(*asyncio.run(read()), models, TrainOptions(**asdict(model)))
    sys.stdout.flush()  # its process is ended without notice


@with_option_groups
def evaluate(
    paths: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Order files.")],
    items: Items = None,
    split: Annotated[
        Literal["time", "last"], option("split", "Cut at a time, or hold out each user's last basket.")
    ] = "time",
    start: Annotated[datetime | None, option("start", "The first day to predict, in UTC.", metavar="DATE")] = None,
    end: Annotated[datetime | None, option("end", "The first day to leave out.", metavar="DATE")] = None,
    k: Annotated[
        list[int] | None,
        typer.Option(
            "-k", "--k", envvar="NEXTBASKET_K", min=1, max=MAX_K, help="A list length; 10 unless given. Repeatable."
        ),
    ] = None,
    min_history: Annotated[int, option("min-history", "Score baskets with this many earlier ones.", min=0)] = 1,
    as_json: Annotated[bool, option("json", "Print JSON in place of tables.")] = False,
    report: Annotated[Path, option("report", "The HTML report.", metavar="FILE", dir_okay=False)] = Path(
        "backtest.html"
    ),
    *,
    model: ModelOptions,
    files: FileOptions,
) -> None:
    """Backtest every strategy on your own orders. Needs no server, and changes no model."""
    if split == "last" and (start or end):
        raise typer.BadParameter("--start and --end belong to the split by time.", param_hint="--split")
    if not report.parent.is_dir():
        raise typer.BadParameter(f"the folder {report.parent} does not exist.", param_hint="--report")
    jobs = training_jobs()
    histories, facts = _read(files, paths, items)
    start_us, end_us = (to_microseconds(day) if day else None for day in (start, end))
    ks, sources = tuple(dict.fromkeys(k or [10])), tuple(path.name for path in paths)
    jobs.evaluate(
        histories,
        facts,
        TrainOptions(**asdict(model)),
        BacktestOptions(split, start_us, end_us, ks, min_history, as_json, report, sources),
    )


def _read(files: FileOptions, paths: list[Path], items: Path | None) -> "Shop":
    orders = files.read(paths)
    catalogue = files.catalogue(items, orders.item_ids, orders.item_columns) if items else []
    return list(orders.histories()), _layered(catalogue, orders.items)


async def _stored(engine: "Engine") -> "Shop":
    """The stored histories and catalogue. The active model's catalogue fills in facts that the store lacks."""
    await engine.live_shop.see_items()
    histories = [history async for history in engine.histories()]
    typer.echo(f"Read {sum(len(baskets) for _, baskets in histories):,} baskets of {len(histories):,} users.", err=True)
    return histories, engine.live_shop.shop.catalogue.for_training(_sold(histories))


def _sold(histories: list[tuple[str, list[Basket]]]) -> set[str]:
    return {item_id for _, baskets in histories for basket in baskets for item_id in basket.items}


def _layered(catalogue: "list[ItemFacts]", others: "list[ItemFacts]") -> "list[ItemFacts]":
    facts = {item.item_id: item for item in others}
    for item in catalogue:
        facts[item.item_id] = item.over(facts.get(item.item_id))
    return list(facts.values())
