"""A small client of the HTTP API. It imports neither numpy nor the service."""

from nextbasket.client.baskets import BasketCalls, Order
from nextbasket.client.connection import ServiceError
from nextbasket.client.experiments import ExperimentCalls
from nextbasket.client.forecasts import ForecastCalls
from nextbasket.client.items import ItemCalls
from nextbasket.client.recommendations import RecommendationCalls, RecommendationOptions
from nextbasket.client.status import StatusCalls
from nextbasket.client.users import UserCalls
from nextbasket.experiments.experiment import Arm

__all__ = ["Arm", "Client", "Order", "RecommendationOptions", "ServiceError"]


class Client(RecommendationCalls, ForecastCalls, BasketCalls, UserCalls, ItemCalls, ExperimentCalls, StatusCalls):
    """Retries every call after a timeout, a lost connection, or a 502, 503 or 504. A time without a zone is UTC."""
