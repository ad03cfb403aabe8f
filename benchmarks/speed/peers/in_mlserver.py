"""The job as a custom MLServer runtime. Each batching setting is a model of its own, and all share one job."""

from mlserver import MLModel
from mlserver.codecs import StringCodec
from mlserver.types import InferenceRequest, InferenceResponse

from benchmarks.speed.peers.job import shared_job


class NextBasket(MLModel):
    async def load(self) -> bool:
        self._job = await shared_job()
        return True

    async def predict(self, payload: InferenceRequest) -> InferenceResponse:
        answers = await self._job.answers(list(payload.inputs[0].data))
        output = StringCodec.encode_output("answer", answers, use_bytes=False)
        return InferenceResponse(model_name=self.name, outputs=[output])
