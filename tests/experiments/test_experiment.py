from collections import Counter

import pytest

from nextbasket.experiments.experiment import Arm, Experiment
from nextbasket.scoring.query import Query

USERS = [f"user-{number}" for number in range(6_000)]


def experiment(salt, *shares):
    return Experiment("test", salt, tuple(Arm(str(n), share) for n, share in enumerate(shares)), 0)


def test_the_assignment_never_changes():
    assert (
        "".join(str(experiment("0123456789ab", 0.2, 0.3, 0.5).assign(user)) for user in USERS[:24])
        == "202212222122121212021122"
    )


def test_arms_get_their_shares_and_experiments_are_independent():
    first, second = experiment("a", 0.2, 0.8), experiment("b", 0.5, 0.5)
    pairs = Counter((first.assign(user), second.assign(user)) for user in USERS)
    assert pairs == pytest.approx({(0, 0): 600, (0, 1): 600, (1, 0): 2_400, (1, 1): 2_400}, abs=100)


def test_an_arm_replaces_the_callers_settings_and_adds_to_their_exclusions():
    asked = Query(0, k=5, strategy="mpg", exclude=("milk",), max_per_group=1)
    arm = Arm("cheap", 0.5, strategy="frequency", fallback=False, exclude=("wine",), exclude_category=("Tobacco",))
    assert arm.applied_to(asked) == Query(
        0, 5, "frequency", exclude=("milk", "wine"), max_per_group=1, fallback=False, exclude_categories=("Tobacco",)
    )
