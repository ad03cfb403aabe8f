"""An experiment's name and arms."""

import math
from typing import Annotated, Self

import msgspec
from fastapi import Path
from pydantic import Field, field_validator, model_validator

from nextbasket import limits
from nextbasket.api.inputs.fields import STRICT, Body, Count, Id, Text, example
from nextbasket.api.inputs.paths import SegmentId
from nextbasket.api.inputs.recommendations import DueDays, Score, WithinDays, filter_list
from nextbasket.experiments.experiment import Arm
from nextbasket.scoring.query import Mode, Strategy

_ROUNDING = 0.011  # tolerance on the sum of the shares, so that three times 0.33 passes
ExperimentName = Annotated[SegmentId, Path(description="The experiment's name, percent-encoded.", examples=["emails"])]


class ArmBody(Body):
    """A setting means what the recommendation parameter of its name does, and replaces the caller's."""

    model_config = STRICT

    name: Id
    share: float = Field(ge=limits.MIN_ARM_SHARE, le=100, description="Its part of the customers.")
    hold_out: bool = Field(False, description="Its customers get an empty list.")
    k: Count | None = None
    strategy: Strategy | None = None
    mode: Mode | None = None
    due_within_days: DueDays | None = None
    within_days: WithinDays | None = None
    max_per_group: Count | None = None
    max_per_category: Count | None = None
    min_score: Score | None = None
    fallback: bool | None = None
    category: list[Text] = filter_list("Only items of these categories.")
    exclude: list[Id] = filter_list("Items to leave out, besides the caller's.")
    exclude_category: list[Text] = filter_list("Categories to leave out, besides the caller's.")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.hold_out and (
            settings := self.model_dump(exclude_defaults=True).keys() - {"name", "share", "hold_out"}
        ):
            raise ValueError(f"A held-out arm shows nothing, so leave out its {', '.join(sorted(settings))}")
        if self.within_days is not None and self.strategy not in (None, "learned"):
            raise ValueError("within_days needs the strategy learned; name no other")
        return self


class ExperimentBody(Body):
    """The first arm is the control. The shares add up to 1, or to 100."""

    model_config = example(
        {"arms": [{"name": "nothing", "share": 0.5, "hold_out": True}, {"name": "shown", "share": 0.5}]}
    )

    arms: list[ArmBody] = Field(min_length=2, max_length=limits.MAX_ARMS, fail_fast=True)

    @field_validator("arms")
    @classmethod
    def _distinct_and_whole(cls, arms: list[ArmBody]) -> list[ArmBody]:
        if len({arm.name for arm in arms}) < len(arms):
            raise ValueError("Give each arm a name of its own")
        total = sum(arm.share for arm in arms)
        if not any(math.isclose(total, whole, rel_tol=_ROUNDING) for whole in (1, 100)):
            raise ValueError(f"Give shares that add up to 1, or to 100; these add up to {total:g}")
        return arms

    def as_arms(self) -> tuple[Arm, ...]:
        total = sum(arm.share for arm in self.arms)
        settings = [arm.model_dump() | {"share": round(arm.share / total, 12)} for arm in self.arms]
        return msgspec.convert(settings, tuple[Arm, ...])
