"""Large results into a work server and into a collector, beside the least that could take them."""

import os
import shutil
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bench.load.stage import LogCount, add_server, as_text, engine, memory_mb
from bench.report import Figures, Options, Report
from rig.network import Network
from rig.processes import wait_for


def uncache(folder: Path) -> None:
    """Or the cache would only grow, and a virtual machine is slow to touch memory anew."""
    os.sync()
    for path in [*folder.glob("*/blobs/*/*"), *folder.glob("bare/*/*")]:
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def flood(origin: Any, server: Any, results: int, *options: object) -> Figures:
    uncache(origin.network.folder)
    return engine("flood", origin.folder, "--to", server.name, "--results", results, *options)


def mb_per_s(sent: Figures, extra_seconds: float = 0) -> float:
    return float(sent["bytes"] / (sent["seconds"] + extra_seconds) / 1e6)


def beside_bare(origin: Any, rounds: int, results: int, ours: Callable[[], float]) -> Figures:
    """In turn, so that both meet the same moods of the disk. Nothing is removed until the end."""
    bare = origin.network.folder / "bare"
    pairs = []
    for number in range(rounds):
        (folder := bare / str(number)).mkdir(parents=True)
        pairs.append((ours(), mb_per_s(flood(origin, origin, results, "--bare", folder))))
    shutil.rmtree(bare)
    ratios = [rate / least for rate, least in pairs]
    return {
        "mb_per_s": statistics.median(rate for rate, _ in pairs),
        "bare_mb_per_s": statistics.median(least for _, least in pairs),
        "ratio": statistics.median(ratios),
        "least_ratio": min(ratios),
        "most_ratio": max(ratios),
    }


def measure_work_server(network: Any, rounds: int, results: int) -> Figures:
    origin = add_server(network, "origin", "work")
    collector = add_server(network, "collector", "collect")
    network.start(origin, collector)
    origin.wait_for_status(healthy_collectors=1)
    to_receipts = []

    def until_copied() -> float:
        copies = LogCount(collector, ": took a second copy")
        sent = flood(origin, origin, results)
        acknowledged_at = time.monotonic()
        copies.wait_for(results)
        to_receipts.append(mb_per_s(sent))
        return mb_per_s(sent, time.monotonic() - acknowledged_at)

    figures = beside_bare(origin, rounds, results, until_copied)
    wait_for(lambda: origin.status()["one_copy"]["results"] == 0, "the last copy's receipt")
    return figures | {
        "mb_per_s_to_the_receipt": statistics.median(to_receipts),
        "memory_mb": memory_mb(origin, "VmHWM"),
        "sent": rounds * results,
        "second_copies": collector.status()["second_copies"],
        "audit_problems": sum(each.audit()["problem_count"] for each in network.servers),
    }


def measure_collector(network: Any, rounds: int, results: int, quick: bool) -> Figures:
    origin = add_server(network, "origin", "work")
    collector = add_server(network, "collector", "collect")
    collector.start()
    figures = beside_bare(
        origin, rounds, results, lambda: mb_per_s(flood(origin, collector, results))
    )
    figures["memory_mb"] = memory_mb(collector, "VmHWM")
    atoms, mib = (1_000_000, 256) if quick else (10_000_000, 1024)
    flood(origin, collector, 1, "--atoms", atoms, "--mib", mib)
    return figures | {
        "largest_result_mb": mib * 2**20 / 1e6,
        "memory_mb_with_largest": memory_mb(collector, "VmHWM"),
        "sent": rounds * results + 1,
        "held": collector.status()["held"],
        "audit_problems": collector.audit()["problem_count"],
    }


def run(options: Options) -> Report:
    rounds, results = (1, 2) if options.quick else (5, 48)
    (folder := options.folder / "network").mkdir()
    with Network(folder) as network:
        figures = measure_work_server(network, rounds, results)
    shutil.rmtree(folder)
    folder.mkdir()
    with Network(folder) as network:
        alone = measure_collector(network, rounds, results, options.quick)
    figures |= {f"collector_{name}": value for name, value in alone.items()}
    targets = {
        "every result has a second copy": figures["second_copies"] == figures["sent"],
        "the collector holds every result": alone["held"] == alone["sent"],
        "the audits are clean": figures["audit_problems"] + alone["audit_problems"] == 0,
    }
    if not options.quick:
        targets["a collector's ratio is at least 0.8"] = alone["ratio"] >= 0.8
        targets["a collector stays under 200 MB"] = alone["memory_mb_with_largest"] < 200
    return Report(figures, as_text(figures), targets)
