"""What a scientist's outputs cost: a row of the series, and an export of a large project."""

import json
import statistics
import tempfile
import time
from typing import Any

from bench.report import Figures, Options, Report, spread
from rig import wire
from rig.host import Host
from rig.network import Network
from rig.processes import BUILD
from rig.processes import run as run_program
from rig.systems import write_argon

RESULTS = 5


def seconds_to_run(host: Any, ticket: Any, steps: int, series_steps: int | None) -> float:
    with tempfile.TemporaryDirectory() as folder:
        job = json.loads(host.job(ticket, folder, steps))
        job["unit"]["series_steps"] = series_steps
        output = run_program("foldpost-core", "run", input=json.dumps(job), timeout=600).stdout
    report = json.loads(output.splitlines()[-1])["result"]
    return float(report["last_step_at"] - report["first_step_at"]) / 1000


def measure_series(server: Any, rounds: int, steps: int) -> Figures:
    """With a row at every step, its cost stands far above the noise."""
    server.staff("project", "add", BUILD / "examples/villin", "--name", "villin")
    host = Host()
    ticket = host.take(server)
    costs = [
        seconds_to_run(host, ticket, steps, 1) / seconds_to_run(host, ticket, steps, None) - 1
        for _ in range(rounds)
    ]
    interval = wire.fields(ticket)["unit"]["series_steps"]
    return {
        "row_cost_steps": costs,
        "series_steps": interval,
        "series_share": statistics.median(costs) / interval,
    }


def measure_export(server: Any, options: Options, clones: int) -> Figures:
    argon = write_argon(options.folder / "argon")
    adding = ("project", "add", argon, "--name", "argon", "--steps", 200, "--clones", clones)
    run_program("foldpost", *adding, "--server", server.folder, timeout=900)
    host, seconds = Host(), []
    for total in (RESULTS, 2 * RESULTS):
        for _ in range(RESULTS):
            host.complete(server)
        began = time.perf_counter()
        summary = server.staff("project", "export", "argon", options.folder / "out")
        seconds.append(time.perf_counter() - began)
        assert (len(summary["added"]), summary["not_started"]) == (RESULTS, clones - total)
    return {"trajectories": clones, "export_s": max(seconds)}


def run(options: Options) -> Report:
    rounds, steps, clones = (1, 10, 1000) if options.quick else (7, 150, 2_000_000)
    with Network(options.folder) as network:
        server = network.add("origin", "work")
        server.start()
        figures = measure_series(server, rounds, steps) | measure_export(server, options, clones)
    text = (
        f"A row of villin's series costs {spread(figures['row_cost_steps'], 2)} steps on a CPU.\n"
        f"With each frame, every {figures['series_steps']:,} steps, that is "
        f"{figures['series_share']:.4%} of a unit.\n"
        f"Exporting {RESULTS} new results of {clones:,} trajectories takes "
        f"{figures['export_s']:.1f} s."
    )
    targets = {"series_share < 0.01": figures["series_share"] < 0.01}
    return Report(figures, text, {} if options.quick else targets)
