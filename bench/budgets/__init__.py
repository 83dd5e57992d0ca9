"""Whether groups get what they are owed: docs/developers/scheduling.md."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

from bench.budgets.decisions import time_decisions
from bench.report import Figures, Options, Report, engine_of

HOSTS = 2000
LOAD = 2.5
RIVALS = {"priority": "a priority queue", "quotas": "static quotas", "window": "raw window ranking"}
AT_LEAST = {"delivered": 0.99, "worst_leaf": 0.92, "occupancy": 0.99}
AT_MOST = {"debug_p90_s": 10, "starved_h": 2, "preempt_loss": 0.001}
COLUMNS = {
    "delivered": ".4f",
    "worst_leaf": ".3f",
    "occupancy": ".4f",
    "debug_p90_s": ".1f",
    "starved_h": ".1f",
    "preempt_loss": ".5f",
    "delivered_strict": ".3f",
    "useful": ".3f",
}
LONGEST_DECISION_US = 100

engine = engine_of("budget-engine")


def cases_of(options: Options) -> dict[str, list[Figures]]:
    """By the label of their row, with one for each seed."""
    usual: Figures = {"hosts": HOSTS, "load": LOAD, "policy": "foldpost"}
    usual |= {"warm_up_days": 2, "days": 4} if options.quick else {"warm_up_days": 7, "days": 30}
    rivals: dict[str, Figures] = {f"  {label}": {"policy": key} for key, label in RIVALS.items()}
    changes: dict[str, Figures] = {"Foldpost": {}, **rivals}
    changes["Foldpost, 0.7 x capacity"] = {"load": 0.7}
    changes |= {f"Foldpost, {hosts} hosts": {"hosts": hosts} for hosts in (200, 20)}
    if options.trace:
        traced: Figures = {"trace": str(options.trace.absolute())}
        changes["Foldpost, trace"] = traced
        changes |= {f"{label}, trace": traced | rival for label, rival in rivals.items()}
        changes["Foldpost, trace at 0.7 x"] = traced | {"load": 0.7}
    seeds = range(options.seed, options.seed + (1 if options.quick else 3))
    return {
        label: [usual | change | {"seed": seed} for seed in seeds]
        for label, change in changes.items()
    }


def worst_of(runs: list[Figures]) -> Figures:
    return {
        key: (max if key in AT_MOST else min)(
            (run[key] for run in runs if key in run), default=None
        )
        for key in COLUMNS
    }


def describe(rows: dict[str, Figures], seeds: int, decisions: Figures) -> str:
    def line(label: str, cells: list[str]) -> str:
        padded = (cell.rjust(len(key)) for cell, key in zip(cells, COLUMNS, strict=True))
        return f"{label:<28}" + "  ".join(padded)

    lines = [
        f"Simulated: {HOSTS:,} hosts at {LOAD} x capacity unless said. Worst seed of {seeds}.",
        line("", list(COLUMNS)),
    ]
    for label, worst in rows.items():
        cells = [
            "-" if worst[key] is None else format(worst[key], form) for key, form in COLUMNS.items()
        ]
        lines.append(line(label, cells))
    lines.append(
        "Timed in a server with {projects:,} projects and {ready:,} ready trajectories, a decision"
        " takes {mean_us:.0f} µs on average.\nHalf take under {median_under_us:.0f} µs,"
        " and 99% under {p99_under_us:.0f} µs.".format(**decisions)
    )
    return "\n".join(lines)


def run(options: Options) -> Report:
    size = (100, 100, 1000) if options.quick else (1000, 1000, 20_000)
    decisions = time_decisions(options.folder, *size)

    def play(case: Figures) -> Figures:
        figures = engine("simulate", json.dumps(case))
        del figures["groups"]
        return figures | case

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        started = {label: pool.map(play, cases) for label, cases in cases_of(options).items()}
        runs = {label: list(each) for label, each in started.items()}
    rows = {label: worst_of(each) for label, each in runs.items()}
    ours = rows["Foldpost"]
    figures = ours | {
        "decision_us": decisions["mean_us"],
        "baselines": {key: rows[f"  {label}"] for key, label in RIVALS.items()},
        "decisions": decisions,
        "cases": [case for each in runs.values() for case in each],
    }
    targets = {f"{key} is at least {bound}": ours[key] >= bound for key, bound in AT_LEAST.items()}
    targets |= {f"{key} is at most {bound}": ours[key] <= bound for key, bound in AT_MOST.items()}
    if not options.quick:
        targets[f"a decision takes under {LONGEST_DECISION_US} µs"] = (
            figures["decision_us"] < LONGEST_DECISION_US
        )
    return Report(figures, describe(rows, len(runs["Foldpost"]), decisions), targets)
