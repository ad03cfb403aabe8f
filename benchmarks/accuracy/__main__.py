"""python -m benchmarks.accuracy DATA_DIR --work DIR

DATA_DIR holds NAME.parquet and NAME-items.parquet for each data set. Every job keeps its result in the work folder,
and is run only if that is missing.
"""

import argparse
import json
import os
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from benchmarks.accuracy.ablation import GROUPS
from benchmarks.accuracy.jobs import JOBS, run
from benchmarks.accuracy.report import markdown


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--only", nargs="*", choices=JOBS, default=JOBS, metavar="JOB")
    parser.add_argument("--without", nargs="*", choices=GROUPS, default=list(GROUPS), help="the groups to ablate")
    parser.add_argument("--processes", type=int, default=2)
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    missing = [job for job in args.only if not (args.work / f"{job.replace(':', '-')}.json").exists()]
    with ProcessPoolExecutor(args.processes, max_tasks_per_child=1) as pool:
        list(pool.map(run, missing, repeat(args.data_dir), repeat(args.work), repeat(args.without)))
    print(markdown({path.stem: json.loads(path.read_text()) for path in args.work.glob("*.json")}))


if __name__ == "__main__":
    main()
