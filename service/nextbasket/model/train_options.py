"""What a caller may choose about training and backtests. It stands here so that the commands need no torch to ask."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

NetworkName = Literal["prmnbr", "dream"]
LossName = Literal["likelihood", "beacon", "bpr"]


@dataclass(frozen=True)
class TrainOptions:
    network: NetworkName = "prmnbr"
    loss: LossName | None = None  # the network's own: likelihood for PRMNBR, BPR for DREAM
    gamma: float | None = None  # None: chosen on validation baskets, as is alpha
    alpha: float | None = None
    epochs: int = 15  # at most
    max_items: int = 10_000  # the best sellers that the network knows
    max_examples: int = 60_000  # baskets that the blend learns from
    seed: int = 0
    device: str = "cpu"


@dataclass(frozen=True)
class BacktestOptions:
    split: Literal["time", "last"] = "time"
    start_us: int | None = None
    end_us: int | None = None
    ks: tuple[int, ...] = (10,)
    min_history: int = 1
    json: bool = False
    report: Path | None = None
    sources: tuple[str, ...] = ()  # the order files' names
