"""What training chooses for the strategies that are formulas."""

import msgspec


class FormulaWeights(msgspec.Struct, frozen=True, kw_only=True):
    empg_threshold: float = 0
    empg_weight: float = 0
    mpg_weight: float = 0
    live_weight: float = 0  # in `hybrid`, of every item's live share of baskets
