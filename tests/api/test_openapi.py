import subprocess
import sys

import jsonschema_rs

from tests.servers import FULL_KEY, clean_environment

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_generated_requests_get_no_500_and_answers_match_the_schema(start_service, tmp_path):
    service = start_service()
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{service.url}/openapi.json", "--checks", CHECKS]
    command += ["--phases", "examples,fuzzing", "--mode", "all", "--max-examples", "15", "--seed", "1"]
    command += ["--generation-database", "none", "--suppress-health-check", "all"]
    command += ["--header", f"Authorization: Bearer {FULL_KEY}"]
    run = subprocess.run(command, cwd=tmp_path, env=clean_environment(), capture_output=True, text=True, timeout=240)
    assert run.returncode == 0, run.stdout + run.stderr
    routes = service.http.get("/v1/status").json()["routes"]
    answered = {(route["method"], route["route"]) for route in routes if route["requests"] > route["refused"]}
    paths = service.http.get("/openapi.json").json()["paths"]
    assert answered >= {(method.upper(), path) for path in paths for method in paths[path]} - {
        ("GET", "/v1/items/{item_id}"),  # these three need something that a generated call may have deleted
        ("GET", "/v1/experiments/{name}"),
        ("POST", "/v1/experiments/{name}/stop"),
        *(("POST", path) for path in paths if "/webhooks/" in path),  # they need a signature
    }


def test_every_body_has_an_example_that_fits_its_schema(http):
    document = http.get("/openapi.json").json()
    for operations in document["paths"].values():
        for operation in operations.values():
            for body in (operation.get("requestBody", {}), *operation["responses"].values()):
                for media_type, content in body.get("content", {}).items():
                    if media_type.endswith("json"):
                        name = content["schema"]["$ref"].rpartition("/")[2]
                        (example,) = document["components"]["schemas"][name]["examples"]
                        jsonschema_rs.validate(content["schema"] | {"components": document["components"]}, example)
