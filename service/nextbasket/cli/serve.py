"""`nextbasket serve` and `nextbasket key`."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from nextbasket.cli.store_options import (
    DEFAULT_MODELS_DIR,
    DataDir,
    ModelsDir,
    RedisUrl,
    TrustDurability,
    redis_at,
    store_location,
    store_place,
)
from nextbasket.platforms.aliases import Platform

Port = Annotated[int, typer.Option(envvar="NEXTBASKET_PORT", min=0, max=65_535, help="0 takes any free port.")]


def _secrets(name: str, kind: str) -> Any:
    variable = f"NEXTBASKET_{name.upper().replace('-', '_')}"
    text = f"{kind} For several, repeat the option, or put spaces between them in the variable."
    return typer.Option(f"--{name}", envvar=variable, metavar="KEY", help=text)


def _path_prefix(text: str) -> str:
    prefix = f"/{text.strip('/')}".rstrip("/")
    if not re.fullmatch(r"(/[\w~-][\w.~-]*)*", prefix, re.ASCII):
        raise typer.BadParameter("must be a path such as /nextbasket, of letters, digits, dots and dashes.")
    return prefix


def serve(
    models: ModelsDir = DEFAULT_MODELS_DIR,
    redis_url: RedisUrl = None,
    data_dir: DataDir = None,
    host: Annotated[
        str, typer.Option(envvar="NEXTBASKET_HOST", help="Any address but loopback needs a key.")
    ] = "127.0.0.1",
    port: Port = 8000,
    path_prefix: Annotated[
        str,
        typer.Option(
            envvar="NEXTBASKET_PATH_PREFIX",
            metavar="PATH",
            callback=_path_prefix,
            help="Also answer under this path, for a proxy that passes it on.",
        ),
    ] = "",
    workers: Annotated[int, typer.Option(envvar="NEXTBASKET_WORKERS", min=1, help="Processes; one for each core.")] = 1,
    api_keys: Annotated[list[str] | None, _secrets("api-key", "A key for every call.")] = None,
    read_keys: Annotated[
        list[str] | None, _secrets("read-key", "A key that reads recommendations, but no history.")
    ] = None,
    shopify: Annotated[
        list[str] | None, _secrets("shopify-secret", "Takes Shopify's webhooks, signed with this.")
    ] = None,
    woocommerce: Annotated[
        list[str] | None, _secrets("woocommerce-secret", "Takes WooCommerce's webhooks, signed with this.")
    ] = None,
    trust_durability: TrustDurability = False,
    log_reads: Annotated[
        bool, typer.Option("--log-reads", envvar="NEXTBASKET_LOG_READS", help="Log successful reads too.")
    ] = False,
) -> None:
    """Serve recommendations over HTTP."""
    run_service(
        models,
        redis_url=redis_url,
        data_dir=data_dir,
        host=host,
        port=port,
        path_prefix=path_prefix,
        workers=workers,
        api_keys=api_keys or (),
        read_keys=read_keys or (),
        webhook_secrets={"shopify": shopify or (), "woocommerce": woocommerce or ()},
        trust_durability=trust_durability,
        log_reads=log_reads,
        on_ready=lambda url: typer.echo(f"Serving on {url}\nUsing the store {store_place(redis_url, data_dir)}."),
    )


def run_service(
    models: Path,
    *,
    redis_url: str | None = None,
    data_dir: Path | None = None,
    host: str = "127.0.0.1",
    port: int = 8000,
    path_prefix: str = "",
    workers: int = 1,
    api_keys: Sequence[str] = (),
    read_keys: Sequence[str] = (),
    webhook_secrets: Mapping[Platform, Sequence[str]] = {},
    trust_durability: bool = False,
    log_reads: bool = False,
    on_ready: Callable[[str], None],
) -> None:
    """Serves until SIGTERM or SIGINT. `on_ready` gets the service's URL once every worker answers."""
    import asyncio
    from tempfile import TemporaryDirectory

    from nextbasket.api import server
    from nextbasket.api.access import Access
    from nextbasket.api.app import check_start, create_app
    from nextbasket.api.outputs.status import StoreName
    from nextbasket.api.settings import ServiceSettings
    from nextbasket.engine import EngineOptions

    access = Access(api_keys, read_keys)
    with (
        server.bind(host, port, access) as listener,
        redis_at(redis_url, data_dir) as url,
        TemporaryDirectory(prefix="nextbasket-metrics-") as metrics_dir,
    ):
        settings = ServiceSettings(
            url,
            models,
            Path(metrics_dir),
            access,
            EngineOptions(trust_durability),
            log_reads,
            path_prefix,
            StoreName("url" if redis_url else "embedded", store_location(redis_url, data_dir)),
            # Anyone can sign with an empty secret, as an unset shell variable would give.
            {
                platform: kept
                for platform, given in webhook_secrets.items()
                if (kept := tuple(filter(str.strip, given)))
            },
        )
        asyncio.run(check_start(settings))
        server.run(partial(create_app, settings), listener, workers, partial(on_ready, server.url_of(listener)))


def key() -> None:
    """Print a new random key, for --api-key or --read-key."""
    import secrets

    typer.echo(f"nb_{secrets.token_urlsafe(32)}")
