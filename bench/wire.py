"""Bytes on the wire for a later gen of solvated DHFR, beside Folding@home's way of sending it."""

import base64
import bz2
import itertools
import json
import sys
from pathlib import Path
from typing import Any

import numpy
import openmm
from openmm import app, unit

from bench.forgers import STRETCHES, engine
from bench.report import Figures, Options, Report
from rig import wire
from rig.network import Network
from rig.processes import wait_for
from rig.stand_ins import Line

STRUCTURE = Path(sys.prefix) / "share/openmm/examples/benchmarks/5dfr_solv-cube_equil.pdb"
FRAMES = 10
PATIENCE_S = 600


def write_dhfr(folder: Path) -> Path:
    """As OpenMM's own benchmark sets it up for PME."""
    pdb = app.PDBFile(str(STRUCTURE))
    system = app.ForceField("amber99sb.xml", "tip3p.xml").createSystem(
        pdb.topology, app.PME, 0.9 * unit.nanometer, constraints=app.HBonds
    )
    integrator = openmm.LangevinMiddleIntegrator(300, 1, 0.002)
    context = openmm.Context(system, integrator, openmm.Platform.getPlatform("CPU"))
    context.setPositions(pdb.positions)
    context.applyConstraints(1e-6)
    state = context.getState(positions=True, parameters=True)
    folder.mkdir()
    for name, part in {"system": system, "integrator": integrator, "state": state}.items():
        (folder / f"{name}.xml").write_text(openmm.XmlSerializer.serialize(part))
    return folder


def packed(*files: Path) -> int:
    return sum(len(base64.b64encode(bz2.compress(file.read_bytes()))) for file in files)


def is_lossless(xml: Path, sent: bytes) -> bool:
    """Whether the state that crossed the wire holds every bit of the one that is compared."""
    theirs, ours = openmm.XmlSerializer.deserialize(xml.read_text()), wire.State(sent)
    pairs = ((theirs.getPositions, ours.positions), (theirs.getVelocities, ours.velocities))
    return all(numpy.array_equal(read(asNumpy=True)._value, own) for read, own in pairs)


def compare(server: Any, line: Any, project: Path, frame_atoms: str) -> Figures:
    """Gen 0 goes to one host, and the rest to another, which then has less to fetch each time."""
    name, network = frame_atoms, server.network
    server.add_project(project, name, gens=5, steps=FRAMES, frame_steps=1, frame_atoms=frame_atoms)
    first, second = network.client(), network.client()
    hosts = [(first, ""), (second, "new_host"), (first, "has_system"), (first, "has_state")]
    start, frames, figures = project / "state.xml", 0, {}
    for gen, (client, case) in enumerate(hosts):
        before = sum(line.carried.values())
        client.start(units=1)
        assert client.wait(PATIENCE_S) == 0, client.log
        ours = sum(line.carried.values()) - before
        wait_for(lambda gen=gen: server.project(name)["units_used"] > gen, "its verdict")
        clone = server.export(name) / "RUN0/CLONE0"
        xtc = network.folder / "unit.xtc"
        xtc.write_bytes((clone / "trajectory.xtc").read_bytes()[frames:])
        frames += xtc.stat().st_size
        end = (clone / "state.xml").replace(network.folder / f"state-{gen}.xml")
        theirs = packed(project / "system.xml", project / "integrator.xml", start, end, xtc)
        sent = next(
            each for each in server.records("manifest")[-1]["files"] if each["name"] == "state"
        )
        lossless = is_lossless(end, server.blob(sent["sha256"]).read_bytes())
        if case:
            figures[case] = {
                "bytes": ours,
                "baseline": theirs,
                "ratio": ours / theirs,
                "lossless": lossless,
            }
        start = end
    return figures


def bytes_when_audited(server: Any, line: Any, project: Path) -> int:
    """Of a later gen whose host sends the start of a stretch. The two clients are still new, so
    every unit is audited, but the lot may fall on a first stretch."""
    options = {"steps": FRAMES, "frame_steps": 1, "stretch_steps": 1, "frame_atoms": "solute"}
    server.staff("project", "pause", "solute")
    server.add_project(project, "stretched", gens=100, **options)
    for gen, client in enumerate(itertools.cycle(server.network.clients)):
        before, logged = sum(line.carried.values()), len(client.log)
        client.start(units=1)
        assert client.wait(PATIENCE_S) == 0, client.log
        if gen > 0 and "sent the start of a stretch" in client.log[logged:]:
            break
        wait_for(lambda gen=gen: server.project("stretched")["units_used"] > gen, "its verdict")
    carried: int = sum(line.carried.values()) - before
    return carried


def run(options: Options) -> Report:
    project = write_dhfr(options.folder / "dhfr")
    cases: Figures = {}
    for frame_atoms in ["solute"] if options.quick else ["solute", "all"]:
        (options.folder / frame_atoms).mkdir()
        network = Network(options.folder / frame_atoms)
        server = network.add("origin", "work", behind_proxy=True)
        with Line(server) as line, network:
            server.start()
            cases[frame_atoms] = compare(server, line, project, frame_atoms)
            if frame_atoms == "solute":
                audited = bytes_when_audited(server, line, project)
    # A later gen of a trajectory that another host ran last, saving the frames of the protein.
    headline = cases["solute"]["has_system"]
    lossless = all(each["lossless"] for group in cases.values() for each in group.values())
    scenario = {"hosts": 200 if options.quick else 2000, "days": 120, "stretches": STRETCHES}
    states_sent = engine(json.dumps(scenario))["states_sent"]
    extra = states_sent * (audited / headline["bytes"] - 1)
    figures = headline | {"lossless": lossless, "cases": cases}
    figures |= {"audited_bytes": audited, "states_sent": states_sent, "stretch_bytes_share": extra}
    lines = [f"DHFR in water, a later gen with {FRAMES} frames; bytes down plus up:"]
    lines.append(f"  {'frames':8}{'host':12}{'Foldpost':>11}{'baseline':>11}  ratio")
    lines += [
        f"  {atoms:8}{case:12}{each['bytes']:11,}{each['baseline']:11,}  {each['ratio']:.3f}"
        for atoms, group in cases.items()
        for case, each in group.items()
    ]
    lines.append(f"A unit takes {audited:,} with a stretch's state: {extra:.1%} more on average.")
    targets = {
        "ratio <= 0.6": figures["ratio"] <= 0.6,
        "no loss": lossless,
        "stretch_bytes_share <= 0.1": extra <= 0.1,
    }
    return Report(
        figures, "\n".join([*lines, "The target is for solute frames and has_system."]), targets
    )
