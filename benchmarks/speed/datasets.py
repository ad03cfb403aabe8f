"""A data set's files, model and imported store: each made once in the work folder, with what it cost."""

import json
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple

import polars as pl
import redis

from benchmarks.speed.processes import LOAD_CORE, NEXTBASKET, Cost, run
from nextbasket.errors import BundleError
from nextbasket.model.registry import Registry
from nextbasket.store.embedded import embedded_server

Name = Literal["tafeng", "journey", "tenfold"]
COPIES = 10


class Imported(NamedTuple):
    seconds: float
    peak_mb: float  # with Redis
    redis_bytes: int
    model_version: str


class Dataset:
    """Dates are moved by whole days so that the history ends yesterday, which makes a request for now realistic."""

    def __init__(self, name: Name, data_dir: Path, work: Path) -> None:
        self.name, self._data_dir, self.folder = name, data_dir, work / name
        self.orders, self.items, self.models = (self.folder / n for n in ("orders.parquet", "items.parquet", "models"))
        self._store, self._trained, self._imported = (self.folder / n for n in ("store", "train.json", "import.json"))
        self._registry = Registry(self.models)

    @cached_property
    def baskets(self) -> pl.DataFrame:
        """user_id, basket_id, timestamp and the list of item_id, oldest first."""
        self.write_files()
        baskets = pl.read_parquet(self.orders).group_by("user_id", "basket_id", maintain_order=True)
        return baskets.agg(pl.min("timestamp"), pl.col("item_id").unique(maintain_order=True)).sort(
            "timestamp", maintain_order=True
        )

    def write_files(self) -> None:
        if self.items.exists():
            return
        source = "tafeng" if self.name == "tenfold" else self.name
        orders, items = (pl.read_parquet(self._data_dir / f"{source}{end}.parquet") for end in ("", "-items"))
        shift = datetime.now(UTC).date() - timedelta(days=1) - orders.select(pl.max("timestamp")).item().date()
        orders = orders.with_columns(pl.col("timestamp") + shift)
        if self.name == "tenfold":
            orders, items = _copies(orders), _copies(items)
        self.folder.mkdir(parents=True, exist_ok=True)
        orders.write_parquet(self.orders)
        items.write_parquet(self.items)

    def trained(self) -> Cost:
        """Trains unless the folder has a model that this release can load."""
        if not (self._trained.exists() and self._model_loads()):
            self.write_files()
            shutil.rmtree(self.models, ignore_errors=True)
            self._trained.write_text(json.dumps(self._run("train")._asdict()))
        return Cost(**json.loads(self._trained.read_text()))

    def imported(self, again: bool = False) -> Imported:
        """Imports into an empty store, unless that was done with the present model."""
        self.trained()
        version = str(self._registry.active())
        if not again and self._imported.exists():
            kept = Imported(**json.loads(self._imported.read_text()))
            if kept.model_version == version:
                return kept
        self.forget_import()
        with _redis(self._store) as url, redis.Redis.from_url(url) as client:
            cost = self._run("import", "--redis-url", url, beside=(client.info()["process_id"],))
            imported = Imported(*cost, client.info()["used_memory"], version)
            _compact(client)
        self._imported.write_text(json.dumps(imported._asdict()))
        return imported

    def forget_import(self) -> None:
        self._imported.unlink(missing_ok=True)
        shutil.rmtree(self._store, ignore_errors=True)

    @contextmanager
    def store(self) -> Iterator[str]:
        """The URL of a durable Redis with a copy of the imported history, so that no run sees another's writes."""
        self.imported()
        with TemporaryDirectory(dir=self.folder) as scratch:
            shutil.copytree(self._store, scratch, ignore=shutil.ignore_patterns("socket"), dirs_exist_ok=True)
            os.sync()  # or the copy would still be going to disk beside the measured writes
            with _redis(Path(scratch)) as url:
                yield url

    def _model_loads(self) -> bool:
        try:
            self._registry.load(str(self._registry.active()))
        except BundleError:
            return False
        return True

    def _run(self, verb: str, *options: str, beside: tuple[int, ...] = ()) -> Cost:
        command = [*NEXTBASKET, verb, self.orders, "--items", self.items, "--models", self.models, *options]
        cost = run(command, self.folder / f"{verb}.log", beside)
        print(f"{verb} {self.name}: {cost.seconds:.1f} s, {cost.peak_mb:,.0f} MB", flush=True)
        return cost


def _copies(table: pl.DataFrame) -> pl.DataFrame:
    ids = [name for name in table.columns if name.endswith("_id")]
    return pl.concat(table.with_columns(pl.col(ids) + f"x{copy}") for copy in range(COPIES))


@contextmanager
def _redis(folder: Path) -> Iterator[str]:
    with embedded_server(folder) as url:
        with redis.Redis.from_url(url) as client:
            os.sched_setaffinity(client.info()["process_id"], {LOAD_CORE})
        yield url


def _compact(client: redis.Redis) -> None:
    """A rewritten append-only file loads quickly, and starts no rewrite in the middle of a measurement."""

    def wait() -> None:
        while (info := client.info("persistence"))["aof_rewrite_in_progress"] or info["aof_rewrite_scheduled"]:
            time.sleep(0.05)

    client.config_set("auto-aof-rewrite-percentage", 0)
    wait()
    client.bgrewriteaof()
    wait()
