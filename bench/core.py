"""A unit's speed under the client, over that of a bare OpenMM loop, and the gap between units."""

import json
import os
import re
import shutil
import statistics
import sys
import time
from pathlib import Path
from typing import Any

import openmm

from bench.report import SHORTEST_STRETCH_S, Figures, Options, Report, spread
from rig.core_runs import Imported
from rig.donors import cpu_kind
from rig.network import Network
from rig.processes import BUILD
from rig.processes import run as run_program

VILLIN = BUILD / "examples/villin"
STEP_NS = 2e-6
UNITS_A_ROUND = 2


def bare_ns_per_day(steps: int) -> float:
    system, integrator, state = (
        openmm.XmlSerializer.deserialize((VILLIN / f"{name}.xml").read_text())
        for name in ("system", "integrator", "state")
    )
    platform = openmm.Platform.getPlatform("CPU")
    context = openmm.Context(system, integrator, platform, {"Threads": "1"})
    context.setState(state)
    context.getState(energy=True)
    began = time.perf_counter()
    integrator.step(steps)
    return steps * STEP_NS * 86_400 / (time.perf_counter() - began)


def client_round(client: Any) -> tuple[float, list[float]]:
    """Gives ns/day from each unit's first step to its last checkpoint, and the gaps in seconds."""
    before = len(client.log)
    client.start(units=UNITS_A_ROUND)
    assert client.wait(600) == 0, client.log
    log = client.log[before:]
    speeds = [float(each) for each in re.findall(r"finished on cpu at (\S+) ns/day", log)]
    gaps = [float(each) for each in re.findall(r"after a gap of (\S+) s", log)]
    assert (len(speeds), len(gaps)) == (UNITS_A_ROUND, UNITS_A_ROUND - 1), log
    return statistics.harmonic_mean(speeds), gaps


def stretch_set_up_s(folder: Path) -> float:
    """What beginning a second stretch takes."""
    job = Imported(shutil.copytree(VILLIN, folder / "villin")).job(
        folder, 40, "cpu", stretch_steps=20
    )
    job["limits"]["kept_states"] = 1
    output = run_program(
        "foldpost-core", "run", input=json.dumps(job | {"kind": cpu_kind()}) + "\n"
    )
    milliseconds: int = json.loads(output.stdout.splitlines()[-1])["result"]["stretch_set_ups"]
    return milliseconds / 1000


def measure(folder: Path, rounds: int, steps: int, priority: str) -> Figures:
    # The PME plugin goes by this, not by the property.
    os.environ["OPENMM_CPU_THREADS"] = "1"
    bare, under_client, gaps = [], [], []
    with Network(folder) as network:
        # A volunteer's machine has no server, which would take its time from a unit of the lowest
        # priority first. The client's daemon shares the unit's processor.
        processors = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, processors[:1])
        server = network.add("origin", "work")
        server.start()
        os.sched_setaffinity(0, processors[-1:])
        server.add_project(
            VILLIN,
            clones=rounds * UNITS_A_ROUND,
            steps=steps,
            frame_steps=steps // 10,
            checkpoint_steps=steps // 2,
        )
        client = network.client()
        client.set(priority=priority, cpu_threads=1)
        after = bare_ns_per_day(steps)
        for number in range(rounds):
            # Bare on both sides of the client, so that a drift in the machine's speed cancels.
            speed, round_gaps = client_round(client)
            before, after = after, bare_ns_per_day(steps)
            bare.append(statistics.harmonic_mean([before, after]))
            under_client.append(speed)
            gaps += round_gaps
            print(f"Round {number + 1} of {rounds}: {speed / bare[-1]:.3f}", file=sys.stderr)
        server.wait_for_status(awaiting_verdict=0)
        steps_done = server.project()["steps_done"]
    ratios = [ours / theirs for ours, theirs in zip(under_client, bare, strict=True)]
    return {
        "ratio": statistics.median(ratios),
        "ratios": ratios,
        "gap_s": statistics.median(gaps),
        "gaps_s": gaps,
        "client_ns_per_day": under_client,
        "bare_ns_per_day": bare,
        "steps": steps,
        "steps_done": steps_done,
    }


def run(options: Options) -> Report:
    # The quick size runs beside other tests, which would starve it at the lowest priority.
    rounds, steps, priority = (1, 40, "normal") if options.quick else (11, 500, "lowest")
    figures = measure(options.folder, rounds, steps, priority)
    figures["stretch_set_up_s"] = stretch_set_up_s(options.folder)
    figures["stretch_cost"] = figures["stretch_set_up_s"] / SHORTEST_STRETCH_S
    text = (
        f"Villin on one CPU thread; units of {steps} steps, 10 frames and 2 checkpoints.\n"
        f"The median of {rounds} interleaved rounds, and the range:\n"
        f"  bare OpenMM loop   {spread(figures['bare_ns_per_day'], 3)} ns/day\n"
        f"  under the client   {spread(figures['client_ns_per_day'], 3)} ns/day\n"
        f"  ratio              {spread(figures['ratios'], 3)}\n"
        f"  gap between units  {spread(figures['gaps_s'], 2)} s\n"
        f"  a new stretch      {figures['stretch_set_up_s']:.2f} s"
    )
    targets = {"ratio >= 0.98": figures["ratio"] >= 0.98, "gap_s < 2": figures["gap_s"] < 2}
    targets["stretch_cost <= 0.01"] = figures["stretch_cost"] <= 0.01
    # The quick size is too short to time.
    return Report(figures, text, {} if options.quick else targets)
