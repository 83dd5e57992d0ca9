"""What a benchmark is given, and what it gives back."""

import json
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rig.processes import BUILD

type Figures = dict[str, Any]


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
    misses: list[str]


def missed(targets: dict[str, bool]) -> list[str]:
    return [target for target, met in targets.items() if not met]


def engine_of(program: str) -> Callable[..., Figures]:
    """Runs a benchmark's own program, which prints its figures."""

    def run(*arguments: object) -> Figures:
        command = [str(word) for word in (BUILD / "bench" / program, *arguments)]
        done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
        if done.returncode != 0:
            raise SystemExit(f"{program} failed")
        figures: Figures = json.loads(done.stdout)
        return figures

    return run
