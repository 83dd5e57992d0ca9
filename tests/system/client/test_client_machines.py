"""Machines as volunteers have them: they sleep, shut down, ration processors and misspell paths."""

import json
import os
import signal
from pathlib import Path

import pytest

from rig.client import Client
from rig.processes import frozen, wait_for, with_mounts
from rig.systems import ENDLESS


def wait_for_time_to_pass(seconds):
    def uptime():
        return float(Path("/proc/uptime").read_text().split()[0])

    end = uptime() + seconds
    wait_for(lambda: uptime() > end, "the machine to sleep")


def test_time_in_which_the_machine_did_not_run_is_no_failure(busy_client):
    busy_client.set(hang_seconds=2)
    busy_client.stop()
    busy_client.start()
    steps = busy_client.wait_for_steps()["steps_done"]
    core = busy_client.core_id()
    for _ in range(2):
        # The client wakes first, and finds its core silent.
        with frozen(core):
            wait_for_time_to_pass(0.6)
            with frozen(busy_client.process.pid):
                wait_for_time_to_pass(3.5)
        steps = busy_client.wait_for_steps(steps + 1)["steps_done"]
    assert busy_client.cores() == [core]

    # A GPU may lose all that it held in a suspend.
    with frozen(busy_client.process.pid):
        wait_for_time_to_pass(0.1)
        os.kill(core, signal.SIGKILL)
        wait_for_time_to_pass(3.5)
    busy_client.wait_for_log("just after the machine woke, the core was killed")
    wait_for(lambda: busy_client.cores() not in ([], [core]), "another core")
    assert "trying again" not in busy_client.log


def test_a_shutdown_that_signals_the_core_too_loses_no_step(busy_client):
    steps = busy_client.wait_for_steps()["steps_done"]
    os.kill(busy_client.core_id(), signal.SIGTERM)
    busy_client.stop()
    assert busy_client.status()["units"][0]["steps_done"] >= steps
    assert "stopped at step" in busy_client.log
    assert "trying again" not in busy_client.log


@pytest.mark.parametrize("limit", ["affinity", "quota"])
def test_a_unit_gets_a_thread_for_each_processor_that_it_may_use(alone, argon, limit):
    alone.add_project(argon, **ENDLESS)
    client = alone.network.client()
    one = min(os.sched_getaffinity(0))
    client.launcher = ["env", "-u", "OPENMM_CPU_THREADS"] + (
        ["taskset", "-c", str(one)]
        if limit == "affinity"
        else with_mounts(
            'mount -t tmpfs none "$1" && echo 90000 100000 >"$1/cpu.max"', "/sys/fs/cgroup"
        )
    )
    client.set(sandbox="off")
    client.start()
    client.wait_for_steps()
    environment = Path(f"/proc/{client.core_id()}/environ").read_bytes().split(b"\0")
    assert b"OPENMM_CPU_THREADS=1" in environment


def test_a_folder_whose_name_is_not_utf_8_works_like_any_other(alone, argon):
    alone.add_project(argon)
    parent = alone.network.folder / os.fsdecode(b"Andr\xe9")
    parent.mkdir()
    client = Client(parent / "client")
    alone.network.clients.append(client)
    client.join(alone.network.link(), "ada", 7)
    client.run(units=1)
    # JSON must be UTF-8 all the same.
    assert json.loads(client.command("status", "--json").encode())["points"] == 1000
    assert json.loads(client.command("devices", "--json").encode())["devices"]
