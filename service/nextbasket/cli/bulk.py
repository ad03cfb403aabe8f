"""What the commands that work through the whole store share."""

import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import typer

from nextbasket.cli.store_options import NoStoreError, redis_at, store_place

if TYPE_CHECKING:
    from nextbasket.engine import Engine

Result = TypeVar("Result")
_LINE_SECONDS = 30


def with_engine(
    job: "Callable[[Engine], Awaitable[Result]]",
    redis_url: str | None,
    data_dir: Path | None,
    trust_durability: bool,
    models: Path | None = None,
    *,
    create: bool = False,
) -> Result:
    """Names the store on standard error. Without `create`, refuses a place that holds none, and leaves it as it is."""
    import asyncio
    import gc
    from dataclasses import replace

    from nextbasket.engine import BULK, Engine
    from nextbasket.store.presence import store_exists

    async def run(url: str) -> Result:
        exists = await store_exists(url, BULK.timeout_seconds)
        if not exists and not create:
            raise NoStoreError(redis_url, data_dir)
        typer.echo(f"{'Using the' if exists else 'Making a new'} store {store_place(redis_url, data_dir)}.", err=True)
        async with Engine.open(url, models, replace(BULK, trust_durability=trust_durability)) as engine:
            return await job(engine)

    gc.set_threshold(100_000)  # bulk work makes millions of small objects and hardly a cycle
    with redis_at(redis_url, data_dir, create) as url:
        return asyncio.run(run(url))


@contextmanager
def progress_bar(title: str, total: int) -> Iterator[Callable[[int], None]]:
    """On standard error: a bar in a terminal, and elsewhere a line now and then. Yields what advances it."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    if not (console := Console(stderr=True)).is_terminal:
        yield _progress_lines(title, total)
        return
    with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=console, transient=True) as bar:
        yield partial(bar.advance, bar.add_task(title, total=total))


def _progress_lines(title: str, total: int) -> Callable[[int], None]:
    done, said_at = 0, time.monotonic()

    def advance(more: int) -> None:
        nonlocal done, said_at
        done += more
        if time.monotonic() > said_at + _LINE_SECONDS:
            said_at = time.monotonic()
            typer.echo(f"{title}: {done:,} of {total:,}.", err=True)

    return advance
