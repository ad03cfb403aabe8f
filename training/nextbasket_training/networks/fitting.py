"""Trains a network: tries each γ briefly, continues with the best until validation stops improving, then picks α."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from nextbasket.arrays import Floats, Indices
from nextbasket.model.train_options import LossName, TrainOptions
from nextbasket.scoring.correlation import Neighbours
from nextbasket_training.corpus import Corpus, best_sellers, corpus_of
from nextbasket_training.item_tables import gamma_priors, neighbour_tables, rhythms, tastes
from nextbasket_training.metrics import ndcg
from nextbasket_training.networks import losses
from nextbasket_training.networks.dream import Dream
from nextbasket_training.networks.prmnbr import Prmnbr
from nextbasket_training.networks.windows import Batch, Windows, runs
from nextbasket_training.progress import Progress
from nextbasket_training.team import Team
from nextbasket_training.timeline import Event, TrainingError

GAMMAS, ALPHAS, TRAINING_ALPHA = (0.3, 0.5, 0.7), (0.1, 0.3, 0.5, 0.7, 0.9), 0.3
TRIAL_EPOCHS, REFRESH_EPOCHS = 2, 2
PATIENCE_STEPS = 200  # without a gain; a network first learns what is popular, and rests there for a while
BATCH_TARGETS, MIN_STEPS, MAX_STEPS = 384, 24, 130  # an epoch of a large shop is a random part of it
VALIDATION_BASKETS = 2_000
AVERAGED_STEPS = 50
EXACT_ITEMS, SAMPLED_ITEMS = 1_000, 1_000  # in the sum of all scores, which the likelihood needs

Module = Prmnbr | Dream


@dataclass(frozen=True)
class FittedNetwork:
    module: Module
    item_ids: list[str]
    correlation: Neighbours
    companions: Neighbours
    gamma_prior: Floats
    taste: Floats
    rhythm: Floats


def loss_of(options: TrainOptions) -> LossName:
    if options.network == "dream" and options.loss not in (None, "bpr"):
        raise TrainingError("DREAM is trained with BPR; leave --loss out.")
    return options.loss or ("bpr" if options.network == "dream" else "likelihood")


class _ItemSample(NamedTuple):
    item_index: Tensor
    stands_for: Tensor  # how many items each does


class _Objective(nn.Module):
    """The loss as a module's forward pass, which is what DistributedDataParallel watches."""

    def __init__(self, module: Module, loss: LossName) -> None:
        super().__init__()
        self.network, self._loss = module, loss

    def forward(self, batch: Batch, sample: _ItemSample) -> Tensor:
        states = self.network(*batch.entries, sequences=batch.sequences)[batch.steps]
        if self._loss == "likelihood" and isinstance(self.network, Prmnbr):
            bought, _ = self.network.terms(states.index_select(0, batch.target), batch.item_index)
            return losses.likelihood(bought, self.network.total(states, *sample))
        loss = losses.beacon if self._loss == "beacon" else losses.bpr
        return loss(self.network.scores(states), batch.target, batch.item_index)


class Trainer:
    """Learns from the events before `end`, and validates on those that follow."""

    def __init__(self, events: Sequence[Event], end: int, options: TrainOptions, team: Team, progress: Progress):
        self._options, self._team, self._progress, self._end = options, team, progress, end
        corpus = self._corpus = corpus_of(events, best_sellers(events[:end])[: options.max_items])
        self._rows = np.flatnonzero(corpus.position < end)
        self._correlation, self._companions = neighbour_tables(corpus.baskets[self._rows])
        self._windows = Windows(corpus, self._correlation, team.device)
        self._validation = [
            self._windows.batch(*self._windows.before(rows), last_only=True) for rows in _validation_rows(corpus, end)
        ]

    def fit(self) -> FittedNetwork:
        options, say = self._options, self._progress.say
        gammas = GAMMAS if options.gamma is None and options.network == "prmnbr" else (options.gamma or 0.0,)
        trial_epochs, trials = min(TRIAL_EPOCHS, options.epochs), []
        for gamma in gammas:
            run = self.start(gamma, TRAINING_ALPHA if options.alpha is None else options.alpha)
            for _ in range(trial_epochs):
                run.epoch()
            trials.append((self.validate(run.average), run))
            if len(gammas) > 1:
                say(f"γ = {gamma}: NDCG@10 {trials[-1][0]:.4f} after {trial_epochs} epochs")
        best, run = max(trials, key=lambda trial: trial[0])
        module, best_step = copy.deepcopy(run.average), run.steps
        for epoch in range(trial_epochs + 1, options.epochs + 1):
            run.epoch()
            score = self.validate(run.average)
            say(f"Network epoch {epoch}: NDCG@10 {score:.4f}")
            if score > best * 1.005:
                best, module, best_step = score, copy.deepcopy(run.average), run.steps
            elif run.steps - best_step >= PATIENCE_STEPS:
                break
        if isinstance(module, Prmnbr) and options.alpha is None:
            by_alpha = {}
            for module.alpha in ALPHAS:
                by_alpha[module.alpha] = self.validate(module)
            module.alpha = max(by_alpha, key=by_alpha.__getitem__)
        return self._fitted(module)

    def refresh(self, earlier: FittedNetwork) -> FittedNetwork:
        """Carries on from a network of an earlier period, whose best sellers were others."""
        old = earlier.module
        run = self.start(*((old.gamma, old.alpha) if isinstance(old, Prmnbr) else (0, 0)))
        index = {item_id: n for n, item_id in enumerate(earlier.item_ids)}
        pairs = [(n, index[item_id]) for n, item_id in enumerate(self._corpus.item_ids) if item_id in index]
        new_rows, old_rows = torch.tensor(pairs, dtype=torch.long).view(-1, 2).T
        with torch.no_grad():
            for (name, new), learned in zip(run.module.named_parameters(), old.parameters(), strict=True):
                if name.startswith("item_"):
                    new[new_rows] = learned[old_rows].to(new.device)
                else:
                    new.copy_(learned)
        for _ in range(min(REFRESH_EPOCHS, self._options.epochs)):
            run.epoch()
        return self._fitted(run.average)

    def start(self, gamma: float, alpha: float) -> "_Run":
        torch.manual_seed(self._options.seed)
        module: Module
        if self._options.network == "dream":
            module = Dream(len(self._correlation.weight))
        else:
            shares = np.pad(self._corpus.baskets[self._rows].mean(axis=0), (0, 1))
            module = Prmnbr(self._correlation, torch.tensor(shares, dtype=torch.float32), gamma, alpha)
        return _Run(module.to(self._team.device), self._windows, self._end, self._options, self._team, self._progress)

    @torch.no_grad()
    def validate(self, module: Module) -> float:
        module.eval()
        values = []
        for batch in self._validation:
            scores = module.scores(module(*batch.entries, sequences=batch.sequences)[batch.steps])
            bought = torch.zeros(scores.shape, dtype=torch.bool, device=scores.device)
            bought[batch.target, batch.item_index] = True
            hits = bought.gather(1, scores.topk(min(10, scores.shape[1])).indices)
            values.append(ndcg(hits.cpu().numpy(), batch.sizes))
        return self._team.agree(float(np.concatenate(values).mean()))

    def _fitted(self, module: Module) -> FittedNetwork:
        if not all(parameter.isfinite().all() for parameter in module.parameters()):
            raise TrainingError("Training diverged, and no model was written; try another --seed.")
        corpus, rows = self._corpus, self._rows
        tables = gamma_priors(corpus, rows), tastes(corpus, rows, self._options.seed), rhythms(corpus, rows)
        return FittedNetwork(module.cpu().eval(), corpus.item_ids, self._correlation, self._companions, *tables)


