"""The application in this process and without an engine, for requests that need none."""

import httpx

from nextbasket.api.app import create_app
from nextbasket.api.settings import ServiceSettings
from nextbasket.engine import EngineOptions


def application(folder, access):
    return create_app(ServiceSettings("", folder, folder, access, EngineOptions()))


def caller(app, key=None):
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    return httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost", headers=headers)
