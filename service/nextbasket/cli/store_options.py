"""The options of every command that uses Redis or the models, declared once."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

DEFAULT_MODELS_DIR = Path("models")

RedisUrl = Annotated[
    str | None,
    typer.Option(
        "--redis-url",
        envvar="NEXTBASKET_REDIS_URL",
        metavar="URL",
        help="A redis://, rediss:// or unix:// server, or any node of a cluster. Without it, an embedded server runs.",
    ),
]
DataDir = Annotated[
    Path | None,
    typer.Option(
        "--data-dir",
        envvar="NEXTBASKET_DATA_DIR",
        metavar="DIR",
        help="Where the embedded server keeps its data. Without it, your user data folder.",
    ),
]
ModelsDir = Annotated[
    Path, typer.Option("--models", envvar="NEXTBASKET_MODELS", metavar="DIR", help="The folder of trained models.")
]
TrustDurability = Annotated[
    bool,
    typer.Option(
        "--trust-durability",
        envvar="NEXTBASKET_TRUST_DURABILITY",
        help="Accept a managed Redis that is durable by other means than an append-only file.",
    ),
]


@contextmanager
def redis_at(redis_url: str | None, data_dir: Path | None) -> Iterator[str]:
    """Yields the URL to use: the one given, or that of the embedded server, which runs for as long as the block."""
    if redis_url:
        yield redis_url
        return
    from platformdirs import user_data_path

    from nextbasket.store.embedded import embedded_server

    with embedded_server(data_dir or user_data_path("nextbasket")) as url:
        yield url
