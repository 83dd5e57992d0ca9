"""Years of steady load on real servers, whose clock is driven on by a day at a time."""

import contextlib
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.load.stage import PATIENCE_S, LogCount, add_gas, add_server, as_text, crowd_of, play
from bench.report import Figures, Options, Report
from rig.history import count_pruned, number, pruning_held_up, totals_of
from rig.network import Network
from rig.processes import BUILD, DAY, wait_for

UNITS_A_DAY = 5
WEEK_MS = 7 * DAY
# Foldpost's tables, with their indexes. PostgreSQL's own 8 MB would flatter the ratio.
TABLE_BYTES = "SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables"
SEGMENT_BYTES = """SELECT sum((convert_from(payload, 'UTF8')::json #>> '{segment,size}')::bigint)
    FROM seals JOIN seal_entries USING (position)"""


@dataclass
class Size:
    donors: int
    days_in_year: int
    history_days: int
    days_between_kills: int


@contextlib.contextmanager
def donors_of(origin: Any, donors: int) -> Iterator[Callable[[], None]]:
    """Gives a call that plays one day of the same donors, up to its last verdict."""
    crowd = crowd_of("rounds", origin, donors, donors * UNITS_A_DAY)
    pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([BUILD / "bench/load-engine", *map(str, crowd)], **pipes) as engine:

        def play_day() -> None:
            assert engine.stdin and engine.stdout
            verdicts = LogCount(origin, ": verdict on ")
            engine.stdin.write(b"\n")
            engine.stdin.flush()
            if engine.stdout.readline() != b"done\n":
                raise SystemExit("load-engine failed")
            verdicts.wait_for(donors * UNITS_A_DAY)

        yield play_day


def count_overdue(server: Any, now_ms: int, size: Size) -> int:
    last_week = (now_ms - size.history_days * DAY) // WEEK_MS - 1
    count: int = number(server, f"SELECT count(*) FROM journal WHERE week <= {last_week}")
    return count


def wait_until_pruned(server: Any, now_ms: int, size: Size) -> None:
    wait_for(lambda: count_overdue(server, now_ms, size) == 0, f"{server.name} to prune")


def kill_if_pruning(server: Any, now_ms: int, size: Size) -> bool:
    """False if it was too quick, and had nothing left to prune."""
    with pruning_held_up(server) as is_pruning:
        if count_overdue(server, now_ms, size) == 0:
            return False
        wait_for(is_pruning, f"{server.name} to prune")
        server.kill()
    wait_for(lambda: not (server.folder / "postgres/postmaster.pid").exists(), "PostgreSQL to stop")
    server.start()
    return True


