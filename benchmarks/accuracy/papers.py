"""The two papers' experiments, on each user's last basket."""

import msgspec
import numpy as np
import torch

from benchmarks.accuracy.data import MIN_HISTORY, K
from nextbasket.model.train_options import TrainOptions
from nextbasket.shop.item import ItemFacts
from nextbasket_training.backtest.splits import Split, last_baskets
from nextbasket_training.collection import Collector
from nextbasket_training.corpus import best_sellers, corpus_of
from nextbasket_training.item_tables import neighbour_tables
from nextbasket_training.metrics import basket_metrics
from nextbasket_training.networks.fitting import Trainer
from nextbasket_training.networks.windows import Windows
from nextbasket_training.pipeline import prepare
from nextbasket_training.progress import SILENT
from nextbasket_training.team import joined
from nextbasket_training.timeline import Periods
from nextbasket_training.tuning import THRESHOLDS, tuned

GAMMAS, KS, EPOCHS = (0.1, 0.3, 0.5, 0.7, 0.9), (15, 20, 30), 4
ALPHA = {"tafeng": 0.5, "journey": 0.3}  # the paper's


def prmnbr(name: str, whole: Split) -> dict[str, dict[str, float]]:
    """The network alone, with the paper's α, for a fixed number of epochs at each γ."""
    split = last_baskets([*whole.history, *whole.future], MIN_HISTORY)
    events, end, options = [*split.history, *split.future], len(split.history), TrainOptions()
    corpus = corpus_of(events, best_sellers(split.history)[: options.max_items])
    correlation, _ = neighbour_tables(corpus.baskets[corpus.position < end])
    rows, results = np.flatnonzero(corpus.position >= end), {}
    with joined("cpu") as team:
        trainer, windows = Trainer(events, end, options, team, SILENT), Windows(corpus, correlation, team.device)
        for gamma in GAMMAS:
            run = trainer.start(gamma, ALPHA[name])
            for _ in range(EPOCHS):
                run.epoch()
            hits = []
            for part in np.array_split(rows, len(rows) // 500 + 1):
                batch = windows.batch(*windows.before(part), last_only=True)
                with torch.no_grad():
                    states = run.average.eval()(*batch.entries, sequences=batch.sequences)[batch.steps]
                    best = run.average.scores(states).topk(max(KS)).indices.numpy()
                hits.append(np.take_along_axis(corpus.baskets[part].toarray() > 0, best, axis=1))
            for k in KS:
                results[f"{gamma} {k}"] = _means(np.concatenate(hits)[:, :k], corpus.sizes[rows])
    return results


def lstm_empg(split: Split, catalogue: list[ItemFacts]) -> dict[str, dict[str, float]]:
    """DREAM alone and with each rate, at the weights that validation chose; then each threshold."""
    material = prepare(split.history, catalogue, TrainOptions(network="dream", max_examples=100))
    events, settings = [*split.history, *split.future], tuned(material.settings, material.formulas, live_weights=[0])
    table = (
        Collector(events, Periods(0, len(split.history)), material.network, material.signals, SILENT, lag=0)
        .held_out()
        .formulas
    )
    runs = {"LSTM": ("prmnbr", settings), "LSTM + MPG": ("hybrid_mpg", settings), "LSTM + EMPG": ("hybrid", settings)}
    runs |= {f"c = {c:g}": ("hybrid", msgspec.structs.replace(settings, empg_threshold=c)) for c in THRESHOLDS}
    return {name: _means(table.hits(*run, K), table.sizes) for name, run in runs.items()}


def _means(hits: np.ndarray, sizes: np.ndarray) -> dict[str, float]:
    return {name: float(values.mean()) for name, values in basket_metrics(hits, sizes).items()}
