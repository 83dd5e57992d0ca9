"""What the examples share: the `foldpost` tool, called from Python."""

import json
import subprocess
import time
from pathlib import Path
from typing import Any

import openmm


class Server:
    """A running work server, by its folder or its name."""

    def __init__(self, folder: str) -> None:
        self.folder = folder

    def project(self, *arguments: object) -> Any:
        """`foldpost project ARGUMENTS --json`."""
        command = ["foldpost", "project", *map(str, arguments), "--server", self.folder, "--json"]
        done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
        if done.returncode != 0:
            raise SystemExit(done.returncode)
        return json.loads(done.stdout)

    def wait_for(self, name: str) -> None:
        while not self.project("status", name)["complete"]:
            time.sleep(0.5)


def write_project(folder: Path, context: openmm.Context) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    state = context.getState(positions=True, parameters=True)
    parts = {"system": context.getSystem(), "integrator": context.getIntegrator(), "state": state}
    for name, part in parts.items():
        (folder / f"{name}.xml").write_text(openmm.XmlSerializer.serialize(part))
