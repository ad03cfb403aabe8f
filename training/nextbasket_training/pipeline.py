"""From a timeline to a bundle."""

import secrets
from collections.abc import Sequence
from datetime import UTC, datetime

from nextbasket.core.baskets import to_datetime
from nextbasket.core.catalogue import ItemFacts
from nextbasket.core.query import STRATEGIES, Strategy
from nextbasket.core.signals import SIGNALS, VISIT_SIGNALS
from nextbasket.model.bundle import Bundle
from nextbasket.model.manifest import BUNDLE_FORMAT, Manifest, Scores, Settings, Validation
from nextbasket.model.train_options import TrainOptions
from nextbasket_training.blend.fitting import export_blend, fit_blend, hits_of
from nextbasket_training.collection import Collector
from nextbasket_training.corpus import best_sellers
from nextbasket_training.export import export_network
from nextbasket_training.metrics import mean_scores
from nextbasket_training.networks.fitting import Trainer, loss_of
from nextbasket_training.networks.prmnbr import Prmnbr
from nextbasket_training.networks.windows import WINDOW
from nextbasket_training.progress import SILENT, Progress
from nextbasket_training.team import joined
from nextbasket_training.timeline import Event, periods, summary
from nextbasket_training.tuning import tuned


def train(
    events: Sequence[Event], catalogue: Sequence[ItemFacts], options: TrainOptions, progress: Progress = SILENT
) -> Bundle | None:
    """Under `torchrun` every process trains the network, and only the first goes on and returns the result."""
    cuts, loss = periods(events), loss_of(options)
    with joined(options.device) as team:
        progress = SILENT if team.rank else progress
        early = Trainer(events, cuts.blend, options, team, progress).fit()
        progress.say("Bringing the network up to the validation baskets")
        latest = Trainer(events, cuts.validation, options, team, progress).refresh(early)
    if team.rank:
        return None

    progress.say("Choosing the EMPG threshold and weight")
    network = export_network(latest, best_sellers(events), catalogue)
    held_out = Collector(events, cuts, network, progress).held_out()
    gamma, alpha = (early.module.gamma, early.module.alpha) if isinstance(early.module, Prmnbr) else (None, None)
    settings = tuned(Settings(options.network, loss, options.seed, WINDOW, gamma, alpha, 0, 0, 0), held_out.formulas)
    progress.say("Computing the blend's signals")
    collector = Collector(events, cuts, export_network(early, best_sellers(events), catalogue), progress)
    examples = collector.examples(settings.empg_threshold, options.max_examples, options.seed)
    checks = held_out.examples(settings.empg_threshold)
    blend = fit_blend(examples, checks, options.seed, team.device, progress)

    table, now = held_out.formulas, datetime.now(UTC)
    hits = {name: hits_of(blend, checks) if name == "learned" else table.hits(name, settings) for name in STRATEGIES}
    scores = {name: mean_scores(found, table.sizes) for name, found in hits.items()}
    manifest = Manifest(
        format=BUNDLE_FORMAT,
        version=f"{now:%Y%m%d-%H%M%S}-{secrets.token_hex(2)}",
        created=now,
        default_strategy=default_strategy(scores),
        data=summary(events),
        settings=settings,
        validation=Validation(to_datetime(events[cuts.validation].basket.timestamp_us), len(checks), scores),
        signals=SIGNALS + VISIT_SIGNALS,
        checksums={},
    )
    return Bundle(manifest, network, export_blend(blend, network.tables, checks))


def default_strategy(scores: dict[Strategy, Scores]) -> Strategy:
    if scores["learned"].ndcg >= scores["frequency"].ndcg:
        return "learned"
    return max(("frequency", "hybrid"), key=lambda name: scores[name].ndcg)
