"""A shop's files, model and imported store: each made once in the work folder."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import msgspec
import polars as pl
import redis

from benchmarks.speed.processes import LOAD_CORE, NEXTBASKET, Cost, run
from nextbasket.model.registry import Registry
from nextbasket.store.embedded import embedded_server

Name = Literal["small", "tafeng", "large", "journey"]


class Imported(msgspec.Struct):
    cost: Cost
    redis_bytes: int
    model_version: str


class Dataset:
    """A public data set with `scale` times its customers: a sample of them, or copies who buy from one catalogue.

    Dates are moved by whole days so that the history ends yesterday, which makes a request for now realistic.
    """

    def __init__(self, source: str, scale: float, data_dir: Path, work: Path, models: Path | None) -> None:
        self._source, self._scale, self._data_dir = source, scale, data_dir
        self.folder = work / f"{source}-x{scale:g}"
        self.items = data_dir / f"{source}-items.parquet"
        self._models, self._store = models or work / f"{source}-models", self.folder / "store"
        self._imported = self.folder / "import.json"

    @cached_property
    def orders(self) -> Path:
        path = self.folder / "orders.parquet"
        if not path.exists():
            lines = pl.read_parquet(self._data_dir / f"{self._source}.parquet")
            shift = datetime.now(UTC).date() - timedelta(days=1) - lines.select(pl.max("timestamp")).item().date()
            self.folder.mkdir(parents=True, exist_ok=True)
            _scaled(lines.with_columns(pl.col("timestamp") + shift), self._scale).write_parquet(path)
        return path

    @cached_property
    def baskets(self) -> pl.DataFrame:
        """user_id, basket_id, timestamp and the list of item_id, oldest first."""
        lines = pl.read_parquet(self.orders).group_by("user_id", "basket_id", maintain_order=True)
        baskets = lines.agg(pl.min("timestamp"), pl.col("item_id").unique(maintain_order=True))
        return baskets.sort("timestamp", maintain_order=True)

    @cached_property
    def category_of(self) -> dict[str, str]:
        return dict(pl.read_parquet(self.items).select("item_id", "category").drop_nulls().rows())

    @cached_property
    def models(self) -> Path:
        """Every scale of a data set has the same model. Unless one was given, it is trained at the first use."""
        if not Registry(self._models).active():
            orders = self._data_dir / f"{self._source}.parquet"
            self.run("train", orders, "--items", self.items, "--models", self._models)
        return self._models

    def imported(self) -> Imported:
        """Imports into an empty store, unless that was done with the present model."""
        version = str(Registry(self.models).active())
        if self._imported.exists():
            kept = msgspec.json.decode(self._imported.read_bytes(), type=Imported)
            if kept.model_version == version:
                return kept
        self.forget_import()
        with _redis(self._store) as url, redis.Redis.from_url(url) as client:
            cost = self.run("import", self.orders, "--items", self.items, "--models", self.models, redis_url=url)
            imported = Imported(cost, client.info()["used_memory"], version)
            _compact(client)
        self._imported.write_bytes(msgspec.json.encode(imported))
        return imported

    def forget_import(self) -> None:
        self._imported.unlink(missing_ok=True)
        shutil.rmtree(self._store, ignore_errors=True)

    @contextmanager
    def store(self, empty: bool = False) -> Iterator[str]:
        """The URL of a durable Redis with a copy of the imported history, so that no run sees another's writes."""
        self.imported()
        with TemporaryDirectory(dir=self.folder) as scratch:
            if not empty:
                shutil.copytree(self._store, scratch, ignore=shutil.ignore_patterns("socket"), dirs_exist_ok=True)
                os.sync()  # or the copy would still be going to disk beside the measured writes
            with _redis(Path(scratch)) as url:
                yield url

    def run(self, verb: str, *arguments: object, redis_url: str | None = None) -> Cost:
        """Runs a `nextbasket` command in the data set's folder. The cost includes that of Redis."""
        command, beside = [*NEXTBASKET, verb, *arguments], []
        if redis_url:
            command += ["--redis-url", redis_url]
            with redis.Redis.from_url(redis_url) as client:
                beside.append(client.info()["process_id"])
        cost = run(command, self.folder / f"{verb}.log", beside)
        print(f"{self.folder.name}: {verb} took {cost.seconds:.1f} s, {cost.cpu_seconds:.1f} s of CPU", flush=True)
        return cost


def _scaled(lines: pl.DataFrame, scale: float) -> pl.DataFrame:
    if scale <= 1:
        kept = lines["user_id"].unique().sort().sample(fraction=scale, seed=0)
        return lines.filter(pl.col("user_id").is_in(kept.implode()))
    return pl.concat(lines.with_columns(pl.col("user_id", "basket_id") + f"x{copy}") for copy in range(int(scale)))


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
