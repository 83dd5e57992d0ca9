"""Laying OpenMM's objects out as a project's folder."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import openmm
from openmm import app

from foldpost.serializing import require_unchanged_system, serialize
from foldpost.tool import FoldpostError, text_of


@dataclass
class Run:
    """One system and where it starts. `states` may be a list, with a State for each clone."""

    system: openmm.System
    integrator: openmm.Integrator
    states: openmm.State | Sequence[openmm.State]
    topology: app.Topology | None = None
    # These win over the system's and the state's.
    parameters: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, source: app.Simulation | openmm.Context, **parameters: Any) -> "Run":
        """From where a Simulation or a Context is now, with its parameters or else these."""
        if not isinstance(source, app.Simulation | openmm.Context):
            kind = type(source).__name__
            raise FoldpostError(f"give a Simulation, a Context, a Run or a folder, not a {kind}")
        is_simulation = isinstance(source, app.Simulation)
        context = source.context if is_simulation else source
        try:
            state = context.getState(positions=True, velocities=True)
            require_unchanged_system(context)
        except openmm.OpenMMException as cause:
            raise FoldpostError(f"OpenMM cannot give this simulation's state: {cause}") from cause
        return cls(
            context.getSystem(),
            context.getIntegrator(),
            state,
            source.topology if is_simulation else None,
            dict(context.getParameters()) | parameters,
        )


class FolderWriter:
    """Runs that share a system, an integrator or a topology share its file."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.written: dict[int, Path] = {}

    def write(self, runs: Sequence[Run]) -> None:
        for number, run in enumerate(runs):
            self.write_run(run, self.folder / f"RUN{number}")
        self.write_parameters([run.parameters for run in runs])

    def write_states(self, starts: Sequence[tuple[openmm.State, Mapping[str, Any]]]) -> None:
        """Each makes a run of a project's own system, with those parameters."""
        for number, (state, _) in enumerate(starts):
            write_state(state, self.folder / f"state{number}.xml")
        self.write_parameters([parameters for _, parameters in starts])

    def write_parameters(self, of_runs: Sequence[Mapping[str, Any]]) -> None:
        lines = []
        for number, parameters in enumerate(of_runs):
            lines.append(f"[run.{number}]\n")
            lines += [
                f"{json.dumps(name, ensure_ascii=False)} = {float(text_of(value))}\n"
                for name, value in parameters.items()
            ]
        (self.folder / "project.toml").write_text("".join(lines), encoding="utf-8")

    def write_run(self, run: Run, folder: Path) -> None:
        states = list(run.states) if isinstance(run.states, Sequence) else None
        if states == []:
            raise FoldpostError("a run needs a state, and its list of them is empty")
        for place, state in enumerate(states or [run.states]):
            write_state(state, folder / (f"CLONE{place}/state.xml" if states else "state.xml"))
        for name, model in (("system.xml", run.system), ("integrator.xml", run.integrator)):
            if self.is_new(model, folder / name):
                (folder / name).write_text(serialize(model), encoding="utf-8")
        if run.topology is not None and self.is_new(run.topology, folder / "topology.cif"):
            write_topology(run.topology, folder / "topology.cif")

    def is_new(self, part: object, path: Path) -> bool:
        first = self.written.setdefault(id(part), path)
        if first != path:
            path.symlink_to(first)
        return first == path


def write_state(state: openmm.State, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(openmm.XmlSerializer.serialize(state), encoding="utf-8")


def write_topology(topology: app.Topology, path: Path) -> None:
    """The tool reads only its names and bonds."""
    has_ids = all(chain.id.strip() for chain in topology.chains()) and all(
        residue.id.lstrip("-").isdigit() for residue in topology.residues()
    )
    with path.open("w", encoding="utf-8") as file:
        nowhere = [openmm.Vec3(0, 0, 0)] * topology.getNumAtoms()
        app.PDBxFile.writeFile(topology, nowhere, file, keepIds=has_ids)
