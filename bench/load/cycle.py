"""Whole cycles, from the request for a ticket to the verdict, and what each costs the server."""

import re
import subprocess
from typing import Any

from bench.load.stage import add_gas, add_server, as_text, at_top_rate, play, waits_of
from bench.report import Figures, Options, Report
from rig.network import Network
from rig.processes import BUILD, wait_for


def pgbench_tps(server: Any, seconds: int) -> float:
    with server.postgres_alone("--log-min-messages=fatal") as connection:
        pgbench = [str(BUILD / "libexec/postgresql/pgbench"), connection]
        subprocess.run([*pgbench, "-i", "-s4"], capture_output=True, check=True)
        command = [*pgbench, "-N", "-c16", "-j2", f"-T{seconds}"]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return float(re.findall(r"tps = ([\d.]+)", output)[0])


def measure(network: Any, quick: bool) -> Figures:
    clients, cycles = (20, 200) if quick else (500, 6000)
    origin = add_server(network, "origin", "work")
    collector = add_server(network, "collector", "collect")
    network.start(origin, collector)
    add_gas(origin, 8 * clients)
    play(origin, clients, 2 * clients)
    figures = at_top_rate(clients, cycles, origin, collector)
    half = play(origin, clients, cycles // 3, "--rate", figures["cycles_per_s"] / 2)
    figures |= waits_of(half) | {
        "retries": figures["retries"] + half["retries"],
        "receipts": 2 * clients + cycles + half["receipts"],
        "used": origin.project("gas")["units_used"],
        "audit_problems": origin.audit()["problem_count"],
    }
    wait_for(lambda: collector.count_records("verdict") == figures["receipts"], "the collector")
    collector.stop()
    origin.stop()
    return figures | {"pgbench_tps": pgbench_tps(collector, 1 if quick else 10)}


def run(options: Options) -> Report:
    with Network(options.folder) as network:
        figures = measure(network, options.quick)
    targets = {
        "every result is used": figures["used"] == figures["receipts"],
        "the audit is clean": figures["audit_problems"] == 0,
    }
    if not options.quick:
        targets["assign_p99_ms under 50"] = figures["assign_p99_ms"] < 50
    return Report(figures, as_text(figures), targets)
