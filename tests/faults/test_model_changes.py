import shutil
import subprocess
from contextlib import ExitStack
from functools import partial

from nextbasket.model.registry import Registry
from tests.faults.workers import WORKERS, kill_worker, one_client_each
from tests.faults.writers import USERS, Writer, client_of, repeating
from tests.redis_servers import wait_until
from tests.servers import COMMAND, clean_environment


def served_version(http):
    return http.get(f"/v1/users/{USERS[0]}/recommendations").raise_for_status().json()["model_version"]


def test_model_changes_reach_every_worker_and_fail_no_request(
    start_service, redis_url, models_dir, second_bundle, tmp_path
):
    models = shutil.copytree(models_dir, tmp_path / "models")
    old, new = Registry(models).active(), shutil.copytree(second_bundle, models / second_bundle.name).name
    service = start_service("--workers", WORKERS, "--redis-url", redis_url, models=models)

    def run(*words):
        command = [*COMMAND, "models", *words, "--models", models]
        return subprocess.run(command, env=clean_environment(), capture_output=True, text=True, timeout=60)

    def read_everyone(http):
        for user_id in USERS:
            assert http.get(f"/v1/users/{user_id}/recommendations").raise_for_status().json()["items"]

    with ExitStack() as stack:
        clients = stack.enter_context(one_client_each(service))
        writer = Writer(stack.enter_context(client_of(service)), 0)
        writer.post(USERS[0])
        readers = [partial(read_everyone, http) for http in stack.enter_context(one_client_each(service))]
        with repeating([writer.step, *readers]):
            assert run("activate", new).returncode == 0
            wait_until(lambda: set(map(served_version, clients)) == {new})
            assert run("rollback").returncode == 0
            wait_until(lambda: set(map(served_version, clients)) == {old})

            # A copy from another machine, of which the list of active versions has come first.
            whole = (graph := models / new / "blend.onnx").read_bytes()
            graph.write_bytes(whole[: len(whole) // 2])
            assert "checksum" in run("activate", new).stderr
            (models / "ACTIVE").write_text(f"{old}\n{new}\n")
            wait_until(lambda: service.log_file.read_text().count("checksum") >= WORKERS)
            assert set(map(served_version, clients)) == {old}
    assert writer.counts["503s"] == writer.counts["broken connections"] == 0

    kill_worker(service)
    with one_client_each(service) as clients:
        assert set(map(served_version, clients)) == {old}
        graph.write_bytes(whole)
        wait_until(lambda: set(map(served_version, clients)) == {new})
