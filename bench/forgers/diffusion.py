"""Donors whose devices do not repeat, so that only the physics can show a forger."""

from pathlib import Path
from typing import Any

import openmm
from openmm import app

from bench.report import Figures, Options
from bench.validation import running
from rig import zoo
from rig.donors import Donor
from rig.network import Network
from rig.processes import BUILD
from rig.systems import load_xml, write_project

UNITS_TO_FLAG = 5
WATER_ATOMS = 1800
WARMING_STEPS = 1500


def load(project: Path) -> list[Any]:
    names = ("system", "integrator", "state")
    return [load_xml(project / f"{name}.xml") for name in names]


def warmed(project: Path, folder: Path) -> Path:
    """A minimized start is so cold that its water is a glass, which is not judged."""
    system, integrator, state = load(project)
    bath = openmm.LangevinMiddleIntegrator(zoo.KELVIN, 20, 0.002)
    context = openmm.Context(system, bath, openmm.Platform.getPlatform("CPU"))
    context.setState(state)
    bath.step(WARMING_STEPS)
    state = context.getState(positions=True, velocities=True, parameters=True)
    written: Path = write_project(folder, system, integrator, state)
    return written


def vapour(folder: Path) -> Path:
    """The same water, in a box that is four times as wide."""
    written = water(folder)
    system, integrator, state = load(written)
    system.setDefaultPeriodicBoxVectors(*(4 * each for each in state.getPeriodicBoxVectors()))
    positions = state.getPositions(asNumpy=True)._value.reshape(-1, 3, 3)
    zoo.write(folder, system, integrator, (positions + 3 * positions[:, :1]).reshape(-1, 3), 0)
    return written


def water(folder: Path, **options: Any) -> Path:
    written: Path = zoo.water_box(folder, WATER_ATOMS, app.CutoffPeriodic, 0.7, **options)
    return written


def write_waters(folder: Path) -> dict[str, Path]:
    """The zoo's own have too little water to be judged by."""
    liquids: dict[str, Figures] = {
        "liquid": {},
        "liquid-barostat": {"forces": [openmm.MonteCarloBarostat(1, zoo.KELVIN, 10)]},
        "liquid-nve": {"integrator": openmm.VerletIntegrator(0.002)},
    }
    return {
        **{
            name: warmed(water(folder / name, **its), folder / name)
            for name, its in liquids.items()
        },
        "ice": water(folder / "ice", integrator=openmm.LangevinMiddleIntegrator(100, 5, 0.002)),
        "vapour": vapour(folder / "vapour"),
    }


def run_honestly(server: Any, count: int, steps: int) -> list[Figures]:
    """Three donors take turns, and every fourth unit is handed back halfway."""
    donors, verdicts = [Donor(repeats=False) for _ in range(3)], []
    for number in range(count):
        donor = donors[number % len(donors)]
        result = donor.run_unit(donor.take(server), steps=steps // 2 if number % 4 == 3 else None)
        verdicts.append(donor.complete(server, result))

    return verdicts


def measure(options: Options) -> Figures:
    folder = options.folder / "diffusion"
    folder.mkdir()
    source = water(folder / "source") if options.quick else BUILD / "examples/villin"
    target, steps, systems = warmed(source, folder / "target"), 1500, {}
    if not options.quick:
        systems = {kind: (write(folder / kind), 200, 7) for kind, write in zoo.KINDS.items()}
        systems |= {kind: (path, 1200, 16) for kind, path in write_waters(folder).items()}
    with Network(folder) as network:
        server = network.add("origin", "work")
        server.start()
        honest = []
        for kind, (project, length, count) in systems.items():
            with running(server, project, kind, gens=100, steps=length):
                honest += run_honestly(server, count, length)
        server.add_project(target, "target", gens=100, steps=steps, frame_steps=steps // 2)
        honest += run_honestly(server, 3 if options.quick else 7, steps)
        forger, flagged_at = Donor("mallory", repeats=False), None
        for number in range(1, UNITS_TO_FLAG + 1):
            forged = forger.run_in_pieces(forger.take(server), lambda _: 0.5)
            if forger.complete(server, forged).get("verified") == "suspect":
                flagged_at = number
                break
    return {
        "flagged_at": flagged_at,
        "false_alarms": sum(
            each["outcome"] != "used" or each.get("verified") == "suspect" for each in honest
        ),
        "honest_units": len(honest),
        "judged_by_diffusion": sum(each.get("verified") == "diffusion" for each in honest),
    }
