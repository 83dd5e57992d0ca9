"""How long a real work server with many projects takes to choose a unit, by its own metrics."""

import re
from pathlib import Path

from bench.load import stage
from bench.report import Figures
from rig.network import Network
from rig.processes import free_port


def time_decisions(folder: Path, projects: int, clones: int, tickets: int) -> Figures:
    port = free_port()
    with Network(folder) as network:
        origin = stage.add_server(network, "origin", "work")
        origin.configure(metrics=f"127.0.0.1:{port}")
        origin.start()
        stage.add_gas(origin, clones)
        stage.restart_after(origin, Path(__file__).with_name("copies.sql"), f"projects={projects}")
        ready = int(origin.sql("SELECT count(*) FROM ready_trajectories").stdout)
        with stage.in_two_acts(*stage.crowd_of("fleet", origin, tickets // 10, tickets)):
            metrics = origin.web("/metrics", port)[1].decode()
    samples = dict(re.findall(r"^foldpost_decision_seconds_(\S+) (\S+)", metrics, re.MULTILINE))
    count = int(samples["count"])

    def bound_us(share: float) -> float:
        buckets = (name for name in samples if name.startswith("bucket"))
        first = next(name for name in buckets if int(samples[name]) >= share * count)
        return 1e6 * float(first.split('"')[1])

    return {
        "projects": projects,
        "ready": ready,
        "decisions": count,
        "mean_us": 1e6 * float(samples["sum"]) / count,
        "median_under_us": bound_us(0.5),
        "p99_under_us": bound_us(0.99),
    }
