"""The client's own memory and processor time, and how well a duty is kept."""

import json
import os
import re
import threading
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from bench.report import Figures, Options, Report
from rig.network import Network
from rig.processes import BUILD, wait_for
from rig.systems import write_argon

MB = 1_000_000
FRAME_STEPS = 100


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
    villin = BUILD / "examples/villin"
    server.add_project(villin, "villin", clones=2, steps=1_000_000, frame_steps=FRAME_STEPS)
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


def look_at_the_page(link: str, ticket: str, stop: threading.Event, frames: set[str]) -> None:
    """Makes the calls of a page with its viewer in view, as often as the page does."""
    address, secret = link.split("#")

    def call(route: str, **body: object) -> Any:
        heading = {"Authorization": f"Bearer {secret}"}
        asking = urllib.request.Request(f"{address}api/{route}", json.dumps(body).encode(), heading)
        with urllib.request.urlopen(asking) as reply:
            reply.read()
            return reply.headers

    call("topology", ticket=ticket)
    call("machines")
    while True:
        call("view")
        frames.add(call("frame", ticket=ticket, after=0)["Frames"])
        if stop.wait(1.5):
            return


def while_the_viewer_is_open(server: Any, seconds: float) -> Figures:
    """All of the client shares one processor, so the unit's part of that is its speed."""
    client = server.network.client()
    client.launcher = ["taskset", "--cpu-list", str(max(os.sched_getaffinity(0)))]
    client.set(priority="normal")
    client.start()
    ticket = client.wait_for_steps(FRAME_STEPS)["ticket"]
    daemon, core, stop = client.process.pid, client.core_id(), threading.Event()
    alone = percent_of_a_core(core, seconds)
    frames: set[str] = set()
    with ThreadPoolExecutor() as pool:
        looking = pool.submit(look_at_the_page, client.page(), ticket, stop, frames)
        own = pool.submit(percent_of_a_core, daemon, seconds)
        seen = percent_of_a_core(core, seconds)
        stop.set()
        looking.result()
    figures = {
        "viewer_speed": seen / alone,
        "viewer_frames": len(frames),
        "viewer_cpu_percent": own.result(),
        "viewer_memory_mb": peak_mb(daemon),
    }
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
        figures = while_a_unit_runs(server, seconds) | while_the_viewer_is_open(server, seconds)
        figures |= while_uploading(server, options.folder, size)
    text = (
        f"While a unit runs: {figures['memory_mb']:.1f} MB at most, and "
        f"{figures['cpu_percent']:.2f}% of a core "
        f"({figures['cpu_percent_watching']:.2f}% when it watches other programs)\n"
        f"With the viewer open: {figures['viewer_memory_mb']:.1f} MB, "
        f"{figures['viewer_cpu_percent']:.2f}% of a core, and {figures['viewer_speed']:.4f} of "
        f"the unit's speed, with {figures['viewer_frames']} frames shown\n"
        f"While uploading {size // MB} MB: {figures['upload_memory_mb']:.1f} MB at most\n"
        f"At a duty of 50%, the core computes {figures['duty_50_percent']:.1f}% of the time"
    )
    targets = {
        "memory_mb < 40": max(figures["memory_mb"], figures["viewer_memory_mb"]) < 40,
        "upload_memory_mb < 64": figures["upload_memory_mb"] < 64,
    }
    if not options.quick:
        targets["cpu_percent < 1"] = (
            max(
                figures["cpu_percent"],
                figures["cpu_percent_watching"],
                figures["viewer_cpu_percent"],
            )
            < 1
        )
        targets["viewer_speed >= 0.99"] = figures["viewer_speed"] >= 0.99
        targets["duty_50_percent from 45 to 55"] = 45 <= figures["duty_50_percent"] <= 55
    return Report(figures, text, targets)
