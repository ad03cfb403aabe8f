"""The job as a custom MLServer runtime."""

from mlserver import MLModel
from mlserver.codecs import StringCodec
from mlserver.types import InferenceRequest, InferenceResponse

from benchmarks.speed.peers.job import Job


class NextBasket(MLModel):
    async def load(self) -> bool:
        self._job = await Job.from_environment()
        return True

    async def predict(self, payload: InferenceRequest) -> InferenceResponse:
        inputs = {each.name: each.data[0] for each in payload.inputs}
        answer = await self._job.answer(inputs["user_id"], inputs.get("at_us"))
        output = StringCodec.encode_output("answer", [answer.decode()], use_bytes=False)
        return InferenceResponse(model_name=self.name, outputs=[output])
