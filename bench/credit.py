"""What one device earns in an hour on unlike projects, each added with the default settings."""

import json
import math
import statistics
from pathlib import Path
from typing import Any

from openmm import app

from bench.report import Figures, Options, Report
from rig import wire, zoo
from rig.host import Host
from rig.network import Network
from rig.processes import BUILD
from rig.processes import run as run_program
from rig.systems import write_argon

UNITS_FOR_BONUS = 10
FLAT_CREDIT = 1000


def implicit_dhfr(folder: Path) -> Path:
    protein = app.PDBFile(str(zoo.EXAMPLES / "benchmarks/5dfr_minimized.pdb"))
    system = app.ForceField("amber99sb.xml", "amber99_obc.xml").createSystem(
        protein.topology, app.CutoffNonPeriodic, nonbondedCutoff=2, constraints=app.HBonds
    )
    written: Path = zoo.write(folder, system, zoo.langevin(), protein.positions, minimize=False)
    return written


def write_systems(folder: Path, quick: bool) -> dict[str, Path]:
    systems = {
        "water-pme-2k": zoo.water_box(folder / "a", 2100, app.PME, 0.9),
        "water-cutoff-2k": zoo.water_box(folder / "b", 2100, app.CutoffPeriodic, 1.0),
    }
    if quick:
        return systems
    return systems | {
        "dhfr-implicit": implicit_dhfr(folder / "c"),
        "villin-pme": BUILD / "examples/villin",
        "water-cutoff-30k": zoo.water_box(folder / "d", 30_000, app.CutoffPeriodic, 1.2),
        "water-pme-100k": zoo.water_box(folder / "e", 100_000, app.PME, 1.0),
    }


class Timer:
    """Has the real core run one unit, a few seconds at a time. Its first steps are not counted."""

    def __init__(self, host: Any, ticket: Any, folder: Path, turn_s: float) -> None:
        folder.mkdir()
        self.host, self.ticket, self.folder, self.done = host, ticket, folder, 0
        self.steps_in_turn = math.ceil(turn_s / max(self.run(10), 1e-3))
        self.step_s: list[float] = []

    def run(self, steps: int) -> float:
        self.done += steps
        job = self.host.job(self.ticket, self.folder, self.done)
        output = run_program("foldpost-core", "run", input=job, timeout=600).stdout
        report = json.loads(output.splitlines()[-1])["result"]
        return float(report["last_step_at"] - report["first_step_at"]) / 1000 / steps

    def take_turn(self) -> None:
        self.step_s.append(self.run(self.steps_in_turn))


def points_an_hour(ticket: Figures, base: int, step_s: float) -> float:
    """By the formula in docs/volunteers/guide.md, for a whole unit at that speed."""
    terms = ticket["credit"]
    seconds = terms["full_steps"] * step_s
    early = math.sqrt(terms["bonus_k"] * ticket["deadline"] / 1000 / seconds)
    bonus = max(1, min(early, terms["bonus_cap"])) if terms["good_standing"] else 1
    return float(base * bonus * 3600 / seconds)


def measure(server: Any, regular: Any, systems: dict[str, Path], options: Options) -> Figures:
    rounds, turn_s = (1, 0.2) if options.quick else (7, 4)
    units = {}
    for name, project in systems.items():
        added = server.staff("project", "add", project, "--name", name, "--clones", 2)
        own, first = regular.take(server), wire.fields(Host("newcomer").take(server))
        server.staff("project", "stop", name)
        timer = Timer(regular, own, options.folder / name, turn_s)
        regular.deliver(server, regular.release(own))
        units[name] = added["runs"][0], wire.fields(own), first, timer
    # In turns, since a shared machine's speed drifts by more than the spread that is looked for.
    for _ in range(rounds):
        for *_, timer in units.values():
            timer.take_turn()
    rows = {}
    for name, (facts, ticket, first, timer) in units.items():
        assert ticket["credit"]["good_standing"] and not first["credit"]["good_standing"]
        step_s = statistics.median(timer.step_s)
        rows[name] = {
            "atoms": facts["atoms"],
            "cost_atoms": facts["cost_atoms"],
            "step_ms": 1000 * step_s,
            "points_an_hour": points_an_hour(ticket, ticket["credit"]["base"], step_s),
            "without_bonus": points_an_hour(first, first["credit"]["base"], step_s),
            "with_flat_credit": points_an_hour(ticket, FLAT_CREDIT, step_s),
        }
    return rows


def run(options: Options) -> Report:
    systems = write_systems(options.folder, options.quick)
    with Network(options.folder) as network:
        server = network.add("origin", "work")
        server.start()
        server.add_project(write_argon(options.folder / "argon"), gens=UNITS_FOR_BONUS)
        regular = Host()
        for _ in range(UNITS_FOR_BONUS):
            regular.complete(server)
        rows = measure(server, regular, systems, options)

    def spread_of(key: str) -> float:
        values = [row[key] for row in rows.values()]
        return float(max(values) / min(values))

    keys = ("points_an_hour", "without_bonus", "with_flat_credit")
    figures: Figures = {
        "spread": spread_of(keys[0]),
        "spread_without_bonus": spread_of(keys[1]),
        "spread_with_flat_credit": spread_of(keys[2]),
        "systems": rows,
    }
    lines = [
        "Points an hour on one CPU thread, for units of 250,000 steps:",
        f"  {'system':18}{'atoms':>8}{'ms/step':>9}{'points':>9}{'no bonus':>10}{'flat 1,000':>12}",
        *(
            f"  {name:18}{row['atoms']:8,}{row['step_ms']:9.1f}"
            f"{row[keys[0]]:9,.0f}{row[keys[1]]:10,.0f}{row[keys[2]]:12,.0f}"
            for name, row in rows.items()
        ),
        f"  {'highest over lowest':35}"
        f"{spread_of(keys[0]):9.2f}{spread_of(keys[1]):10.2f}{spread_of(keys[2]):12.2f}",
    ]
    targets = {} if options.quick else {"spread <= 1.5": figures["spread"] <= 1.5}
    return Report(figures, "\n".join(lines), targets)
