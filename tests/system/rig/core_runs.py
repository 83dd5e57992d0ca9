"""The core by itself, given jobs as a client gives them."""

import json
import subprocess
from pathlib import Path

import openmm

from rig import wire
from rig.processes import BIN, ENVIRONMENT, run

PATIENCE_S = 300


class Imported:
    """A project's run, as `foldpost project add` would leave it."""

    def __init__(self, project):
        folder = project / "imported"
        folder.mkdir()
        job = {name: str(project / f"{name}.xml") for name in ("system", "integrator", "state")}
        job |= {"frame_atoms": "all", "folder": str(folder)}
        output = run("foldpost-core", "import", input=json.dumps(job), timeout=PATIENCE_S).stdout
        self.facts = json.loads(output)["result"]["facts"]
        self.inputs = {name: str(folder / name) for name in ("system", "integrator", "state")}

    def load(self, name):
        return openmm.XmlSerializer.deserialize(
            wire.unpack(Path(self.inputs[name]).read_bytes()).decode()
        )

    def state(self):
        return wire.State(Path(self.inputs["state"]).read_bytes())

    def replace_system(self, system):
        Path(self.inputs["system"]).write_bytes(
            wire.pack(openmm.XmlSerializer.serialize(system).encode())
        )

    def check(self, job, result):
        """A server's answer to the result that `job` has left."""
        names = [
            name
            for name in ("state", "frames", "globals", "series")
            if Path(job["folder"], name).exists()
        ]
        job = job | {"run": self.facts, "system": "0" * 64}
        job["result"] = {name: str(Path(job["folder"], name)) for name in names}
        job |= {key: result[key] for key in ("steps", "energies")}
        return json.loads(run("foldpost-core", "check", input=json.dumps(job), check=False).stdout)

    def job(self, folder, steps, device="cuda:0", **unit):
        usual = {"project": "0" * 32, "project_name": "test", "run": 0, "clone": 0, "gen": 0}
        usual |= {"first_step": 0, "frame_steps": 500, "precision": "mixed", "divisible": True}
        limits = {key: self.facts[key] for key in ("atoms", "moving_atoms", "max_velocity")}
        return {
            "unit": usual | {"steps": steps} | unit,
            "limits": limits | {"max_state_bytes": 1 << 30, "max_bytes": 1 << 30},
            "inputs": dict(self.inputs),
            "folder": str(folder),
            "device": device,
        }


class Core:
    """One process, in the full sandbox, with a stand-in driver: its folder, and its environment."""

    def __init__(self, name, job, driver, kernels, log_file):
        self.log_file = log_file
        writable = [str(kernels), str(log_file.parent)]
        sandbox = {"level": "full", "readable": [str(driver.folder)], "writable": writable}
        caches = dict.fromkeys(("OPENMM_CACHE_DIR", "XDG_CACHE_HOME", "TMPDIR"), str(kernels))
        with log_file.open("w") as log:
            self.process = subprocess.Popen(
                [BIN / "foldpost-core", name],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                env=ENVIRONMENT | driver.environment | caches,
            )
        self.tell(json.dumps(job | {"sandbox": sandbox}))

    @property
    def log(self):
        return self.log_file.read_text()

    def tell(self, line):
        print(line, file=self.process.stdin, flush=True)

    def read_until(self, condition):
        for line in self.process.stdout:
            if condition(message := json.loads(line)):
                return message
            assert message.keys() & {"progress", "stage"}, line
        raise AssertionError(f"the core ended with {self.process.wait()}: {self.log}")

    def answer(self):
        return self.read_until(lambda message: not message.keys() & {"progress", "stage"})

    def result(self):
        return self.read_until(lambda message: "result" in message)["result"]

    def stop_once_tuned(self):
        def is_tuned(message):
            return message["progress"]["steps"] > 0 and "is_tuning" not in message["progress"]

        self.read_until(is_tuned)
        self.tell("stop")
        return self.result()

    def close(self):
        self.process.kill()
        self.process.communicate()
