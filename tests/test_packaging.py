import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import yaml

from nextbasket.engine import Engine
from tests.servers import clean_environment

ROOT = Path(__file__).parent.parent
COMPOSE = yaml.safe_load((ROOT / "docker-compose.yml").read_text())


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    """The wheel's files, outside the checkout."""
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "site")
    return folder / "site"


def files_under(folder):
    return {path.relative_to(folder) for path in folder.rglob("*.*") if "__pycache__" not in path.parts}


@pytest.mark.parametrize("package", ["service/nextbasket", "training/nextbasket_training"])
def test_the_wheel_holds_every_file_of_the_source(unpacked, package):
    assert files_under(unpacked / Path(package).name) == files_under(ROOT / package)


def test_the_wheel_serves_answers_and_the_console(unpacked, start_service):
    http = start_service(PYTHONPATH=str(unpacked)).http
    (unpacked / "nextbasket/console/icon.svg").write_text("the wheel's")
    assert http.get("/icon.svg").text == "the wheel's"
    assert http.get("/main.js").headers["content-type"].startswith("text/javascript")
    assert http.post("/v1/users/anna/baskets", json={"items": ["soup"]}).status_code == 201
    assert http.get("/v1/users/anna/recommendations").json()["source"] == "personal"


def test_without_torch_train_says_what_to_install(tmp_path):
    code = "import sys; sys.modules['torch'] = None; from nextbasket.cli.main import main; main()"
    command = [sys.executable, "-c", code, "train", "orders.csv"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, env=clean_environment())
    assert result.returncode == 1 and "[train]" in result.stderr and "Traceback" not in result.stderr


def test_compose_publishes_no_redis_and_ships_no_key():
    redis = COMPOSE["services"]["redis"]
    assert "ports" not in redis and all(COMPOSE["networks"][name]["internal"] for name in redis["networks"])
    assert COMPOSE["services"]["api"]["environment"]["NEXTBASKET_API_KEY"].startswith("${NEXTBASKET_API_KEY:?")
    assert all(line.endswith("=") for line in (ROOT / ".env.example").read_text().splitlines() if "_KEY=" in line)


async def test_the_service_accepts_a_redis_with_composes_settings(start_redis, models_dir):
    _, *words = COMPOSE["services"]["redis"]["command"]
    settings = {name.removeprefix("--"): value for name, value in zip(words[::2], words[1::2], strict=True)}
    assert settings["appendonly"] == "yes" and settings["appendfsync"] == "always"
    async with Engine.open(start_redis(**settings).url, models_dir) as engine:
        assert (await engine.readiness()).ready
