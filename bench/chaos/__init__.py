"""Real servers, databases and clients, killed and cut off while they work."""

import contextlib
import functools
import os
import random
import sys
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.chaos.reckoning import reckon
from bench.report import Options, Report
from rig.engines import Store
from rig.host import Host
from rig.network import Network
from rig.processes import DAY, wait_for
from rig.stand_ins import Line
from rig.systems import write_argon

CUT_SHARE = 0.08
# A handshake takes under 2 kB each way, and a small result's offer and upload about 8 kB.
CUT_AFTER_BYTES = (1500, 8000)
USUAL_DOWNTIME_S = 3
LONG_OUTAGE_EVERY = 10
PATIENCE_S = 600


@dataclass
class Size:
    clients: int
    results: int
    kills: int
    timeout_s: int


class FaultInjector:
    """Kills a server's process, its database or both, and starts them again later."""

    def __init__(self, network: Any, chance: random.Random, long_outage_s: float) -> None:
        self.network, self.chance, self.long_outage_s = network, chance, long_outage_s
        self.kills: Counter[str] = Counter()
        self.strikes = 0
        self.down_until: dict[Any, float] = {}

    def strike(self) -> None:
        serving = [each for each in self.network.processes() if each.process and each.is_serving()]
        if not serving:
            return
        server = self.chance.choice(serving)
        victims = self.chance.choice([["server"], ["server"], ["database"], ["database", "server"]])
        downtime_s = self.chance.uniform(0, USUAL_DOWNTIME_S)
        if self.strikes % LONG_OUTAGE_EVERY == 0:
            server = next((each for each in serving if each.role == "work"), server)
            victims, downtime_s = ["server"], self.long_outage_s
        if "database" in victims:
            server.crash_database()
        if "server" in victims:
            server.kill()
            self.down_until[server] = time.monotonic() + downtime_s
        self.kills.update(victims)
        self.strikes += 1

    def revive(self) -> None:
        for server, until in list(self.down_until.items()):
            if time.monotonic() >= until:
                server.launch(f"foldpost-{server.role}", server.folder)
                del self.down_until[server]

    def all_are_serving(self) -> bool:
        self.revive()
        return not self.down_until and all(each.is_serving() for each in self.network.processes())


@contextlib.contextmanager
def running_store(folder: Path) -> Iterator[Any]:
    store = Store(folder / "store")
    try:
        store.start()
        yield store
    finally:
        store.kill()


def start_client(client: Any, units: int | None = None) -> None:
    client.start(units)
    # Volunteers' machines are their own, so here they must not starve the servers.
    os.setpriority(os.PRIO_PROCESS, client.process.pid, 19)


def run_under_faults(network: Any, faults: FaultInjector, size: Size) -> None:
    """Kills are spread evenly over the results."""
    results = 0
    while results < size.results or faults.kills.total() < size.kills:

        def count_if_grown(known: int = results) -> int:
            faults.revive()
            time.sleep(0.1)
            count = sum(len(os.listdir(each.folder / "receipts")) for each in network.clients)
            return count if count > known else 0

        before, results = results, wait_for(count_if_grown, "more results", PATIENCE_S)
        if faults.kills.total() < min(size.kills, size.kills * results / size.results):
            faults.strike()
        if results // 500 > before // 500:
            print(f"{results} results, {faults.kills.total()} kills", file=sys.stderr)


def let_settle(network: Any) -> None:
    """Clients return what they hold, and then every server gets every record."""
    for client in network.clients:
        client.stop()
    for client in network.clients:
        start_client(client, units=0)
    for client in network.clients:
        client.wait(PATIENCE_S)

    def is_at_rest() -> bool:
        statuses = [server.status() for server in network.servers]
        verdicts = {server.count_records("verdict") for server in network.servers}
        receipts = {server.count_records("receipt") for server in network.servers}
        return len(verdicts) == len(receipts) == 1 and not any(
            status.get("held") or status.get("awaiting_verdict") for status in statuses
        )

    wait_for(is_at_rest, "the servers to come to rest", PATIENCE_S)


def pass_retention(network: Any) -> None:
    """The calendars jump, and whatever clean-up then removes must not have been needed."""
    for process in network.processes():
        process.clock.shift(8 * DAY)
    unneeded = "SELECT count(*) FROM results LEFT JOIN units USING (ticket)"
    unneeded += " WHERE gen IS NULL AND removed_at IS NULL"
    for origin in (server for server in network.servers if server.role == "work"):
        wait_for(lambda at=origin: at.sql(unneeded).stdout == "0\n", "clean-up", PATIENCE_S)


def run(options: Options) -> Report:
    size = Size(12, 150, 10, 10) if options.quick else Size(200, 5000, 100, 60)
    chance = random.Random(options.seed)
    began = time.monotonic()

    def cut_some() -> int | None:
        return chance.randint(*CUT_AFTER_BYTES) if chance.random() < CUT_SHARE else None

    with contextlib.ExitStack() as stack:
        (folder := options.folder / "network").mkdir()
        network = Network(folder)
        roles = {"alpha": "work", "beta": "work", "east": "collect", "west": "collect"}
        servers = [network.add(name, role, behind_proxy=True) for name, role in roles.items()]
        lines = [stack.enter_context(Line(server)) for server in servers]
        store = (
            stack.enter_context(running_store(options.folder)) if options.processes > 1 else None
        )
        stack.callback(network.close)
        for server in servers if store else []:
            server.use_store(store)
            server.use_database()
            for _ in range(options.processes - 1):
                server.twin()
        network.start(*network.processes())
        argon = write_argon(options.folder / "argon")
        for origin in servers[:2]:
            unit = {"steps": 20, "frame_steps": 10, "timeout": f"{size.timeout_s}s"}
            origin.add_project(argon, clones=size.clients, gens=1000, **unit)
            # A host that vanishes. Its unit goes out again at its timeout.
            wait_for(functools.partial(Host().ask, origin), "a ticket")
        for number in range(size.clients):
            (network.client(f"donor{number}", number % 7).folder / "receipts").mkdir()
        for line in lines:
            line.cut_each = cut_some
        for client in network.clients:
            start_client(client)

        faults = FaultInjector(network, chance, 1.2 * size.timeout_s)
        run_under_faults(network, faults, size)
        for line in lines:
            line.cut_each = None
        wait_for(faults.all_are_serving, "the servers to be back", PATIENCE_S)
        let_settle(network)
        lost_at_first = reckon(network, is_past_retention=False)["lost"]
        pass_retention(network)
        figures = reckon(network, is_past_retention=True)
        figures |= {
            "lost": max(lost_at_first, figures["lost"]),
            "kills": faults.kills.total(),
            "database_kills": faults.kills["database"],
            "links_cut": sum(line.broken for line in lines),
            "clients": size.clients,
            "processes": len(network.processes()),
            "seconds": round(time.monotonic() - began),
        }

    zeros = ("lost", "double_credited", "forks", "issued_twice", "refused", "audit_problems")
    targets = {f"{name} is 0": figures[name] == 0 for name in zeros} | {
        f"{size.results} results are acknowledged": figures["acknowledged"] >= size.results,
        "some units timed out": figures["timed_out"] > 0,
        "every server's stats are identical": figures["stats_identical"],
    }
    text = "\n".join(f"{name:<20}{value}" for name, value in figures.items())
    return Report(figures, text, targets)
