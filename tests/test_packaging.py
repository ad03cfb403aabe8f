import os
import subprocess
import sys
import time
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


@pytest.mark.parametrize("name", ["cli", "maintain"])
def test_what_a_command_writes_under_compose_outlives_its_container(name):
    service, dockerfile = COMPOSE["services"][name], (ROOT / "Dockerfile").read_text()
    volumes = dict(mount.split(":")[:2][::-1] for mount in service["volumes"])
    (owned,) = (line.split() for line in dockerfile.splitlines() if "install -d -o nextbasket" in line)
    assert "NEXTBASKET_BACKUPS=/backups" in dockerfile
    for folder in (service["working_dir"], "/backups", "/models"):
        assert volumes[folder] in COMPOSE["volumes"] and folder in owned


@pytest.mark.skipif(sys.platform != "linux", reason="the image has GNU date")
@pytest.mark.parametrize("at", ["00:00", "08:30", "23:59"])
def test_compose_runs_maintain_at_the_next_such_time(at):
    service = COMPOSE["services"]["maintain"]
    script = 'sleep() { echo $1; }; nextbasket() { echo "$@"; exit; }\n' + service["command"][0].replace("$$", "$")
    before = int(time.time())
    output = subprocess.check_output([*service["entrypoint"], script], env=os.environ | {"NEXTBASKET_MAINTAIN_AT": at})
    seconds, command = output.split()
    wakings = (time.gmtime(now + int(seconds)) for now in range(before, int(time.time()) + 1))
    assert command == b"maintain" and 0 < int(seconds) <= 86_400
    assert f"{at}:00" in [time.strftime("%H:%M:%S", waking) for waking in wakings]


async def test_the_service_accepts_a_redis_with_composes_settings(start_redis, models_dir):
    _, *words = COMPOSE["services"]["redis"]["command"]
    settings = {name.removeprefix("--"): value for name, value in zip(words[::2], words[1::2], strict=True)}
    assert settings["appendonly"] == "yes" and settings["appendfsync"] == "always"
    async with Engine.open(start_redis(**settings).url, models_dir) as engine:
        assert (await engine.readiness()).ready
