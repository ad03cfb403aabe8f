"""What a caller may choose about training."""

from dataclasses import dataclass
from typing import Literal

from nextbasket.model.manifest import NetworkName

LossName = Literal["likelihood", "beacon", "bpr"]


@dataclass(frozen=True)
class TrainOptions:
    network: NetworkName = "prmnbr"
    loss: LossName | None = None  # the network's own: likelihood for PRMNBR, BPR for DREAM
    gamma: float | None = None  # None: chosen on validation baskets, as is alpha
    alpha: float | None = None
    epochs: int = 12  # at most
    max_items: int = 10_000  # the best sellers that the network knows
    max_examples: int = 60_000  # baskets that the blend learns from
    seed: int = 0
    device: str = "cpu"
