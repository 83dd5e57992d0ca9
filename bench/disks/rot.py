"""Spoils stored files, one copy of each, and looks whether they heal."""

import contextlib
import random
from pathlib import Path
from typing import Any

from rig import wire
from rig.processes import wait_for

TIME_TO_HEAL_S = 120


def is_whole(file: Path) -> bool:
    return file.exists() and bool(wire.sha256(file.read_bytes()) == file.name)


class Rot:
    def __init__(self, network: Any, chance: random.Random) -> None:
        self.network, self.chance = network, chance
        self.spoilt = self.never_healed = 0
        self.waiting: list[Path] = []

    def choose(self) -> Path | None:
        """A file of which another server has a whole copy."""
        server = self.chance.choice(self.network.servers)
        owned = server.sql("SELECT DISTINCT encode(hash, 'hex') FROM file_owners ORDER BY 1")
        name = self.chance.choice(owned.stdout.split() or [""])
        copies = [each.blob(name) for each in self.network.servers if name]
        whole = [each for each in copies if is_whole(each)]
        file: Path = server.blob(name)
        is_fresh = all(each.name != name for each in self.waiting)
        return file if file in whole and len(whole) > 1 and is_fresh else None

    def spoil_one(self) -> None:
        file = wait_for(self.choose, "a file with two copies")
        data = bytearray(file.read_bytes())
        if not data or self.chance.random() < 0.5:
            file.unlink()
        else:
            data[self.chance.randrange(len(data))] ^= 1 << self.chance.randrange(8)
            file.write_bytes(data)
        self.waiting.append(file)
        self.spoilt += 1

    def wait_until_healed(self) -> None:
        with contextlib.suppress(AssertionError):
            wait_for(lambda: all(map(is_whole, self.waiting)), "files to heal", TIME_TO_HEAL_S)
        self.never_healed += sum(not is_whole(each) for each in self.waiting)
        self.waiting.clear()

    def count_unhealed(self) -> int:
        self.wait_until_healed()
        return self.never_healed
