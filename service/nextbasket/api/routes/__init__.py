"""The routes. A handler's name is its operation's id, and its docstring its description."""

from nextbasket.api.routes import baskets, experiments, forecasts, items, recommendations, service, users, webhooks

# The busiest come first, since a path is matched against each in turn.
ROUTERS = [
    recommendations.router,
    baskets.router,
    forecasts.router,
    users.router,
    items.router,
    experiments.router,
    webhooks.router,
    service.router,
]
