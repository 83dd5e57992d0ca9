"""A member of staff, who has a key and no server's folder."""

import json

from rig import wire
from rig.processes import ENVIRONMENT, run


class Person:
    def __init__(self, network, name):
        self.name, self.folder = name, network.folder / f"staff-{name}"
        self.card = self.folder / "card.json"
        self.folder.mkdir(exist_ok=True)
        if not self.card.exists():
            self.run("staff", "init", network.link(), "--name", name)

    @property
    def key(self):
        return wire.Key.load(self.folder / "staff.key")

    def run(self, *arguments, **options):
        environment = ENVIRONMENT | {"FOLDPOST_STAFF": str(self.folder)}
        return run("foldpost", *arguments, env=environment, cwd=self.folder, **options)

    def ask(self, server, *arguments):
        return json.loads(self.run(*arguments, "--server", server.name, "--json").stdout)

    def complaint(self, server, *arguments):
        done = self.run(*arguments, "--server", server.name, check=False)
        assert done.returncode == 1, done
        return done.stderr
