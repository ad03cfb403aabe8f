"""The options of every command that uses Redis or the models, declared once."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated
from urllib.parse import parse_qsl, urlencode, urlsplit

import typer

from nextbasket.errors import NextbasketError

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


class NoStoreError(NextbasketError):
    def __init__(self, redis_url: str | None, data_dir: Path | None) -> None:
        super().__init__(
            f"There is no nextbasket store {store_place(redis_url, data_dir)}. Check --data-dir and --redis-url; "
            "only `import`, `restore` and `serve` make a new store."
        )


@contextmanager
def redis_at(redis_url: str | None, data_dir: Path | None, create: bool = True) -> Iterator[str]:
    """Yields the URL to use: the one given, or that of the embedded server, which runs for as long as the block."""
    if redis_url:
        yield redis_url
        return
    from nextbasket.store.embedded import embedded_server, holds_store

    if not create and not holds_store(_folder(data_dir)):
        raise NoStoreError(redis_url, data_dir)
    with embedded_server(_folder(data_dir)) as url:
        yield url


def store_place(redis_url: str | None, data_dir: Path | None) -> str:
    """Such as "in /var/lib/shop" or "at redis://host:6379/1"."""
    return f"{'at' if redis_url else 'in'} {store_location(redis_url, data_dir)}"


def store_location(redis_url: str | None, data_dir: Path | None) -> str:
    """The embedded store's folder, or the URL without its secrets. It takes a URL that has been accepted."""
    if not redis_url:
        return str(_folder(data_dir))
    url = urlsplit(redis_url)  # its password may be before the @, or in the query
    database = urlencode([(name, value) for name, value in parse_qsl(url.query) if name == "db"])
    return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}?{database}".removesuffix("?")


def _folder(data_dir: Path | None) -> Path:
    from platformdirs import user_data_path

    return (data_dir or user_data_path("nextbasket")).expanduser().resolve()
