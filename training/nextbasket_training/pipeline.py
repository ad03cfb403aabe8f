"""From a timeline to a bundle."""

import secrets
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import torch

from nextbasket.customers.baskets import to_datetime
from nextbasket.model.bundle import Bundle, Network
from nextbasket.model.manifest import BUNDLE_FORMAT, DataSummary, Manifest, ModelSettings, Scores, Validation
from nextbasket.model.train_options import TrainOptions
from nextbasket.scoring.query import STRATEGIES, Strategy
from nextbasket.scoring.signals import VERSIONS, SignalNames
from nextbasket.shop.item import ItemFacts
from nextbasket_training.blend.examples import Example
from nextbasket_training.blend.fitting import export_blend, fit_blend, refined
from nextbasket_training.blend.model import REQUIRED_SIGNALS
from nextbasket_training.blend.optional import signals_for, useless_signals
from nextbasket_training.blend.validation import validate
from nextbasket_training.collection import Collector
from nextbasket_training.corpus import best_sellers
from nextbasket_training.export import export_network
from nextbasket_training.metrics import mean_scores
from nextbasket_training.networks.fitting import Trainer, loss_of
from nextbasket_training.networks.prmnbr import Prmnbr
from nextbasket_training.networks.windows import WINDOW
from nextbasket_training.progress import SILENT, Progress
from nextbasket_training.team import joined
from nextbasket_training.timeline import Event, earlier_periods, paced, periods, summary
from nextbasket_training.timing.pipeline import with_timing
from nextbasket_training.tuning import FormulaTable, tuned


@dataclass(frozen=True)
class Material:
    """All of a model but its blend, and what that is to learn from."""

    data: DataSummary
    network: Network
    settings: ModelSettings
    examples: list[Example]
    validation_start: datetime
    validation: list[Example]
    formulas: FormulaTable
    device: torch.device
    signals: SignalNames  # of the examples

    def without(self, dropped: Collection[str]) -> "Material":
        """For a blend that does not read these signals, and so does not have them computed."""
        kept = SignalNames.of([name for name in self.signals.all if name not in dropped or name in REQUIRED_SIGNALS])
        examples, validation = (
            [example.narrowed(self.signals, kept) for example in part] for part in (self.examples, self.validation)
        )
        return replace(self, signals=kept, examples=examples, validation=validation)


def train(
    events: Sequence[Event], catalogue: Sequence[ItemFacts], options: TrainOptions, progress: Progress = SILENT
) -> Bundle | None:
    """Under `torchrun` every process trains the network, and only the first goes on and returns the result."""
    material = prepare(events, catalogue, options, progress)
    if material is None:
        return None
    bundle = finish(material, progress)
    progress.say("Training the timing model")
    return with_timing(bundle, paced(events))


def prepare(
    events: Sequence[Event], catalogue: Sequence[ItemFacts], options: TrainOptions, progress: Progress = SILENT
) -> Material | None:
    whole, events = events, paced(events)
    cuts, loss = periods(events), loss_of(options)
    with joined(options.device) as team:
        progress = SILENT if team.rank else progress
        early = Trainer(events, cuts.blend, options, team, progress).fit()
        gamma, alpha = (early.module.gamma, early.module.alpha) if isinstance(early.module, Prmnbr) else (None, None)
        stages, later = [(cuts, early, options.max_examples)], cuts.validation - cuts.blend
        if later < options.max_examples / 2 and (before := earlier_periods(events, cuts)):
            progress.say("Training an earlier network, so that the blend has more baskets that a network has not seen")
            first = Trainer(events, before.blend, replace(options, gamma=gamma, alpha=alpha), team, SILENT).fit()
            stages = [(before, first, options.max_examples - later), (cuts, early, later)]
        progress.say("Bringing the network up to the validation baskets")
        latest = Trainer(events, cuts.validation, options, team, progress).refresh(early)
    if team.rank:
        return None

    progress.say("Choosing the EMPG threshold and weight")
    sold, names = list(dict.fromkeys(best_sellers(events) + best_sellers(whole))), signals_for(events)
    network = export_network(latest, events[: cuts.validation], sold, catalogue)
    held_out = Collector(events, cuts, network, names, progress).held_out()
    settings = tuned(ModelSettings(options.network, loss, options.seed, WINDOW, gamma, alpha), held_out.formulas)

    progress.say("Computing the blend's signals")
    examples = []
    for stage, fitted, most in stages:
        collector = Collector(
            events, stage, export_network(fitted, events[: stage.blend], sold, catalogue), names, progress
        )
        examples += collector.examples(most, options.seed)
    return Material(
        data=summary(whole),
        network=network,
        settings=settings,
        examples=examples,
        validation_start=to_datetime(events[cuts.validation].basket.timestamp_us),
        validation=held_out.examples,
        formulas=held_out.formulas,
        device=team.device,
        signals=names,
    )


def finish(material: Material, progress: Progress = SILENT) -> Bundle:
    settings, table = material.settings, material.formulas
    blend = fit_blend(
        material.signals, material.examples, material.validation, settings.seed, material.device, progress
    )
    if useless := useless_signals(blend, material.validation, progress):
        blend, material = blend.without(useless), material.without(useless)
    names, checks = material.signals, material.validation
    learned = validate(blend, checks).hits
    hits = {name: learned if name == "learned" else table.hits(name, settings) for name in STRATEGIES}
    scores, now = {name: mean_scores(found, table.sizes) for name, found in hits.items()}, datetime.now(UTC)
    manifest = Manifest(
        format=BUNDLE_FORMAT,
        version=f"{now:%Y%m%d-%H%M%S}-{secrets.token_hex(2)}",
        created=now,
        default_strategy=default_strategy(scores),
        data=material.data,
        settings=settings,
        validation=Validation(material.validation_start, len(checks), scores),
        signals=names.all,
        signal_versions={name: VERSIONS[name] for name in names.all},
        checksums={},
    )
    progress.say("Refining the blend with the validation baskets: the latest teach most")
    served = refined(blend, [*material.examples, *checks], settings.seed, material.device)
    trial, final = (export_blend(each, material.network.tables, checks) for each in (blend, served))
    return Bundle(manifest, material.network, final, trial.data)


def default_strategy(scores: dict[Strategy, Scores]) -> Strategy:
    if scores["learned"].ndcg >= scores["frequency"].ndcg:
        return "learned"
    return max(("frequency", "hybrid"), key=lambda name: scores[name].ndcg)
