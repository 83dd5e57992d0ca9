"""./dev bench NAME [--quick] [--json]"""

import argparse
import json
import shutil
import signal
import sys
import tempfile
from pathlib import Path

from bench import (
    budgets,
    chaos,
    checks,
    core,
    credit,
    disks,
    footprint,
    forgers,
    gpu,
    outputs,
    stampede,
    stats,
    validation,
    wire,
)
from bench.load import cycle, drain, ingest, scale, years
from bench.report import Options, Report

BENCHMARKS = {
    "budgets": budgets.run,
    "chaos": chaos.run,
    "checks": checks.run,
    "core": core.run,
    "credit": credit.run,
    "cycle": cycle.run,
    "disks": disks.run,
    "drain": drain.run,
    "footprint": footprint.run,
    "forgers": forgers.run,
    "gpu": gpu.run,
    "ingest": ingest.run,
    "outputs": outputs.run,
    "scale": scale.run,
    "stampede": stampede.run,
    "stats": stats.run,
    "validation": validation.run,
    "wire": wire.run,
    "years": years.run,
}


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="./dev bench", epilog="Example: ./dev bench chaos --quick"
    )
    parser.add_argument("name", choices=BENCHMARKS)
    parser.add_argument("--quick", action="store_true", help="a small size, as in the tests")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--seed", type=int, default=1, help="for the random choices (default 1)")
    parser.add_argument(
        "--plot", type=Path, metavar="FILE", help="stampede: draw it, as SVG or PNG"
    )
    parser.add_argument(
        "--trace", type=Path, metavar="FILE", help="budgets: also play these jobs, from a CSV file"
    )
    parser.add_argument(
        "--processes",
        type=int,
        choices=range(1, 5),
        default=1,
        help="chaos: for each server; more than one share an S3 store",
    )
    given = parser.parse_args()

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder = Path(tempfile.mkdtemp(prefix="foldpost-bench-"))
    print(f"Working in {folder}, which is kept if anything fails.", file=sys.stderr)
    report: Report = BENCHMARKS[given.name](
        Options(folder, given.quick, given.seed, given.plot, given.trace, given.processes)
    )
    print(json.dumps(report.figures) if given.json else report.text)
    misses = [target for target, is_met in report.targets.items() if not is_met]
    for miss in misses:
        print(f"Missed: {miss}", file=sys.stderr)
    if misses:
        return 1
    shutil.rmtree(folder)
    return 0


sys.exit(main())
