"""The client's calls for the state of the service and of its model."""

from nextbasket.api.outputs.status import Models, Status
from nextbasket.client.connection import Connection


class StatusCalls(Connection):
    def model(self) -> Models:
        return self._fetch(Models, "GET", "/v1/model")

    def status(self) -> Status:
        return self._fetch(Status, "GET", "/v1/status")