def live_through_years(network: Any, size: Size) -> Figures:
    origin, collector = (
        add_server(network, *each) for each in (("origin", "work"), ("collector", "collect"))
    )
    witness = add_server(network, "witness", "work")
    for server in network.servers:
        server.stand_ins, server.clock = ["shifted-clock"], origin.clock
        server.configure(history_days=36_500 if server is witness else size.history_days)
    network.start(*network.servers)
    add_gas(origin, 10 * size.donors)
    # Each day begins at noon, so that no week ends in the middle of one.
    began = int(time.time() * 1000)
    to_noon = DAY // 2 - began % DAY
    sizes: dict[str, list[int]] = {"origin": [], "collector": []}
    kills = 0
    with donors_of(origin, size.donors) as play_day:
        for day in range(1, 3 * size.days_in_year + 1):
            now = began + to_noon + day * DAY
            origin.clock.shift(to_noon + day * DAY)
            play_day()
            is_new_week = (now - size.history_days * DAY) % WEEK_MS < DAY
            if not is_new_week and day % size.days_in_year != 0:
                continue
            if day > size.history_days + 7 + kills * size.days_between_kills and is_new_week:
                kills += kill_if_pruning((origin, collector)[kills % 2], now, size)
            for server in (origin, collector):
                if day % size.days_in_year == 0:
                    wait_until_pruned(server, now, size)
                # Autovacuum goes by the real clock, on which a week here takes two seconds.
                server.sql("VACUUM")
                if day % size.days_in_year == 0:
                    sizes[server.name].append(number(server, TABLE_BYTES))
                    print(
                        f"Day {day}: {server.name} has {sizes[server.name][-1]:,} bytes.",
                        file=sys.stderr,
                    )
    units = 3 * size.days_in_year * size.donors * UNITS_A_DAY
    newcomer = add_server(network, "newcomer", "work")
    newcomer.stand_ins, newcomer.clock = ["shifted-clock"], origin.clock
    network.publish()
    newcomer.start()
    credited = "SELECT coalesce(sum(units), 0) FROM name_totals"
    for server in network.servers:
        wait_for(lambda server=server: number(server, credited) >= units, "the stats", PATIENCE_S)
    truth = totals_of(witness)
    return {
        "db_growth": max(each[2] / each[0] for each in sizes.values()),
        **{
            f"{name}_year_{year + 1}_bytes": its
            for name, each in sizes.items()
            for year, its in enumerate(each)
        },
        "unpruned_bytes": number(witness, TABLE_BYTES),
        "kept_bytes_per_unit": max(each[2] - each[0] for each in sizes.values()) / (units * 2 / 3),
        "archive_bytes_per_unit": number(origin, SEGMENT_BYTES) / count_pruned(origin),
        "totals_differ": sum(
            len(totals_of(each) ^ truth) for each in (origin, collector, newcomer)
        ),
        "totals_compared": len(truth),
        "units": units,
        "units_sealed": count_pruned(origin),
        "pruned_by_witness": count_pruned(witness),
        "records_read_by_newcomer": number(newcomer, "SELECT count(*) FROM journal"),
        "kills": kills,
        "audit_problems": sum(each.audit()["problem_count"] for each in network.servers),
    }


def count_copies(folder: Path, cycles: int) -> Figures:
    """Of each record that a server lacked, with two work servers and four collectors."""
    folder.mkdir()
    with Network(folder) as network:
        origins = [add_server(network, f"work{each}", "work") for each in range(2)]
        for each in range(4):
            add_server(network, f"collector{each}", "collect")
        network.start(*network.servers)
        for origin in origins:
            add_gas(origin, 40, f"gas-{origin.name}")

        def settle() -> tuple[int, int]:
            for origin in origins:
                origin.wait_for_copies()
            wait_for(
                lambda: len({each.status()["records"] for each in network.servers}) == 1,
                "all to agree",
            )
            return (
                sum(each.status()["records_received"] for each in network.servers),
                sum(
                    number(each, "SELECT count(*) FROM journal WHERE is_relayed")
                    for each in network.servers
                ),
            )

        before = settle()
        for origin in origins:
            play(origin, 10, cycles // 2)
        received, needed = (now - then for now, then in zip(settle(), before, strict=True))
    return {"copies_per_record": received / needed, "records_needed": needed}


def run(options: Options) -> Report:
    size = Size(1, 42, 30, 45) if options.quick else Size(4, 364, 90, 100)
    with Network(options.folder) as network:
        figures = live_through_years(network, size)
    figures |= count_copies(options.folder / "six", 60 if options.quick else 1000)
    targets = {
        "totals_differ 0": figures["totals_differ"] == figures["pruned_by_witness"] == 0,
        "the audits are clean": figures["audit_problems"] == 0,
        "servers were killed while they pruned": figures["kills"] >= 2,
    }
    if not options.quick:
        targets |= {
            "db_growth at most 1.15": figures["db_growth"] <= 1.15,
            "archive_bytes_per_unit at most 1,000": figures["archive_bytes_per_unit"] <= 1000,
            "copies_per_record at most 1.1": figures["copies_per_record"] <= 1.1,
        }
    return Report(figures, as_text(figures), targets)
