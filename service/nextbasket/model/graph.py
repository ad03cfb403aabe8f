"""An ONNX graph, ready to run."""

from typing import Any

import onnxruntime
from numpy.typing import NDArray

from nextbasket.arrays import Floats


class Graph:
    """Runs on one thread: a worker is a process per core."""

    def __init__(self, data: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # it would keep a plan for every input shape ever seen
        self.data = data
        self._session = onnxruntime.InferenceSession(data, options, providers=["CPUExecutionProvider"])
        self._inputs = [node.name for node in self._session.get_inputs()]
        self._outputs = [node.name for node in self._session.get_outputs()]

    def __call__(self, *inputs: NDArray[Any]) -> list[Floats]:
        outputs: list[Floats] = self._session.run(self._outputs, dict(zip(self._inputs, inputs, strict=True)))
        return outputs
