"""Whole cycles, from the request for a ticket to the verdict, and what each costs the server."""

import contextlib
import os
import re
import statistics
import subprocess
import time
from pathlib import Path
from typing import Any

import openmm

from bench.report import Figures, Options, Report, engine_of, missed
from rig import wire
from rig.network import Network
from rig.processes import BUILD, find_children, wait_for
from rig.systems import STEP_PS, TEMPERATURE_K, write_project

# With its frame, a result of so many is 4 KiB.
ATOMS = 82
engine = engine_of("cycle-engine")


def write_gas(folder: Path) -> Path:
    system, integrator = openmm.System(), openmm.VerletIntegrator(STEP_PS)
    for _ in range(ATOMS):
        system.addParticle(39.948)
    context = openmm.Context(system, integrator, openmm.Platform.getPlatform("Reference"))
    context.setPositions([[0.4 * atom, 0, 0] for atom in range(ATOMS)])
    context.setVelocitiesToTemperature(TEMPERATURE_K, 1)
    write_project(folder, system, integrator, context.getState(positions=True, velocities=True))
    return folder


def cpu_ms(process: int, with_children: bool) -> float:
    try:
        times = Path(f"/proc/{process}/stat").read_text().rsplit(")")[-1].split()[11:15]
    except OSError:
        return 0
    own = 1000 * sum(map(int, times if with_children else times[:2])) / os.sysconf("SC_CLK_TCK")
    children = find_children(process, "") if with_children else []
    return own + sum(cpu_ms(child, True) for child in children)


def costs(origin: Any, collector: Any) -> dict[str, float]:
    server, postgres = cpu_ms(origin.process.pid, False), cpu_ms(origin.postgres_id(), True)
    return {
        "server": server,
        "postgres": postgres,
        "check": cpu_ms(origin.process.pid, True) - server - postgres,
        "collector": cpu_ms(collector.process.pid, True),
        "clients": 1000 * (os.times().children_user + os.times().children_system),
    }


def play(origin: Any, clients: int, cycles: int, *options: object) -> Figures:
    """Returns once the last result has its verdict."""

    def is_done() -> bool:
        time.sleep(0.1)  # Asking costs the server too.
        status = wire.call_json(origin.port, origin.key, "GET", "/v1/staff/status")
        return bool(status["awaiting_verdict"] == 0)

    figures = engine(
        origin.network.root,
        "--origin",
        origin.name,
        "--clients",
        clients,
        "--cycles",
        cycles,
        *options,
    )
    wait_for(is_done, "the last verdict", 600)
    return figures


def pgbench_tps(server: Any, seconds: int) -> float:
    with server.postgres_alone("--log-min-messages=fatal") as connection:
        pgbench = [str(BUILD / "libexec/postgresql/pgbench"), connection]
        subprocess.run([*pgbench, "-i", "-s4"], capture_output=True, check=True)
        command = [*pgbench, "-N", "-c16", "-j2", f"-T{seconds}"]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return float(re.findall(r"tps = ([\d.]+)", output)[0])


def measure(network: Any, quick: bool) -> Figures:
    clients, cycles = (20, 200) if quick else (500, 6000)
    origin, collector = network.add("origin", "work"), network.add("collector", "collect")
    # The tests' clock reads a file, and all the clients have one address.
    origin.stand_ins = collector.stand_ins = []
    origin.configure(requests_per_second_per_address=100_000, max_transfers=4 * clients)
    network.start(origin, collector)
    atoms = ",".join(map(str, range(9)))
    gas = write_gas(network.folder / "gas")
    origin.add_project(
        gas, "gas", clones=4 * clients, gens=1000, steps=1000, frame_steps=1000, frame_atoms=atoms
    )
    warm_up = play(origin, clients, 2 * clients)

    before, began = costs(origin, collector), time.monotonic()
    top = play(origin, clients, cycles)
    rate = cycles / (time.monotonic() - began)
    each = {part: (ms - before[part]) / cycles for part, ms in costs(origin, collector).items()}
    half = play(origin, clients, cycles // 3, "--rate", rate / 2)
    waits = statistics.quantiles(half["assign_ms"], n=100)

    figures = {
        "cycles_per_s": rate,
        "cpu_ms_per_cycle": each["server"] + each["postgres"],
        **{f"{part}_ms_per_cycle": ms for part, ms in each.items()},
        "assign_p50_ms": waits[49],
        "assign_p99_ms": waits[98],
        "result_bytes": top["result_bytes"] / cycles,
        "retries": top["retries"] + half["retries"],
        "receipts": sum(part["receipts"] for part in (warm_up, top, half)),
        "used": origin.project("gas")["units_used"],
        "audit_problems": origin.audit()["problem_count"],
    }
    wait_for(lambda: collector.count_records("verdict") == figures["receipts"], "the collector")
    collector.stop()
    origin.stop()
    return figures | {"pgbench_tps": pgbench_tps(collector, 1 if quick else 10)}


def run(options: Options) -> Report:
    with contextlib.closing(Network(options.folder)) as network:
        figures = measure(network, options.quick)
    targets = {
        "every result is used": figures["used"] == figures["receipts"],
        "the audit is clean": figures["audit_problems"] == 0,
    }
    if not options.quick:
        targets["cpu_ms_per_cycle at most 2.0"] = figures["cpu_ms_per_cycle"] <= 2
        targets["assign_p99_ms under 50"] = figures["assign_p99_ms"] < 50
    text = "\n".join(f"{name:<24}{value:>12,.2f}" for name, value in figures.items())
    return Report(figures, text, missed(targets))
