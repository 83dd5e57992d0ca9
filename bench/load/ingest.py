"""Large results into a collector, beside the least that could take them safely."""

import os
import shutil
import statistics
from pathlib import Path
from typing import Any

from bench.load.stage import add_server, as_text, engine, memory_mb
from bench.report import Figures, Options, Report
from rig.network import Network


def uncache(*folders: Path) -> None:
    """Or the cache would only grow, and a virtual machine is slow to touch memory anew."""
    for path in [path for folder in folders for path in folder.glob("*/*")]:
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def measure(network: Any, quick: bool) -> Figures:
    rounds, results = (1, 4) if quick else (8, 48)
    origin = add_server(network, "origin", "work")
    collector = add_server(network, "collector", "collect")
    collector.start()
    bare = network.folder / "bare"

    def mb_per_s(*options: object) -> float:
        os.sync()
        uncache(collector.folder / "blobs", bare)
        sent = engine("flood", origin.folder, "--to", collector.name, *options)
        return float(sent["bytes"] / sent["seconds"] / 1e6)

    # In turn, so that both meet the same moods of the disk. Nothing is removed until the end.
    pairs = []
    for number in range(rounds):
        (folder := bare / str(number)).mkdir(parents=True)
        pairs.append(
            (mb_per_s("--results", results), mb_per_s("--results", results, "--bare", folder))
        )
    shutil.rmtree(bare)
    figures = {
        "mb_per_s": statistics.median(ours for ours, _ in pairs),
        "bare_mb_per_s": statistics.median(least for _, least in pairs),
        "ratio": statistics.median(ours / least for ours, least in pairs),
        "least_ratio": min(ours / least for ours, least in pairs),
        "most_ratio": max(ours / least for ours, least in pairs),
        "memory_mb": memory_mb(collector, "VmHWM"),
    }
    atoms, mib = (1_000_000, 256) if quick else (10_000_000, 1024)
    mb_per_s("--results", 1, "--atoms", atoms, "--mib", mib)
    return figures | {
        "largest_result_mb": mib * 2**20 / 1e6,
        "memory_mb_with_largest": memory_mb(collector, "VmHWM"),
        "sent": rounds * results + 1,
        "held": collector.status()["held"],
        "audit_problems": collector.audit()["problem_count"],
    }


def run(options: Options) -> Report:
    with Network(options.folder) as network:
        figures = measure(network, options.quick)
    targets = {
        "every result is held": figures["held"] == figures["sent"],
        "the audit is clean": figures["audit_problems"] == 0,
    }
    if not options.quick:
        targets["ratio at least 0.8"] = figures["ratio"] >= 0.8
        targets["the server stays under 200 MB"] = figures["memory_mb_with_largest"] < 200
    return Report(figures, as_text(figures), targets)
