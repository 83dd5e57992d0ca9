"""Reading an export."""

import json
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

import mdtraj
import numpy
import openmm
import pandas
from numpy.typing import NDArray

from foldpost.tool import FoldpostError, Json, PathLike


class Results:
    """An export's folder. It needs no server."""

    def __init__(
        self, folder: PathLike, added: Sequence[Json] = (), retracted: Sequence[Json] = ()
    ) -> None:
        self.folder = Path(folder)
        # What the export that gave this has just written.
        self.added = list(added)
        # And what it has taken out, as an audit found it wrong.
        self.retracted = list(retracted)
        if not (self.folder / "foldpost-export.json").exists():
            raise FoldpostError(f"{folder} is not an export")

    def clones(self) -> list[tuple[int, int]]:
        """Each (run, clone) that has a unit back, in order."""
        return sorted(
            (int(path.parts[-3].removeprefix("RUN")), int(path.parts[-2].removeprefix("CLONE")))
            for path in self.folder.glob("RUN*/CLONE*/units.csv")
        )

    def path(self, run: int, clone: int, name: str) -> Path:
        path = self.folder / f"RUN{run}/CLONE{clone}" / name
        if not path.exists():
            raise FoldpostError(f"the export has no {path}")
        return path

    def run(self, run: int) -> Json:
        """Its parameters, temperature and parent."""
        facts: Json = json.loads((self.folder / f"RUN{run}/run.json").read_bytes())
        return facts

    def trajectory(self, run: int, clone: int, stride: int = 1) -> mdtraj.Trajectory:
        frames, topology = (
            self.path(run, clone, each) for each in ("trajectory.xtc", "topology.pdb")
        )
        if frames.stat().st_size == 0:
            return mdtraj.load(topology)[:0]
        return mdtraj.load(frames, top=topology, stride=stride)

    def trajectories(self, stride: int = 1) -> Iterator[tuple[int, int, mdtraj.Trajectory]]:
        """One at a time, with its run and clone."""
        for run, clone in self.clones():
            yield run, clone, self.trajectory(run, clone, stride)

    def state(self, run: int, clone: int) -> openmm.State:
        """The latest."""
        return openmm.XmlSerializer.deserialize(self.path(run, clone, "state.xml").read_text())

    def table(self, name: str) -> pandas.DataFrame:
        """All the rows of series, globals, reduced_potentials or units, with run and clone."""
        paths = {
            (run, clone): self.folder / f"RUN{run}/CLONE{clone}/{name}.csv"
            for run, clone in self.clones()
        }
        tables = {
            place: pandas.read_csv(
                path,
                float_precision="round_trip",
                # A donor may be called "NA", or "007".
                converters=dict.fromkeys(("donor", "device"), str) if name == "units" else None,
            )
            for place, path in paths.items()
            if path.exists()
        }
        if not tables:
            raise FoldpostError(f"{self.folder} has no {name}.csv")
        joined = pandas.concat(
            {place: rows for place, rows in tables.items() if len(rows)} or tables,
            names=["run", "clone"],
        )
        return joined.reset_index(["run", "clone"]).reset_index(drop=True)

    def reduced_potentials(
        self, after_ps: float = 0
    ) -> tuple[NDArray[numpy.float64], NDArray[numpy.int64]]:
        """`u_kn` and `N_k`, for pymbar, of the samples after each trajectory's first `after_ps`."""
        rows = self.table("reduced_potentials")
        rows = rows[rows["time_ps"] > after_ps]
        states = rows["run"].map({run: self.run(run).get("own_state") for run in set(rows["run"])})
        if states.isna().any():
            others = sorted(set(rows["run"][states.isna()]))
            warnings.warn(f"runs {others} sample other states, and are left out", stacklevel=2)
        states = states.dropna().astype(int).sort_values(kind="stable")
        u_kn = rows.loc[states.index].filter(regex=r"^run\d+_kt$").to_numpy(dtype=float).T
        return u_kn, numpy.bincount(states, minlength=len(u_kn))
