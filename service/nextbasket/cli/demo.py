"""`nextbasket demo`."""

from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, Annotated

import typer

from nextbasket.cli.bulk import progress_bar, with_engine
from nextbasket.cli.serve import Port, run_service
from nextbasket.cli.training import training_jobs
from nextbasket.errors import BundleError, NextbasketError
from nextbasket.model.train_options import TrainOptions

if TYPE_CHECKING:
    from nextbasket.engine import Engine

# Less than a default training, to be done in about a minute.
_TRAINING = TrainOptions(gamma=0.5, epochs=8, max_items=3_000, max_examples=4_000)


def demo(
    port: Port = 8000,
    # Not --data-dir: a shop that has set NEXTBASKET_DATA_DIR must not find these households among its customers.
    demo_dir: Annotated[
        Path | None,
        typer.Option(
            envvar="NEXTBASKET_DEMO_DIR", metavar="DIR", help="For the demo's model and store; else a user data folder."
        ),
    ] = None,
) -> None:
    """Train on a year of grocery orders, import them and serve, with the console."""
    from platformdirs import user_data_path

    from nextbasket.api import server
    from nextbasket.api.access import Access
    from nextbasket.cli.demo_data import CREDIT

    server.bind("127.0.0.1", port, Access()).close()  # a taken port should not cost a training
    folder = (demo_dir or user_data_path("nextbasket-demo")).expanduser()
    typer.echo(f"{CREDIT}\nThe demo's files are in {folder}.")
    prepare(folder, datetime.now(UTC).date() - timedelta(days=1))

    def announce(url: str) -> None:
        # The tour calls the service, so it must not block the thread that serves.
        Thread(target=lambda: typer.echo(_tour(url)), daemon=True).start()

    run_service(folder / "models", data_dir=folder / "store", port=port, on_ready=announce)


def prepare(folder: Path, last_day: date) -> None:
    """Leaves a model, and a store whose history ends on `last_day`. Does only what an earlier run has not."""
    from nextbasket.cli import demo_data
    from nextbasket.jobs.importing import import_orders
    from nextbasket.orders import read_catalogue, read_orders

    models, stamp = folder / "models", folder / "store" / "last-day"
    trained = _has_model(models)
    if trained and stamp.exists() and stamp.read_text() == str(last_day):
        return
    lines = demo_data.order_lines(last_day)
    order_file, item_file = folder / "demo-orders.csv", folder / "demo-items.csv"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lines.write_csv(order_file)
        demo_data.catalogue(lines).write_csv(item_file)
    except OSError as error:
        raise NextbasketError(f"Cannot write in {folder} ({error}); choose another --demo-dir.") from None
    orders, catalogue = read_orders([order_file]), read_catalogue([item_file])
    if not trained:
        typer.echo("Training on {baskets:,} baskets of {users:,} households.".format(**orders.counts))
        training_jobs().train_and_activate(orders.histories(), catalogue, models, _TRAINING)

    async def load(engine: "Engine") -> None:
        await engine.update_items(catalogue)
        # Baskets keep their ids from day to day, so overwriting moves them, and leaves alone those posted since.
        with progress_bar("Importing baskets", orders.counts["baskets"]) as advance:
            await import_orders(engine, orders, overwrite=True, progress=advance)

    typer.echo(f"Importing the history, dated to end on {last_day}.")
    with_engine(load, None, stamp.parent, False, models, create=True)
    stamp.write_text(str(last_day))


def _has_model(models: Path) -> bool:
    from nextbasket.model.registry import Registry

    registry = Registry(models)
    try:
        # An earlier release's model makes no forecasts.
        return bool((version := registry.active()) and registry.load(version).manifest.timing)
    except BundleError:
        return False


def _tour(url: str) -> str:
    """What to try, on the sample customer of whom the model is surest."""
    import httpx

    with httpx.Client(base_url=url, trust_env=False, timeout=30) as http:
        samples = http.get("/v1/sample-users?limit=20").json()["users"]
        answers = [http.get(f"/v1/users/{each['user_id']}/recommendations?k=5").json() for each in samples]
    surest = max(answers, key=lambda answer: sum(item["score"] for item in answer["items"]))
    user_id, items = surest["user_id"], surest["items"]
    user, first = f"{url}/v1/users/{user_id}", items[0]
    return "\n".join(
        [
            f"\nCustomer {user_id} is likely to buy next:",
            *(f"  {item['score']:.2f}  {item['name']}" for item in items),
            "\n# The same list, with reasons and due dates",
            f"curl '{user}/recommendations?k=5&explain=true'",
            "# Whether and when they will order",
            f"curl '{user}/forecast?within_days=7'",
            f"# What goes with a cart that holds: {first['name']}",
            f"curl '{user}/recommendations?k=5&cart={first['item_id']}'",
            "# Record that they bought it, then ask again",
            f"""curl {user}/baskets -H 'Content-Type: application/json' -d '{{"items": ["{first["item_id"]}"]}}'""",
            f"\nConsole: {url}/#customer?id={user_id}   (Ctrl-C stops the demo)",
        ]
    )
