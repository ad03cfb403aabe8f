"""The client's calls about hold-out experiments."""

from collections.abc import Mapping, Sequence

from nextbasket.client.connection import Connection, path_of
from nextbasket.experiments.experiment import Arm
from nextbasket.experiments.results import ExperimentList, ExperimentResult, ExperimentSettings


class ExperimentCalls(Connection):
    def start_experiment(self, name: str, arms: Sequence[Arm | Mapping[str, object]]) -> ExperimentSettings:
        """The first arm is the control."""
        return self._fetch(ExperimentSettings, "PUT", path_of("experiments", name), {"arms": arms})

    def experiment_result(self, name: str) -> ExperimentResult:
        """It reads every customer of the experiment, so a large one needs a longer `timeout_seconds`."""
        return self._fetch(ExperimentResult, "GET", path_of("experiments", name))

    def experiments(self) -> list[ExperimentSettings]:
        return self._fetch(ExperimentList, "GET", path_of("experiments")).experiments

    def stop_experiment(self, name: str) -> ExperimentSettings:
        return self._fetch(ExperimentSettings, "POST", path_of("experiments", name, "stop"))

    def delete_experiment(self, name: str) -> None:
        self._send("DELETE", path_of("experiments", name))
