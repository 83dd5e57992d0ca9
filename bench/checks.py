"""What a check of a large result costs, and how checks spread over a server's processors."""

import itertools
import statistics
import sys
import time
from pathlib import Path
from typing import Any

from openmm import app

from bench.load.stage import LogCount, as_text
from bench.previous import previous_core
from bench.report import Figures, Options, Report
from bench.validation import FORGED_KINDS, check_job, running, timed_checker, try_forged, try_honest
from rig.forgeries import FORGERIES
from rig.host import Host, Result
from rig.network import Network, Server
from rig.processes import BIN
from rig.zoo import KINDS, water_box

# The first verdicts wait for the system to be loaded.
WARM_UP = 6
# OpenMM would keep its list of neighbours if one core got the same result twice in a row.
# Two cores that overtake each other get every first, second or third.
MODELS = 5
UNIT = {"steps": 100, "frame_steps": 10}


def under_new_ticket(server: Server, model: Any) -> Any:
    """The same work from a new host, and so checked in full. The server must expect just that."""
    host = Host()
    host.inputs = model.host.inputs
    return Result(host, host.take(server), model.files, model.manifest_fields)


def run_first_gen(server: Server, clones: int) -> list[Any]:
    """All clones get one result. Gives real results of the next gen, which each fit them all."""
    first = Host().work(server)
    verdicts = LogCount(server, ": used")
    for result in [first] + [under_new_ticket(server, first) for _ in range(clones - 1)]:
        result.host.deliver(server, result)
    verdicts.wait_for(clones)
    return [Host().work(server) for _ in range(MODELS)]


def checks_per_s(server: Server, models: list[Any], checkers: int, count: int) -> float:
    """Of results that were all waiting when the server started."""
    server.restart(checkers=0)
    for model in itertools.islice(itertools.cycle(models), count):
        result = under_new_ticket(server, model)
        result.host.deliver(server, result)
    verdicts = LogCount(server, ": used")
    server.restart(checkers=checkers)
    verdicts.wait_for(WARM_UP)
    began, done = time.monotonic(), verdicts.count
    verdicts.wait_for(count)
    return (count - done) / (time.monotonic() - began)


def compare_costs(jobs: list[Figures], baseline: Path, rounds: int) -> Figures:
    """In turns, so that both meet the same machine."""
    kinds = {"": jobs, "without_energy_": [job | {"skip": ["energy"]} for job in jobs]}
    with timed_checker(BIN / "foldpost-core") as now, timed_checker(baseline) as before:
        now(jobs[-1])
        before(jobs[-1])
        figures: Figures = {}
        for kind, its in kinds.items():
            pairs = [(now(job), before(job)) for job in rounds * its]
            ours, theirs = (statistics.median(each) for each in zip(*pairs, strict=True))
            figures |= {
                f"{kind}cpu_ms": ours,
                f"{kind}baseline_cpu_ms": theirs,
                f"{kind}cpu_ratio": ours / theirs,
            }
    return figures


def forge_large(server: Server, model: Any) -> list[Figures]:
    """Copies are left to the small systems, as this project must allow them."""
    verdicts = []
    for name, forge in FORGERIES.items():
        if "another unit" not in name:
            forged = forge(under_new_ticket(server, model), model)
            verdicts.append(forged.host.complete(server, forged))
    return verdicts


def run(options: Options) -> Report:
    atoms, count = (1500 if options.quick else 90_000), WARM_UP + 30
    baseline = BIN / "foldpost-core" if options.quick else previous_core()
    large = water_box(options.folder / "large", atoms, app.PME, 0.9)
    kinds = FORGED_KINDS[:1] if options.quick else KINDS
    small = {kind: KINDS[kind](options.folder / kind) for kind in kinds}
    with Network(options.folder) as network:
        server = network.add("origin", "work")
        server.configure(max_newcomer_tickets=1000, first_tickets=1000)
        server.start()
        honest = [
            each for its in try_honest(server, small, 3 * len(small)).values() for each in its
        ]
        forged = [
            each
            for its in try_forged(
                server, {kind: small[kind] for kind in FORGED_KINDS if kind in small}
            ).values()
            for each in its
        ]
        print(f"Results of {atoms:,} atoms.", file=sys.stderr)
        clones = 2 * count + MODELS + 1
        with running(server, large, "large", clones=clones, gens=2, skip_checks="copy", **UNIT):
            models = run_first_gen(server, clones)
            forged += forge_large(server, models[0])
            one, two = (checks_per_s(server, models, checkers, count) for checkers in (1, 2))
        jobs = [check_job(server, "large", each) for each in models]
        for job in jobs:
            job["earlier_potential"] = job["energies"]["start_potential"]
        large_used = server.project("large")["units_used"]
        figures = compare_costs(jobs, baseline, 1 if options.quick else 3)
    figures = {
        "atoms": jobs[0]["run"]["atoms"],
        "speedup": two / one,
        "checks_per_s_on_one_core": one,
        "checks_per_s_on_two_cores": two,
        **figures,
        "caught": sum(each["outcome"] == "invalid" for each in forged) / len(forged),
        "bad_results": len(forged),
        "false_alarms": sum(each["outcome"] != "used" for each in honest)
        + clones
        + 2 * count
        - large_used,
        "honest_results": len(honest) + clones + 2 * count,
    }
    targets = {
        "every bad result is caught": figures["caught"] == 1,
        "no honest result is rejected": figures["false_alarms"] == 0,
    }
    if not options.quick:
        targets |= {
            "speedup at least 1.7": figures["speedup"] >= 1.7,
            "cpu_ratio at most 0.5": figures["cpu_ratio"] <= 0.5,
        }
    return Report(figures, as_text(figures), targets)
