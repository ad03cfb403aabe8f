"""The benchmark's jobs. Each runs in a process of its own, so that its peak memory is its own."""

import json
import resource
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.accuracy import ablation, papers, uses
from benchmarks.accuracy.data import DATA_SETS, load, min_history_of
from benchmarks.accuracy.peers import Peers
from benchmarks.accuracy.report import OTHER_SHOPS
from nextbasket.model.registry import Registry
from nextbasket.model.train_options import TrainOptions
from nextbasket_training.pipeline import finish, prepare, train
from nextbasket_training.timeline import paced
from nextbasket_training.timing.pipeline import with_timing

JOBS = (
    *(f"main:{name}" for name in DATA_SETS),
    *(f"other:{name}" for name in OTHER_SHOPS),
    *(f"peers:{name}" for name in (*DATA_SETS, *OTHER_SHOPS)),
    *("prmnbr:tafeng", "prmnbr:journey", "dream:instacart"),
    *(f"uses:{name}" for name in DATA_SETS),  # last, since they need the models of "main"
)


def run(job: str, data_dir: Path, work: Path, groups: Sequence[str]) -> None:
    kind, name = job.split(":")
    (split, catalogue), min_history = load(data_dir, name), min_history_of(name)

    def keep(kind: str, result: object) -> None:
        (work / f"{kind}-{name}.json").write_text(json.dumps(result, default=float))

    if kind == "main":
        started = time.process_time()
        material = prepare(split.history, catalogue, TrainOptions())
        bundle = with_timing(finish(material), paced(split.history))
        cost = {
            "training, CPU seconds": time.process_time() - started,
            "training, peak GB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6,
        }
        Registry(work / name).activate(bundle.save(work / name).name)
        keep(kind, uses.headline(split, bundle, min_history) | cost)
        if groups:
            keep("signals", ablation.without_each(split, material, min_history, groups))
    elif kind == "uses":
        registry = Registry(work / name)
        keep(kind, uses.other_uses(split, registry.load(registry.active()), min_history))
    elif kind == "other":
        keep(kind, uses.lead(split, train(split.history, catalogue, TrainOptions())))
    elif kind == "peers":
        keep(kind, Peers(split, min_history).best())
    else:
        keep(kind, papers.prmnbr(name, split) if kind == "prmnbr" else papers.lstm_empg(split, catalogue))