class _Run:
    """One network with its optimiser. Every process draws the same batches and takes its share of each.

    Single steps make the items' weights noisy, so the result is `average`, the mean of the recent weights.
    """

    def __init__(
        self, module: Module, windows: Windows, end: int, options: TrainOptions, team: Team, progress: Progress
    ) -> None:
        self.module, self._windows, self._end, self._team, self._progress = module, windows, end, team, progress
        self.average, self.steps = copy.deepcopy(module), 0
        self._rng = np.random.default_rng(options.seed)
        self._objective = team.parallel(_Objective(module, loss_of(options)))
        # A row of an item table is seldom touched, and needs longer steps than the LSTMs can bear.
        tables = [weights for name, weights in module.named_parameters() if name.startswith("item_")]
        others = [weights for name, weights in module.named_parameters() if not name.startswith("item_")]
        groups = [{"params": tables, "lr": 2e-2}, {"params": others, "lr": 2e-3}]
        self._optimiser = (
            torch.optim.RMSprop(groups) if options.loss == "beacon" else torch.optim.Adam(groups, fused=True)
        )

    def epoch(self, max_steps: int | None = MAX_STEPS) -> None:
        team, (starts, lengths) = self._team, self._windows.for_training(self._end, self._rng)
        targets = int(np.clip(lengths.sum() // MIN_STEPS, 16, BATCH_TARGETS))
        self.module.train()
        for run in self._progress.over(list(runs(lengths, targets))[:max_steps], "Training the network"):
            # A process with no window of its own must still take part, and repeats one at no weight.
            mine = run[team.rank :: team.size]
            taken = mine if len(mine) else run[:1]
            batch = self._windows.batch(starts[taken], lengths[taken])
            self._optimiser.zero_grad()
            (self._objective(batch, self._sample_items()) * (bool(len(mine)) * team.size / targets)).backward()
            self._optimiser.step()
            for mean, weights in zip(self.average.parameters(), self.module.parameters(), strict=True):
                mean.data.lerp_(weights.data, 1 / min(1 + self.steps / 4, AVERAGED_STEPS))
            self.steps += 1

    def _sample_items(self) -> _ItemSample:
        """Every best seller, and of the many rare items every nth, from a random start."""
        items = len(self.module.known) - 1
        step = max((items - EXACT_ITEMS) // SAMPLED_ITEMS, 1)
        item_index = np.r_[: min(items, EXACT_ITEMS), EXACT_ITEMS + self._rng.integers(step) : items : step]
        stands_for = np.where(item_index < EXACT_ITEMS, 1, step).astype(np.float32)
        return _ItemSample(*(torch.from_numpy(each).to(self._team.device) for each in (item_index, stands_for)))


def _validation_rows(corpus: Corpus, end: int) -> list[Indices]:
    rows = np.flatnonzero((corpus.position >= end) & (corpus.earlier > 0))
    rows = rows[np.argsort(corpus.position[rows])][: 10 * VALIDATION_BASKETS]
    rows = rows[:: len(rows) // VALIDATION_BASKETS + 1]  # spread over days, since one promotion can rule a day
    return [rows[start : start + 500] for start in range(0, len(rows), 500)]
