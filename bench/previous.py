"""The programs of the last release, as a baseline."""

import os
import subprocess
import sys
from pathlib import Path

from rig.processes import BUILD, ROOT

RELEASE = "ea50a1a"


def previous_core() -> Path:
    """From the folder that FOLDPOST_PREVIOUS names. Without that it is built, once."""
    if given := os.environ.get("FOLDPOST_PREVIOUS"):
        return Path(given, "foldpost-core")
    tree: Path = BUILD / f"release-{RELEASE}"
    core = tree / "build/bin/foldpost-core"
    if not core.exists():
        print(f"Building the core of {RELEASE} in {tree}, with its own toolchain.", file=sys.stderr)
        tree.mkdir(exist_ok=True)
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=tree, check=True)
        subprocess.run([tree / "dev", "build", "foldpost-core"], check=True)
    return core
