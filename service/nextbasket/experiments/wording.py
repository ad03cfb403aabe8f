"""An experiment's result in an owner's words."""

from nextbasket.experiments.results import ArmResult, Lift, Metric

_MISMATCH = (
    "Do not act on this result: the arms' sizes do not match their shares, "
    "so some arm's customers are being lost or removed. Find the cause, and start a new experiment."
)


def sentence(
    arm: ArmResult, control: ArmResult, metric: Metric, lift: Lift | None, planned_lift: float | None, stopped: bool
) -> str:
    """`planned_lift` is the one that `arm.more_customers_needed` would show."""
    if arm.verdict == "unreliable":
        return _MISMATCH
    too_early = f"It {'was stopped' if stopped else 'is'} too early to compare the arms {arm.name} and {control.name}"
    if lift is None:
        return f"{too_early}: it takes customers in both arms, and usually some thousands of orders."
    if arm.verdict == "same":
        return f"Arm {arm.name} makes no difference: it changes {metric} per customer by {interval(lift)}."
    if planned_lift is not None:
        return (
            f"{too_early}: the change in {metric} per customer may be {interval(lift)}. It would take roughly "
            f"{arm.more_customers_needed:,} more customers to show a change of {_percent(planned_lift)}."
        )
    if arm.hold_out and not control.hold_out:  # the owner asks what recommendations do, not what their absence does
        return _finding(control, arm, metric, _inverse(lift))
    return _finding(arm, control, metric, lift)


def notes(metric: Metric, orders: int, priced_orders: int, cap: float, above_cap: int) -> list[str]:
    found = []
    if metric == "orders":
        lacking = f"Only {priced_orders:,} of {orders:,} orders have" if priced_orders else "No order has"
        found.append(f"{lacking} prices, so the result goes by orders. Send each line's `price` to compare revenue.")
    elif priced_orders < orders:
        found.append(f"Orders without prices add no revenue: {orders - priced_orders:,} of {orders:,}.")
    if above_cap:
        found.append(f"In the revenue lift a customer counts for at most {cap:,.2f}; {above_cap:,} spent more.")
    return found


def interval(lift: Lift) -> str:
    if lift.high is None:
        return f"{signed(lift.low)} or more"
    return f"{signed(lift.low)} to {signed(lift.high)}"


def signed(fraction: float) -> str:
    return ("-" if fraction < 0 else "+") + _percent(abs(fraction))


def _finding(arm: ArmResult, baseline: ArmResult, metric: Metric, lift: Lift) -> str:
    verb, moves = ("helps", "raises") if lift.low > 0 else ("hurts", "lowers")
    size = f"at least {_percent(lift.low)}"
    if lift.estimate is not None:
        size = f"about {_percent(abs(lift.estimate))} ({interval(lift)})"
    against = "showing nothing" if baseline.hold_out else f"arm {baseline.name}"
    return f"Arm {arm.name} {verb}: it {moves} {metric} per customer by {size}, compared with {against}."


def _inverse(lift: Lift) -> Lift:
    """The control's lift over the arm."""

    def inverted(fraction: float | None) -> float | None:
        if fraction is None:
            return -1.0
        return 1 / (1 + fraction) - 1 if fraction > -1 else None

    return Lift(inverted(lift.estimate), -1.0 if lift.high is None else 1 / (1 + lift.high) - 1, inverted(lift.low))


def _percent(fraction: float) -> str:
    return f"{fraction:.1%}" if fraction < 0.1 else f"{fraction:,.0%}"
