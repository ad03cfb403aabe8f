"""Failures that a user can act on. Each message names the cause and, where there is one, the remedy."""


class NextbasketError(Exception):
    """Shown as one sentence, without a traceback."""


class InvalidInputError(NextbasketError):
    def __init__(self, field: str, problem: str) -> None:
        super().__init__(f"{field}: {problem}")
        self.field, self.problem = field, problem


class BundleError(NextbasketError):
    """A model bundle is missing, damaged or made for another release."""


class NoTimingModelError(NextbasketError):
    def __init__(self, version: str) -> None:
        super().__init__(
            f"Forecasts and within_days need a timing model, and model {version} is from an earlier release; "
            "retrain with `nextbasket train`."
        )


class ShopBehindError(KeyError):
    """A profile holds an item whose counts this worker has not yet received. Catch up, and ask again."""
