"""Real servers and clients at work, with no backup, while disks are lost and files rot."""

import os
import random
import sys
import time
from dataclasses import dataclass
from typing import Any

from bench.chaos import PATIENCE_S, let_settle, start_client
from bench.disks.reckoning import reckon, steering_of
from bench.disks.rot import Rot
from bench.report import Options, Report
from rig.network import Network
from rig.processes import wait_for
from rig.systems import write_argon

SETTINGS = {"scrub_days": 0}
UNIT = {"steps": 1000, "frame_steps": 100, "gens": 1000}
FILES_SPOILT_EACH_ROUND = 4


@dataclass
class Size:
    clients: int
    results: int
    losses: int


def count_receipts(network: Any) -> int:
    return sum(len(os.listdir(each.folder / "receipts")) for each in network.clients)


def wait_for_second_copies(network: Any) -> None:
    """Of all that had been accepted by now. The next loss would otherwise be a second at once."""
    now = time.time() * 1000
    records = max(server.status()["records"] for server in network.servers)

    def is_whole(server: Any) -> bool:
        status = server.status()
        is_copied = status["one_copy"].get("since", now) >= now
        has_planned = server.role == "work" or (
            int(server.sql("SELECT position FROM copy_progress").stdout) >= 0.9 * records
        )
        lacking: int = status["recovering"] + status["missing_files"]
        return bool(is_copied) and has_planned and lacking == 0

    for server in network.servers:
        wait_for(lambda at=server: is_whole(at), f"{server.name} to be whole", PATIENCE_S)


def steer(origin: Any, number: int, argon: Any, chance: random.Random) -> None:
    """Just before a loss, so that the newest changes are the ones at stake."""
    name = f"added{number}"
    origin.set_budget(name, shares=chance.randint(1, 9))
    origin.add_project(argon, name, budget=name, clones=2, **UNIT | {"gens": 2})
    origin.staff("project", "extend", name, "--gens", 1)
    origin.staff("project", "stop", "argon", f"0/{number}")


def run_under_losses(network: Any, size: Size, argon: Any, chance: random.Random) -> dict[str, Any]:
    rot = Rot(network, chance)
    origins = [server for server in network.servers if server.role == "work"]
    # Each server in turn, in random orders, so that no kind is spared by chance.
    victims = [
        server
        for _ in range(size.losses)
        for server in chance.sample(network.servers, len(network.servers))
    ]
    steering_lost, rebuild_seconds = 0, []
    for number, victim in enumerate(victims[: size.losses]):
        for _ in range(FILES_SPOILT_EACH_ROUND):
            rot.spoil_one()
        due = size.results * (number + 1) // size.losses
        wait_for(lambda due=due: count_receipts(network) >= due, "more results", PATIENCE_S)
        rot.wait_until_healed()
        steer(victim if victim in origins else chance.choice(origins), number, argon, chance)
        before = steering_of(victim)

        victim.lose_disk()
        began = time.monotonic()
        victim.rebuild(chance.choice([each for each in network.servers if each is not victim]))
        rebuild_seconds.append(time.monotonic() - began)
        victim.start()
        wait_for_second_copies(network)
        after = steering_of(victim)
        steering_lost += sum(after.get(part) != value for part, value in before.items())
        print(f"{count_receipts(network)} results; lost {victim.name}", file=sys.stderr)
    return {
        "disks_lost": size.losses,
        "of_work_servers": sum(each in origins for each in victims[: size.losses]),
        "projects_lost": steering_lost,
        "files_spoilt": rot.spoilt,
        "unhealed": rot.count_unhealed(),
        "longest_rebuild_s": round(max(rebuild_seconds), 1),
    }


def run(options: Options) -> Report:
    size = Size(4, 40, 2) if options.quick else Size(12, 2000, 20)
    roles = {"alpha": "work", "east": "collect"}
    if not options.quick:
        roles |= {"beta": "work", "west": "collect"}
    began = time.monotonic()
    (folder := options.folder / "network").mkdir()
    with Network(folder) as network:
        for name, role in roles.items():
            network.add(name, role).configure(**SETTINGS)
        network.start(*network.servers)
        argon = write_argon(options.folder / "argon")
        for origin in (server for server in network.servers if server.role == "work"):
            origin.add_project(argon, clones=size.clients + size.losses, **UNIT)
        for number in range(size.clients):
            client = network.client(f"donor{number}", number % 7)
            (client.folder / "receipts").mkdir()
            start_client(client)

        figures = run_under_losses(network, size, argon, random.Random(options.seed))
        let_settle(network)
        wait_for_second_copies(network)
        figures = reckon(network) | figures | {"seconds": round(time.monotonic() - began)}

    zeros = (
        *("results_lost", "credit_lost", "projects_lost", "units_rerun", "double_credited"),
        *("unhealed", "refused", "audit_problems"),
    )
    targets = {f"{name} is 0": figures[name] == 0 for name in zeros}
    targets[f"{size.results} results are acknowledged"] = figures["acknowledged"] >= size.results
    text = "\n".join(f"{name:<20}{value}" for name, value in figures.items())
    return Report(figures, text, targets)
