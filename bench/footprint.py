"""The client's own memory and processor time, and how well a duty is kept."""

import os
import re
import time
from pathlib import Path
from typing import Any

from bench.report import Figures, Options, Report
from rig.network import Network
from rig.processes import BUILD, wait_for
from rig.systems import write_argon

MB = 1_000_000


def peak_mb(process_id: int) -> float:
    status = Path(f"/proc/{process_id}/status").read_text()
    return int(re.findall(r"VmHWM:\s+(\d+) kB", status)[0]) * 1024 / MB


def percent_of_a_core(process_id: int, seconds: float) -> float:
    def used() -> float:
        # The kernel's clock for the time of a whole process.
        return time.clock_gettime((~process_id << 3) | 2)

    before, began = used(), time.monotonic()
    time.sleep(seconds)
    return 100 * (used() - before) / (time.monotonic() - began)


def while_a_unit_runs(server: Any, seconds: float) -> Figures:
    server.add_project(BUILD / "examples/villin", "villin", steps=1_000_000, frame_steps=1000)
    client = server.network.client()
    client.set(priority="normal", cpu_threads=1)
    client.start()
    client.wait_for_steps()
    daemon, core = client.process.pid, client.core_id()
    figures = {"cpu_percent": percent_of_a_core(daemon, seconds)}
    # These two rules go through every process of the machine.
    client.set(pause_when_busy=99, pause_for_programs="no-such-program", duty=50)
    client.wait_for_device("running", "at 50% duty")
    figures["cpu_percent_watching"] = percent_of_a_core(daemon, seconds)
    figures["duty_50_percent"] = percent_of_a_core(core, seconds)
    figures["memory_mb"] = peak_mb(daemon)
    client.stop()
    return figures


def while_uploading(server: Any, folder: Path, size: int) -> Figures:
    """The frames are noise, which the server takes, and judges invalid only afterwards."""
    project = write_argon(folder / "argon", side=8)
    server.add_project(project, steps=100_000, frame_steps=1)
    client = server.network.client()
    result = client.host.compute(client.hold_unit(server), steps=1000)
    client.keep_result(result.changed({"frames": os.urandom(size)}))
    client.set(mode="pause")
    client.start()
    wait_for(lambda: client.status()["receipts"], "the receipt", 600)
    memory_mb = peak_mb(client.process.pid)
    # A running client's count of traffic is up to a tick behind its receipts.
    client.stop()
    return {"upload_memory_mb": memory_mb, "uploaded_mb": client.status()["data"]["up"] / MB}


def run(options: Options) -> Report:
    seconds, size = (1, 100 * MB) if options.quick else (60, 500 * MB)
    with Network(options.folder) as network:
        server = network.add("origin", "work")
        server.start()
        figures = while_a_unit_runs(server, seconds) | while_uploading(server, options.folder, size)
    text = (
        f"While a unit runs: {figures['memory_mb']:.1f} MB at most, and "
        f"{figures['cpu_percent']:.2f}% of a core "
        f"({figures['cpu_percent_watching']:.2f}% when it watches other programs)\n"
        f"While uploading {size // MB} MB: {figures['upload_memory_mb']:.1f} MB at most\n"
        f"At a duty of 50%, the core computes {figures['duty_50_percent']:.1f}% of the time"
    )
    targets = {
        "memory_mb < 40": figures["memory_mb"] < 40,
        "upload_memory_mb < 64": figures["upload_memory_mb"] < 64,
    }
    if not options.quick:
        targets["cpu_percent < 1"] = (
            max(figures["cpu_percent"], figures["cpu_percent_watching"]) < 1
        )
        targets["duty_50_percent from 45 to 55"] = 45 <= figures["duty_50_percent"] <= 55
    return Report(figures, text, targets)
