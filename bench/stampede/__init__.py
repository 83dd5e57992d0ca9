"""How a fleet comes back after an outage, beside un-jittered doubling."""

import itertools
import json
import os
from concurrent.futures import ThreadPoolExecutor

from bench.report import Figures, Options, Report, engine_of
from rig.network import Network
from rig.systems import write_argon

CLIENTS = 100_000
LONGEST_WAIT_S = 512
POLICIES = ("foldpost", "doubling")
LIVE_CAPACITY = 100

engine = engine_of("stampede")


def simulate_all(options: Options) -> list[Figures]:
    def simulate(choices: tuple[object, ...]) -> Figures:
        keys = ("outage_s", "together", "capacity", "collectors", "policy")
        scenario = dict(zip(keys, choices, strict=True), clients=CLIENTS)
        case = engine("simulate", json.dumps(scenario), "--seed", options.seed)
        case["allowed_drain_s"] = 1.25 * case["least_drain_s"] + LONGEST_WAIT_S
        return {"drain_s": None} | scenario | {key: case[key] for key in case if key != "scenario"}

    outages, together = ([6 * 3600], [True]) if options.quick else ([600, 6 * 3600], [True, False])
    choices = itertools.product(outages, together, [50, 1000], [False, True], POLICIES)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(simulate, choices))


def rush(options: Options, hosts: int) -> list[Figures]:
    with Network(options.folder) as network:
        origin = network.add("origin", "work")
        # On loopback the whole fleet has one address.
        origin.configure(
            requests_per_second=LIVE_CAPACITY,
            requests_per_second_per_address=100 * hosts,
            max_connections_per_address=2 * hosts,
            max_newcomer_tickets=2 * hosts,
            first_tickets=2 * hosts,
        )
        origin.start()
        origin.add_project(write_argon(options.folder / "argon"), clones=2 * hosts)
        return [
            engine("rush", network.root, "--hosts", hosts, "--policy", each) for each in POLICIES
        ]


def drains_in_time(case: Figures) -> bool:
    return case["drain_s"] is not None and bool(case["drain_s"] <= case["allowed_drain_s"])


def describe(cases: list[Figures], live: list[Figures]) -> str:
    lines = [
        f"{CLIENTS:,} clients. Each pair of figures is Foldpost | un-jittered doubling.",
        "outage  failing   req/s  collectors      drain, s  (allowed)      peak/mean"
        "     fleet time lost",
    ]
    for ours, plain in zip(cases[::2], cases[1::2], strict=True):
        drains = [
            f"{each['drain_s']:.0f}" if each["drain_s"] else "> 4 h" for each in (ours, plain)
        ]
        lines.append(
            f"{ours['outage_s'] // 60:>3} min {'together' if ours['together'] else 'apart':<8}"
            f"{ours['capacity']:>6}  {'with' if ours['collectors'] else 'without':<8}"
            f"{drains[0]:>9} | {drains[1]:<6} ({ours['allowed_drain_s']:>5.0f})"
            f"{ours['peak_over_mean']:>9.2f} | {plain['peak_over_mean']:<6.2f}"
            f"{ours['time_lost']:>9.3%} | {plain['time_lost']:.3%}"
        )
    lines.append(f"Real connections to a server set to {LIVE_CAPACITY} requests a second:")
    lines += [
        "  {policy}: {connections:,} connections got {tickets:,} tickets in {drain_s:.1f} s, with "
        "{requests:,} requests and at most {peak_retries:,} retries in a second".format(**each)
        for each in live
    ]
    return "\n".join(lines)


def run(options: Options) -> Report:
    cases = simulate_all(options)
    if options.plot:
        from bench.stampede.plot import draw

        draw(cases, options.plot)
    for case in cases:
        del case["offered"]
    hosts = 400 if options.quick else 2000
    live = rush(options, hosts)

    def headline(policy: str) -> float:
        return max(
            float(case["peak_over_mean"])
            for case in cases
            if (case["policy"], case["outage_s"], case["together"], case["capacity"])
            == (policy, 6 * 3600, True, 1000)
        )

    ours = [case for case in cases if case["policy"] == "foldpost"]
    figures: Figures = {
        "peak_over_mean": headline("foldpost"),
        "baseline_peak_over_mean": headline("doubling"),
        "results_lost": sum(case["results_lost"] for case in ours),
        "slow_drains": sum(not drains_in_time(case) for case in ours),
        "time_lost_with_collectors": max(case["time_lost"] for case in ours if case["collectors"]),
        "cases": cases,
        "live": live,
    }
    targets = {
        "peak_over_mean is at most 1.5": figures["peak_over_mean"] <= 1.5,
        "no result is lost": figures["results_lost"] == 0,
        "every drain is within its allowance": figures["slow_drains"] == 0,
        "with collectors, under 0.1% of the time is lost": figures["time_lost_with_collectors"]
        < 0.001,
        "every real host connects and is served": live[0]["connections"]
        == live[0]["tickets"]
        == hosts,
    }
    return Report(figures, describe(cases, live), targets)
