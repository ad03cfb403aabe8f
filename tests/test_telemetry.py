import subprocess
import sys

import pytest

from tests.servers import clean_environment

WATCH = """
import os, sys

def watch(event, arguments):
    if event == "import" and arguments[0].partition(".")[0] in ("onnxruntime", "torch"):
        print(os.environ["ORT_DISABLE_TELEMETRY"], flush=True)
        os._exit(0)

sys.addaudithook(watch)
"""


@pytest.mark.parametrize("module", ["nextbasket.model.bundle", "nextbasket.api.app", "nextbasket_training.export"])
def test_telemetry_is_off_before_anything_can_load_onnx_runtime(module):
    command, environment = (
        [sys.executable, "-c", f"{WATCH}import {module}"],
        clean_environment(ORT_DISABLE_TELEMETRY="0"),
    )
    assert subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120).stdout == "1\n"
