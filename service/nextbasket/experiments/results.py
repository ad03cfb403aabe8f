"""What comes back about experiments."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from nextbasket.customers.baskets import to_datetime
from nextbasket.experiments.experiment import Arm, Experiment

Metric = Literal["revenue", "orders"]
Verdict = Literal["better", "worse", "same", "too_early", "unreliable"]  # of an arm, against the control


class Lift(Struct, frozen=True):
    """Fractions of the control's figure: 0.08 is 8% more. `estimate` and `high` need enough orders in the control."""

    estimate: float | None
    low: float
    high: float | None


class ArmResult(Struct):
    """Figures since each customer's first exposure. Revenue is null without prices, and the control has no lifts."""

    name: str
    share: float
    hold_out: bool
    customers: int
    buyers: int
    orders: int
    revenue: float | None
    orders_per_customer: float
    revenue_per_customer: float | None
    orders_lift: Lift | None = None
    revenue_lift: Lift | None = None
    verdict: Verdict | None = None
    more_customers_needed: int | None = None  # in the whole experiment, while it is too early


class ExperimentResult(Struct):
    """`metric` is what the verdicts go by. `summary` says them in words, and `notes` what to know beside them."""

    name: str
    started_at: datetime
    stopped_at: datetime | None
    metric: Metric
    arms: list[ArmResult]
    revenue_cap: float | None  # the most that one customer counts for in a lift
    sample_ratio_mismatch: bool
    notes: list[str]
    summary: str


class ExperimentSettings(Struct):
    """An experiment as it was set up. The first arm is the control."""

    name: str
    started_at: datetime
    stopped_at: datetime | None
    arms: tuple[Arm, ...]

    @classmethod
    def of(cls, experiment: Experiment) -> "ExperimentSettings":
        stopped_at = None if experiment.stopped_us is None else to_datetime(experiment.stopped_us)
        return cls(experiment.name, to_datetime(experiment.started_us), stopped_at, experiment.arms)


class Participation(Struct):
    """A customer's place in an experiment."""

    experiment: str
    arm: str
    exposed_at: datetime


class ExperimentList(Struct):
    experiments: list[ExperimentSettings]
