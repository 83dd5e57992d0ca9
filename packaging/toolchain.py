"""The toolchain's files as their makers packed them, and whose they are.

Installing a package writes the environment's path into its binaries, so a copy of those would go on
reading this machine's files. The package manager's cache has the originals.
"""

import json
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, order=True)
class Package:
    name: str
    version: str
    license: str
    unpacked: Path

    def home_page(self) -> str:
        return str(json.loads((self.unpacked / "info/about.json").read_text()).get("home", ""))


class Toolchain:
    """One environment."""

    def __init__(self, prefix: Path) -> None:
        self.prefix = prefix.resolve()
        self.packages: dict[str, Package] = {}
        self._owners: dict[Path, Package] = {}
        for file in (self.prefix / "conda-meta").glob("*.json"):
            facts = json.loads(file.read_text())
            unpacked = Path(facts["link"]["source"])
            package = Package(facts["name"], facts["version"], facts.get("license", ""), unpacked)
            self.packages[package.name] = package
            self._owners |= dict.fromkeys(map(Path, facts["files"]), package)

    def cuda_part(self, name: str) -> "Toolchain":
        """The environment that ./dev makes of cuda/NAME.yml."""
        return Toolchain(Path(f"{self.prefix}-cuda-{name}"))

    def matches(self, pattern: str) -> list[Path]:
        found = sorted(file for file in self.prefix.glob(pattern) if file.is_file())
        if not found:
            raise SystemExit(f"The toolchain has no {pattern}.")
        return [file.relative_to(self.prefix) for file in found]

    def original(self, file: Path) -> tuple[Path, Package]:
        real = (self.prefix / file).resolve().relative_to(self.prefix)
        package = self._owners[real]
        if not (package.unpacked / real).exists():
            raise SystemExit(
                f"The package cache has lost {package.name}: delete build/env, and run this again."
            )
        return package.unpacked / real, package
