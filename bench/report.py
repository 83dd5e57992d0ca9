"""What a benchmark is given, and what it gives back."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

type Figures = dict[str, Any]


@dataclass
class Options:
    folder: Path
    quick: bool
    seed: int
    plot: Path | None


@dataclass
class Report:
    figures: Figures
    text: str
    misses: list[str]


def missed(targets: dict[str, bool]) -> list[str]:
    return [target for target, met in targets.items() if not met]
