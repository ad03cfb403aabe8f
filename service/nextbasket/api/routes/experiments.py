"""Hold-out experiments."""

from fastapi import APIRouter, Response

from nextbasket.api.access import Permission
from nextbasket.api.dependencies import TheEngine
from nextbasket.api.inputs.experiments import ExperimentBody, ExperimentName
from nextbasket.api.openapi import described, reply
from nextbasket.api.problems import RefusalError
from nextbasket.experiments.results import ExperimentList, ExperimentResult, ExperimentSettings

router = APIRouter(tags=["experiments"])
_UNKNOWN = 404, "There is no experiment of this name. GET /v1/experiments lists them."
_TAKEN = 409, "An experiment of this name has other arms, and arms cannot change. Delete it, or use another name."


@router.put(
    "/v1/experiments/{name}",
    **described(Permission.FULL, ExperimentSettings, (201, "Started."), (200, "It exists, with these arms."), _TAKEN),
)
async def start_experiment(name: ExperimentName, body: ExperimentBody, engine: TheEngine) -> Response:
    """A customer counts from the first recommendation or export that names the experiment."""
    arms = body.as_arms()
    experiment, created = await engine.experiments.start(name, arms)
    if experiment.arms != arms:
        raise _refusal(*_TAKEN)
    return reply(ExperimentSettings.of(experiment), 201 if created else 200)


@router.get("/v1/experiments/{name}", **described(Permission.FULL, ExperimentResult, (200, "The result."), _UNKNOWN))
async def get_experiment(name: ExperimentName, engine: TheEngine) -> Response:
    """What each arm has bought, its lift over the control, and what to conclude. Look as often as you like."""
    if (result := await engine.experiments.result(name)) is None:
        raise _refusal(*_UNKNOWN)
    return reply(result)


@router.get("/v1/experiments", **described(Permission.FULL, ExperimentList))
async def list_experiments(engine: TheEngine) -> Response:
    """Running and stopped ones, newest first."""
    return reply(ExperimentList(list(map(ExperimentSettings.of, await engine.store.experiments.all()))))


@router.post(
    "/v1/experiments/{name}/stop", **described(Permission.FULL, ExperimentSettings, (200, "Stopped."), _UNKNOWN)
)
async def stop_experiment(name: ExperimentName, engine: TheEngine) -> Response:
    """Later orders no longer count. A caller who still names the experiment gets the usual answer, with no `arm`."""
    if (experiment := await engine.experiments.stop(name)) is None:
        raise _refusal(*_UNKNOWN)
    return reply(ExperimentSettings.of(experiment))


@router.delete("/v1/experiments/{name}", **described(Permission.FULL))
async def delete_experiment(name: ExperimentName, engine: TheEngine) -> None:
    """Removes the experiment and its exposures. A recommendation that still names it is then refused."""
    await engine.experiments.delete(name)


def _refusal(status: int, remedy: str) -> RefusalError:
    return RefusalError(status, "name", remedy)
