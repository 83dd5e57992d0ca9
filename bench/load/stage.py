"""Servers under load from light clients, and what that costs them."""

import contextlib
import json
import os
import re
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import openmm

from bench.report import Figures, engine_of
from rig.processes import BUILD, find_children, wait_for
from rig.systems import STEP_PS, TEMPERATURE_K, write_project

# With its frame, a result of so many is 4 KiB.
ATOMS = 82
STEPS = 1000
PATIENCE_S = 1800
engine = engine_of("load-engine")


def add_server(network: Any, name: str, role: str) -> Any:
    server = network.add(name, role)
    # The tests' clock reads a file, and all the clients have one address.
    server.stand_ins = []
    server.configure(
        requests_per_second_per_address=100_000,
        max_connections_per_address=15_000,
        max_transfers=2000,
        max_newcomer_tickets=10_000_000,
        first_tickets=10_000_000,
    )
    return server


def add_gas(origin: Any, clones: int, name: str = "gas") -> None:
    system, integrator = openmm.System(), openmm.VerletIntegrator(STEP_PS)
    for _ in range(ATOMS):
        system.addParticle(39.948)
    context = openmm.Context(system, integrator, openmm.Platform.getPlatform("Reference"))
    context.setPositions([[0.4 * atom, 0, 0] for atom in range(ATOMS)])
    context.setVelocitiesToTemperature(TEMPERATURE_K, 1)
    folder = origin.network.folder / name
    write_project(folder, system, integrator, context.getState(positions=True, velocities=True))
    atoms = ",".join(map(str, range(9)))
    origin.add_project(
        folder, name, clones=clones, gens=1000, steps=STEPS, frame_steps=STEPS, frame_atoms=atoms
    )


def restart_after(origin: Any, script: Path, variable: str) -> None:
    """Runs an SQL script while the server is stopped."""
    origin.stop()
    with origin.postgres_alone("--log-min-messages=fatal", "--fsync=off", "--max-wal-size=4GB"):
        session = origin.psql("-vON_ERROR_STOP=1", f"-v{variable}", "-f", script)
        _, problem = session.communicate()
        if session.returncode != 0:
            raise SystemExit(problem)
    os.sync()
    origin.start()


def cpu_ms(process: int, with_children: bool) -> float:
    try:
        times = Path(f"/proc/{process}/stat").read_text().rsplit(")")[-1].split()[11:15]
    except OSError:
        return 0
    own = 1000 * sum(map(int, times if with_children else times[:2])) / os.sysconf("SC_CLK_TCK")
    children = find_children(process, "") if with_children else []
    return own + sum(cpu_ms(child, True) for child in children)


def costs(origin: Any, collector: Any = None) -> dict[str, float]:
    server, postgres = cpu_ms(origin.process.pid, False), cpu_ms(origin.postgres_id(), True)
    return {
        "server": server,
        "postgres": postgres,
        "check": cpu_ms(origin.process.pid, True) - server - postgres,
        "collector": cpu_ms(collector.process.pid, True) if collector else 0,
        "clients": 1000 * (os.times().children_user + os.times().children_system),
    }


def memory_mb(server: Any, kind: str) -> float:
    """`kind` is VmRSS for now, or VmHWM for the most so far."""
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.findall(rf"{kind}:\s+(\d+)", status)[0]) * 1024 / 1e6


class LogCount:
    """How often a server has logged some words from now on. Asking it would cost it something."""

    def __init__(self, server: Any, words: str) -> None:
        self.file, self.words = server.log_file, words.encode()
        self.read_to, self.count = self.file.stat().st_size, 0

    def wait_for(self, count: int) -> None:
        def is_reached() -> bool:
            with self.file.open("rb") as log:
                log.seek(self.read_to)
                lines, end, _ = log.read().rpartition(b"\n")
            self.read_to += len(lines + end)
            self.count += lines.count(self.words)
            return self.count >= count

        wait_for(is_reached, f"{count} times {self.words!r}", PATIENCE_S)


def crowd_of(command: str, origin: Any, clients: int, units: int) -> list[object]:
    counts = ["--clients", clients, "--units", units]
    return [command, origin.network.root, "--origin", origin.name, *counts]


def play(origin: Any, clients: int, cycles: int, *options: object) -> Figures:
    """Returns once the last result has its verdict."""
    verdicts = LogCount(origin, ": verdict on ")
    figures = engine(*crowd_of("cycles", origin, clients, cycles), *options)
    verdicts.wait_for(figures["receipts"])
    return figures


def wait_for_copies(origin: Any) -> None:
    """Until the origin knows of them all. Each look costs its PostgreSQL a little."""
    query = "SELECT count(*) FROM single_copies"
    wait_for(lambda: origin.sql(query).stdout.strip() == "0", "second copies", PATIENCE_S)


def at_top_rate(clients: int, cycles: int, origin: Any, collector: Any = None) -> Figures:
    """Until every result has its verdict and, if there is a collector, its second copy."""
    if collector:
        wait_for_copies(origin)
        copies = LogCount(collector, "took a second copy")
    before, began = costs(origin, collector), time.monotonic()
    played = play(origin, clients, cycles)
    if collector:
        copies.wait_for(cycles)
        wait_for_copies(origin)
    rate = cycles / (time.monotonic() - began)
    each = {part: (ms - before[part]) / cycles for part, ms in costs(origin, collector).items()}
    return {
        "cycles_per_s": rate,
        "cpu_ms_per_cycle": each["server"] + each["postgres"],
        **{f"{part}_ms_per_cycle": ms for part, ms in each.items()},
        "result_bytes": played["result_bytes"] / cycles,
        "retries": played["retries"],
    }


def waits_of(played: Figures) -> Figures:
    waits = statistics.quantiles(played["assign_ms"], n=100, method="inclusive")
    return {"assign_p50_ms": waits[49], "assign_p99_ms": waits[98]}


@contextlib.contextmanager
def in_two_acts(*arguments: object) -> Iterator[Figures]:
    """For an engine that waits halfway. Its figures are there once the block has ended."""
    command = [str(word) for word in (BUILD / "bench/load-engine", *arguments)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as crowd:
        if crowd.stdout is None or crowd.stdout.readline() != b"ready\n":
            raise SystemExit("load-engine failed")
        figures: Figures = {}
        yield figures
        output, _ = crowd.communicate(b"go\n")
    if crowd.returncode != 0:
        raise SystemExit("load-engine failed")
    figures |= json.loads(output)


def as_text(figures: Figures) -> str:
    return "\n".join(f"{name:<44}{value:>14,.2f}" for name, value in figures.items())
