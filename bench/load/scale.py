"""Whether a cycle costs more on a large server, and what a large fleet asks of it besides."""

import contextlib
import resource
import time
from pathlib import Path
from typing import Any

from bench.load import stage
from bench.report import Figures, Options, Report
from rig import wire
from rig.network import Network
from rig.processes import wait_for

DEVICES_OF_A_HOST = 40


def give_past(origin: Any, finished: int) -> None:
    stage.play(origin, 1, 1)
    wait_for(origin.stats, "the first unit's points")
    stage.restart_after(origin, Path(__file__).with_name("past.sql"), f"finished={finished}")


def count_commits(origin: Any) -> int:
    return int(origin.sql("SELECT pg_snapshot_xmax(pg_current_snapshot())").stdout)


def hold_idle(origin: Any, count: int) -> Figures:
    """Each connection has been used, and is still open after the measure."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))

    def use(connection: Any) -> Any:
        connection.request("GET", "/v1/directory")
        connection.getresponse().read()
        return connection.sock

    before = stage.memory_mb(origin, "VmRSS")
    with contextlib.ExitStack() as stack:
        sockets = {}
        for _ in range(count):
            connection = wire.connect(origin.port, wire.Key())
            sockets[connection] = use(stack.enter_context(contextlib.closing(connection)))
        after = stage.memory_mb(origin, "VmRSS")
        still_open = sum(use(connection) is socket for connection, socket in sockets.items())
    return {"idle_connections": still_open, "idle_mb": after - before, "mb_with_idle": after}


def time_start(origin: Any) -> float:
    """From the launch, with its database's, to the first ticket."""
    origin.stop()
    began = time.monotonic()
    origin.start()
    stage.engine(*stage.crowd_of("cycles", origin, 1, 1))
    return time.monotonic() - began


def measure(folder: Path, trajectories: int, cycles: int, idle: int) -> Figures:
    out, clients = trajectories // 5, cycles // 12
    folder.mkdir()
    with Network(folder) as network:
        origin = stage.add_server(network, "origin", "work")
        # So that the first idle connection outlasts the opening of the rest.
        origin.configure(stall_seconds=300)
        origin.start()
        stage.add_gas(origin, trajectories)
        give_past(origin, 2 * trajectories)
        fleet = stage.crowd_of("fleet", origin, out // DEVICES_OF_A_HOST, out)
        with stage.in_two_acts(*fleet) as figures:
            commits = count_commits(origin)
        figures["commits_during_heartbeats"] = count_commits(origin) - commits
        figures["tickets_out"] = origin.status()["tickets_out"]
        stage.play(origin, clients, 2 * clients)
        top = stage.at_top_rate(clients, cycles, origin)
        figures |= {
            name: top[name]
            for name in ("cycles_per_s", "cpu_ms_per_cycle", "postgres_ms_per_cycle")
        }
        size = origin.sql("SELECT pg_database_size(current_database())").stdout
        figures |= {"database_mb": int(size) / 1e6, "memory_mb": stage.memory_mb(origin, "VmRSS")}
        if idle:
            figures |= hold_idle(origin, idle)
        return figures | {"start_s": time_start(origin)}


def run(options: Options) -> Report:
    size, cycles, idle = (10_000, 120, 200) if options.quick else (1_000_000, 6000, 10_000)
    tenth = measure(options.folder / "tenth", size // 10, cycles, 0)
    figures = measure(options.folder / "whole", size, cycles, idle)
    figures["growth"] = figures["cpu_ms_per_cycle"] / tenth["cpu_ms_per_cycle"]
    targets = {
        "heartbeats cost no commit each": figures["commits_during_heartbeats"]
        < figures["heartbeats"] / 10,
        "the idle connections stay open": figures["idle_connections"] == idle,
    }
    if not options.quick:
        targets["growth at most 1.3"] = figures["growth"] <= 1.3
        targets["start_s within 10"] = figures["start_s"] <= 10
        targets["heartbeats_per_s at least 3,000"] = figures["heartbeats_per_s"] >= 3000
        targets["idle connections take under 1 GB"] = figures["idle_mb"] < 1000
    text = f"{stage.as_text(figures)}\n\nAt a tenth of the size\n{stage.as_text(tenth)}"
    return Report(figures | {"tenth": tenth}, text, targets)
