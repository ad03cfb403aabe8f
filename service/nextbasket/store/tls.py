"""TLS to the nodes of a cluster that announces IP addresses."""

import ssl
from collections.abc import Mapping
from typing import Any

from redis.asyncio.connection import SSLConnection


class ClusterTLSConnection(SSLConnection):
    """Accepts a certificate for the node's own address, or else one for the host name that --redis-url gives."""

    def __init__(self, *, cluster_name: str, **settings: Any) -> None:
        super().__init__(**settings)
        self._cluster_name = cluster_name
        self._expected_name = self.host

    async def _connect(self) -> None:
        try:
            await super()._connect()  # type: ignore[no-untyped-call]
        except ssl.SSLCertVerificationError:
            self._expected_name = self._cluster_name if self._expected_name == self.host else self.host
            await super()._connect()  # type: ignore[no-untyped-call]

    def _connection_arguments(self) -> Mapping[str, Any]:
        return {**super()._connection_arguments(), "server_hostname": self._expected_name}
