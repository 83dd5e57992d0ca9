"""What a benchmark is given, and what it gives back."""

import json
import statistics
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rig.processes import BUILD

type Figures = dict[str, Any]
# By default, as work_server/auditing/rules.cpp has it.
SHORTEST_STRETCH_S = 600


@dataclass
class Options:
    folder: Path
    quick: bool
    seed: int
    plot: Path | None
    trace: Path | None = None
    processes: int = 1


@dataclass
class Report:
    figures: Figures
    text: str
    # Each in words, and whether it was met.
    targets: dict[str, bool]


def spread(values: list[float], digits: int = 3) -> str:
    middle, low, high = statistics.median(values), min(values), max(values)
    return f"{middle:.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"


def engine_of(
    program: str, folder: Path = BUILD / "bench", env: dict[str, str] | None = None
) -> Callable[..., Figures]:
    """Runs a benchmark's own program, which prints its figures."""

    def run(*arguments: object) -> Figures:
        command = [str(word) for word in (folder / program, *arguments)]
        done = subprocess.run(command, stdout=subprocess.PIPE, env=env, check=False)
        if done.returncode != 0:
            raise SystemExit(f"{program} failed")
        figures: Figures = json.loads(done.stdout)
        return figures

    return run
