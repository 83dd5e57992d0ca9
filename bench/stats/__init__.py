"""How fast and how fresh the stats are at full size, and what their readers cost."""

import contextlib
import random
import re
import statistics
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from bench.report import Figures, Options, Report, engine_of
from bench.stats.readers import FILES, PATIENCE_S, Reader, Routes, crowd, page_routes
from rig.network import Network, Server
from rig.processes import wait_for

CROWD = 32
DELIVERING_HOSTS = 8

engine = engine_of("stats-engine")


@dataclass
class Size:
    donors: int
    teams: int
    receipts: int

    def tenth(self) -> "Size":
        return Size(self.donors // 10, self.teams // 10, self.receipts // 10)


class Trial:
    """Two collectors, one of them full of volunteers, for a work server that stays down."""

    def __init__(self, network: Network, size: Size, options: Options) -> None:
        self.size, self.quick = size, options.quick
        self.origin = network.add("origin", "work")
        self.full, self.other = network.add("east", "collect"), network.add("west", "collect")
        # On loopback the whole fleet has one address.
        self.full.configure(requests_per_second=100_000, requests_per_second_per_address=100_000)
        print(f"Making up {size.donors:,} donors.", file=sys.stderr)
        counts = [f"--{name}={count}" for name, count in vars(size).items()]
        engine("populate", self.full.folder, *counts, "--seed", options.seed)
        # A database that has grown over months has had this done to it.
        with self.full.postgres_alone("--log_min_messages=panic"):
            self.full.sql("VACUUM ANALYZE")
        began = time.perf_counter()
        self.full.start()
        wait_for(lambda: self.full.web("/teams")[0] == 200, "the stats", PATIENCE_S)
        self.start_s = time.perf_counter() - began

    def deliver(self, server: Server, name: str, *options: object) -> Figures:
        return engine("deliver", self.origin.folder, "--to", server.name, "--name", name, *options)

    def time_pages(self, reader: Reader, routes: Routes) -> Figures:
        times: dict[str, list[float]] = {name: [] for name in routes}
        for _ in range(20 if self.quick else 500):
            for name, target in routes.items():
                times[name].append(1000 * reader.seconds_for(target()))
        return {
            name: {
                "median_ms": statistics.median(each),
                "p99_ms": statistics.quantiles(each, n=100, method="inclusive")[-1],
            }
            for name, each in times.items()
        }

    def count_rows(self, reader: Reader) -> Figures:
        users = [line.split(b"\t") for line in reader.get(FILES[0]).splitlines()[2:]]
        return {
            "donors": len({name for name, *_ in users}),
            "teams": len(reader.get(FILES[2]).splitlines()[2:]),
            "receipts": sum(int(units) for _, _, units, _ in users),
        }

    def worst_delay_s(self, accepting: Server, reader: Reader) -> float:
        """From a receipt's signing to its points on the full server's page."""
        delays = []
        for number in range(3 if self.quick else 30):
            name = f"{accepting.name}-{number}"
            accepted_at = self.deliver(accepting, name)["last_accepted_at"] / 1000
            wait_for(
                lambda name=name: (
                    b'<p class="value">1,000<' in reader.ask(f"/donor?name={name}")[1]
                ),
                name,
            )
            delays.append(time.time() - accepted_at)
        return float(max(delays))

    def time_freshness(self, reader: Reader) -> Figures:
        self.other.start()
        records = self.full.status()["records"]
        wait_for(lambda: self.other.status()["records"] >= records, "the peer", PATIENCE_S)
        wait_for(
            lambda: self.other.web(f"/api/team/{self.size.teams - 1}")[0] == 200,
            "its stats",
            PATIENCE_S,
        )
        delays = {
            "fresh_here_s": self.worst_delay_s(self.full, reader),
            "fresh_elsewhere_s": self.worst_delay_s(self.other, reader),
        }
        self.other.stop()
        return delays

    def time_intake(self, routes: Routes) -> Figures:
        """In turns with and without readers, so that a drift in the machine's speed cancels."""
        rounds, length = (1, "1s") if self.quick else (6, "10s")
        rates: dict[bool, list[float]] = {False: [], True: []}
        served = 0
        for number in range(2 * rounds):
            with_readers = number % 4 in (1, 2)
            with crowd(self.full.web_port, routes, CROWD if with_readers else 0) as replies:
                done = self.deliver(self.full, "load", "--hosts", DELIVERING_HOSTS, "--for", length)
            served += len(replies)
            rates[with_readers].append(done["receipts"] / done["seconds"])
        alone, beside = statistics.mean(rates[False]), statistics.mean(rates[True])
        return {
            "results_per_s": alone,
            "results_per_s_with_readers": beside,
            "reader_slowdown": 1 - beside / alone,
            "replies_to_readers": served,
            "rounds": {"alone": rates[False], "with_readers": rates[True]},
        }

    def memory_mb(self) -> int:
        status = Path(f"/proc/{self.full.process.pid}/status").read_text()
        return int(re.findall(r"VmRSS:\s*(\d+)", status)[0]) // 1000


def measure(options: Options, size: Size, with_intake: bool) -> Figures:
    folder = options.folder / str(size.donors)
    folder.mkdir()
    with Network(folder) as network:
        trial = Trial(network, size, options)
        figures: Figures = {"start_s": trial.start_s, "memory_mb": trial.memory_mb()}
        with contextlib.closing(Reader(trial.full.web_port)) as reader:
            routes = page_routes(reader, size.donors, size.teams, random.Random(options.seed))
            # The first time, when nothing of it can have been cached.
            figures["network_page_s"] = reader.seconds_for("/")
            figures["routes"] = trial.time_pages(reader, routes)
            figures["page_p99_ms"] = max(each["p99_ms"] for each in figures["routes"].values())
            figures["export_s"] = max(reader.seconds_for(file) for file in FILES)
            figures["csv_s"] = reader.seconds_for("/donors?csv=board")
            figures |= trial.count_rows(reader)
        with contextlib.closing(Reader(trial.full.web_port)) as reader:
            figures |= trial.time_freshness(reader)
        return figures | (trial.time_intake(routes) if with_intake else {})


def describe(full: Figures, tenth: Figures) -> str:
    def row(label: str, key: str, form: str) -> str:
        return f"{label:<44}{tenth[key]:>16{form}}{full[key]:>16{form}}"

    def route(name: str) -> str:
        pairs = [
            "{median_ms:.1f} / {p99_ms:.1f}".format(**each["routes"][name])
            for each in (tenth, full)
        ]
        return f"  {name:<42}{pairs[0]:>16}{pairs[1]:>16}"

    return "\n".join(
        [
            *(row(key.capitalize(), key, ",") for key in ("donors", "teams", "receipts")),
            "Median / 99th percentile, ms",
            *map(route, full["routes"]),
            row("The slowest stats file, s", "export_s", ".2f"),
            row("Every donor as CSV, s", "csv_s", ".2f"),
            row("The network page, s", "network_page_s", ".2f"),
            row("Receipt to page at worst, same server, s", "fresh_here_s", ".2f"),
            row("Receipt to page at worst, another server, s", "fresh_elsewhere_s", ".2f"),
            row("Start to first page, s", "start_s", ".1f"),
            row("Memory after the start, MB", "memory_mb", ","),
            f"Results taken a second: {full['results_per_s']:.0f} alone, and "
            f"{full['results_per_s_with_readers']:.0f} beside {CROWD} readers, who got "
            f"{full['replies_to_readers']:,} replies: {full['reader_slowdown']:.1%} fewer.",
        ]
    )


def run(options: Options) -> Report:
    size = Size(10_000, 500, 50_000) if options.quick else Size(1_000_000, 50_000, 5_000_000)
    tenth = measure(options, size.tenth(), with_intake=False)
    full = measure(options, size, with_intake=True)
    targets = {
        "the stats files hold every donor, team and receipt": all(
            vars(made).items() <= shown.items()
            for made, shown in ((size, full), (size.tenth(), tenth))
        )
    }
    # The tests run the quick size beside others, where times mean nothing.
    if not options.quick:
        targets |= {
            "page_p99_ms is under 50": max(full["page_p99_ms"], tenth["page_p99_ms"]) < 50,
            "the front page takes under 0.2 s": full["network_page_s"] < 0.2,
            "export_s is under 10": max(full["export_s"], tenth["export_s"]) < 10,
            "a receipt shows here within 1 s": full["fresh_here_s"] <= 1,
            "a receipt shows elsewhere within 3 s": full["fresh_elsewhere_s"] <= 3,
            "readers slow results by a tenth at most": full["reader_slowdown"] <= 0.1,
        }
    return Report(full | {"tenth": tenth}, describe(full, tenth), targets)
