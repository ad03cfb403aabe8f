import pytest

from nextbasket.scoring.query import STRATEGIES


@pytest.fixture(params=STRATEGIES)
def strategy(request):
    return request.param
