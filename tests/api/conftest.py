from uuid import uuid4

import pytest


@pytest.fixture
def http(service):
    return service.http


@pytest.fixture
def name():
    """Text that no other test's ids hold."""
    return uuid4().hex[:12]


@pytest.fixture
def user(name):
    return f"/v1/users/{name}"
