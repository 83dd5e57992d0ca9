"""A collector hands its backlog to an origin that has come back, while hosts go on working."""

import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from bench.load import stage
from bench.report import Figures, Options, Report
from rig.network import Network
from rig.processes import wait_for

# Of the top rate.
LIVE_SHARE = 0.1
UNITS_OF_A_HOST = 10


def drain(origin: Any, collector: Any, held: int, live_per_s: float) -> Figures:
    """Timed from when the origin serves until every held result has its verdict."""
    over = origin.network.folder / "over"
    forwards = stage.LogCount(collector, ": forwarded ")
    origin.start()
    began = time.monotonic()
    crowd = stage.crowd_of("cycles", origin, 50, round(live_per_s * stage.PATIENCE_S))
    with ThreadPoolExecutor() as pool:
        live = pool.submit(stage.engine, *crowd, "--rate", live_per_s, "--until", over)
        try:
            forwards.wait_for(held)
            waiting = "SELECT count(*) FROM results WHERE forwarded AND settled_at IS NULL"
            wait_for(lambda: origin.sql(waiting).stdout == "0\n", "the last verdict")
            seconds = time.monotonic() - began
        finally:
            over.touch()
    played = live.result()
    waits = stage.waits_of(played) if played["receipts"] > 1 else {}
    return {"seconds": seconds, "results_per_s": held / seconds, "live": played["receipts"]} | waits


def measure(network: Any, quick: bool) -> Figures:
    clients, cycles, held = (20, 100, 300) if quick else (500, 4000, 20_000)
    origin = stage.add_server(network, "origin", "work")
    collector = stage.add_server(network, "collector", "collect")
    network.start(origin, collector)
    stage.add_gas(origin, held + 8 * clients)
    stage.play(origin, clients, 2 * clients)
    top = stage.at_top_rate(clients, cycles, origin, collector)["cycles_per_s"]

    hosts = stage.crowd_of("outage", origin, held // UNITS_OF_A_HOST, held)
    with stage.in_two_acts(*hosts, "--to", collector.name):
        origin.stop()
    figures = {"held": collector.status()["held"], "cycles_per_s": top}
    figures |= drain(origin, collector, held, LIVE_SHARE * top)
    origin.wait_for_status(awaiting_verdict=0)
    return figures | {
        "ratio": figures["results_per_s"] / top,
        "receipts": 2 * clients + cycles + held + figures["live"],
        "used": origin.project("gas")["units_used"],
        "audit_problems": origin.audit()["problem_count"],
    }


def run(options: Options) -> Report:
    with Network(options.folder) as network:
        figures = measure(network, options.quick)
    targets = {
        "every result is used": figures["used"] == figures["receipts"],
        "the audit is clean": figures["audit_problems"] == 0,
    }
    if not options.quick:
        targets["ratio at least 0.8"] = figures["ratio"] >= 0.8
        targets["assign_p99_ms under 200"] = figures["assign_p99_ms"] < 200
    return Report(figures, stage.as_text(figures), targets)
