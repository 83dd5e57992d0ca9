"""Submitting projects, watching them and steering them."""

import contextlib
import os
import tempfile
import time
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import openmm
import pandas
from openmm import app
from tqdm.auto import tqdm

from foldpost.inputs import FolderWriter, Run
from foldpost.results import Results
from foldpost.tool import FoldpostError, Json, PathLike, call_tool

Start: TypeAlias = Run | app.Simulation | openmm.Context
Source: TypeAlias = PathLike | Start | Sequence[Start]
Windows = Iterable[Mapping[str, Any]]
# A run, a clone, and a gen or a frame.
Place = tuple[int, int, int]

LONGEST_PAUSE_S = 30


@contextlib.contextmanager
def folder_of(source: Source, windows: Windows | None, options: dict[str, Any]) -> Iterator[Path]:
    """If it writes the runs' parameters, it takes `set` out of `options`."""
    if isinstance(source, str | os.PathLike):
        if windows is not None:
            raise FoldpostError("a folder gives its windows in project.toml, as [run.N]")
        yield Path(source).absolute()
        return
    starts = source if isinstance(source, Sequence) else [source]
    with tempfile.TemporaryDirectory() as scratch:
        writer = FolderWriter(Path(scratch))
        shared = options.pop("set") if isinstance(options.get("set"), Mapping) else {}
        changes = [{**shared, **window} for window in ([{}] if windows is None else windows)]
        if starts and all(isinstance(each, openmm.State) for each in starts):
            writer.write_states([(state, change) for change in changes for state in starts])
        else:
            runs = [each if isinstance(each, Run) else Run.of(each) for each in starts]
            writer.write(
                [
                    replace(run, parameters={**run.parameters, **change})
                    for change in changes
                    for run in runs
                ]
            )
        yield Path(scratch)


@dataclass(frozen=True)
class Server:
    """A work server: its folder or, with a staff key, its name."""

    name: PathLike
    tool: PathLike = "foldpost"

    def call(self, command: str, /, *arguments: object, **options: object) -> Json:
        """`foldpost project COMMAND ...`."""
        server = os.fspath(self.name)
        return call_tool(self.tool, "project", command, *arguments, server=server, **options)

    def submit(
        self, name: str, source: Source, *, windows: Windows | None = None, **options: object
    ) -> "Project":
        """Takes the options of `project add`. Each window is a run with those parameters."""
        with folder_of(source, windows, options) as folder:
            self.call("add", folder, name=name, **options)
        return Project(self, name)

    def dry_run(self, source: Source, *, windows: Windows | None = None, **options: object) -> Json:
        """What a unit would be. Nothing is sent."""
        with folder_of(source, windows, options) as folder:
            return self.call("add", folder, dry_run=True, **{"name": "dry-run", **options})

    def project(self, name: str) -> "Project":
        self.call("status", name)
        return Project(self, name)

    def projects(self) -> list["Project"]:
        return [Project(self, each["name"]) for each in self.call("list")["projects"]]


@dataclass(frozen=True)
class Project:
    server: Server
    name: str

    def call(self, command: str, /, *arguments: object, **options: object) -> Json:
        return self.server.call(command, self.name, *arguments, **options)

    def status(self) -> Json:
        return self.call("status")

    def trajectories(self) -> pandas.DataFrame:
        """How far each has got."""
        return pandas.DataFrame(self.call("trajectories")["trajectories"])

    def wait(self, timeout_s: float | None = None) -> None:
        """Until it is complete. Interrupting this leaves the project running."""
        began = time.monotonic()
        with tqdm(desc=self.name, unit="step", unit_scale=True) as bar:
            while True:
                status = self.status()
                bar.total = status["steps_total"]
                bar.set_postfix_str(status.get("waiting", ""), refresh=False)
                bar.update(status["steps_done"] + status["steps_in_progress"] - bar.n)
                waited = time.monotonic() - began
                if status["complete"]:
                    break
                if status.get("needs_staff") and status["units_out"] == 0:
                    failure = status.get("last_failure")
                    raise FoldpostError(
                        f"{self.name} cannot finish, as {status['waiting']}"
                        + (f". The latest failure was {failure}" if failure else "")
                    )
                if timeout_s is not None and waited > timeout_s:
                    raise TimeoutError(f"{self.name} is not complete after {timeout_s} s")
                time.sleep(min(0.2 + waited / 20, LONGEST_PAUSE_S))
        if count := status["trajectories_set_aside"]:
            warnings.warn(
                f"{count} of {self.name}'s trajectories kept failing, and were set aside",
                stacklevel=2,
            )

    def export(self, folder: PathLike, **options: object) -> Results:
        """Adds what is new to `folder`."""
        path = Path(folder).absolute()
        summary = self.call("export", path, **options)
        return Results(path, summary["added"], summary["retracted"])

    def add_runs(
        self,
        source: Source | Sequence[openmm.State],
        *,
        windows: Windows | None = None,
        **options: object,
    ) -> None:
        """As `submit` does. A list of States alone gives a run for each."""
        with folder_of(source, windows, options) as folder:
            self.call("add-runs", folder, **options)

    def branch(
        self, *, ends: Iterable[Place] = (), frames: Iterable[Place] = (), **options: object
    ) -> None:
        """A new run from the end of each (run, clone, gen), or from each (run, clone, frame)."""
        places = {"from": list(map(tuple, ends)), "from_frame": list(map(tuple, frames))}
        self.call("add-runs", **{key: each for key, each in places.items() if each}, **options)

    def set(self, **options: object) -> None:
        self.call("set", **options)

    def extend(self, gens: int, run: int | None = None) -> None:
        self.call("extend", gens=gens, run=run)

    def pause(self) -> None:
        self.call("pause")

    def resume(self) -> None:
        self.call("resume")

    def stop(self, trajectory: tuple[int, int] | None = None) -> None:
        self.call("stop", *([trajectory] if trajectory else []))

    def restart(self, trajectory: tuple[int, int], new_velocities: bool = False) -> None:
        self.call("restart", trajectory, new_velocities=new_velocities)

    def archive(self, folder: PathLike, **options: object) -> None:
        self.call("archive", Path(folder).absolute(), **options)

    def remove(self, discard: bool = False) -> None:
        """Refused while any result has not been exported, unless `discard` is set."""
        self.call("remove", yes=True, discard=discard)
