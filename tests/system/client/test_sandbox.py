"""What a confined core can and cannot reach, and telling the sandbox's faults from a device's."""

import re
import socket
import tempfile
from pathlib import Path

import pytest

from rig.gpus import Gpus, card
from rig.processes import BUILD, free_port

NEEDS = {"write in its own folder", "name its thread"}
SYSTEM_CALLS = {
    "tcp",
    "udp",
    "local socket",
    "change a mode",
    "signal the client",
    "reach the client's limits",
}
FILES = {
    *("read a file", "read the passkey", "list a folder", "read the client's memory"),
    *("write a file", "make a file", "change the settings"),
    *("make a symbolic link", "make a hard link", "read a token"),
}


@pytest.mark.parametrize(
    ("level", "denied"),
    [(None, SYSTEM_CALLS | FILES), ("no-network", SYSTEM_CALLS), ("off", set())],
)
def test_a_unit_reaches_only_what_its_sandbox_leaves(alone, argon, level, denied):
    alone.add_project(argon)
    client = alone.network.client()
    client.set(sandbox=level)
    port = free_port()
    with (
        tempfile.TemporaryDirectory() as owner,
        socket.create_server(("127.0.0.1", port)),
        socket.create_server(f"{owner}/socket", family=socket.AF_UNIX),
    ):
        Path(owner, "diary").write_text("private")
        client.stand_ins.append("prowler")
        client.environment |= {
            "FOLDPOST_PROWL": owner,
            "FOLDPOST_PROWL_PORT": str(port),
            "OWNERS_TOKEN": "secret",
        }
        client.run(units=1)
    tries = dict(re.findall(r"prowler: (.+): (\w+)", client.log))
    assert set(tries) == NEEDS | SYSTEM_CALLS | FILES
    if level == "no-network":
        # Under root, the capabilities that the core gives up close this one too.
        del tries["read the client's memory"]
    assert {what for what, outcome in tries.items() if outcome == "denied"} == denied
    assert client.status()["points"] == 1000


def test_a_driver_that_the_sandbox_hides_is_not_called_a_bad_gpu(alone, argon):
    alone.add_project(argon)
    client = alone.network.client()
    gpus = Gpus(client, 3)
    gpus.never_compile_afresh()
    client.configure(sandbox_read=[str(gpus.controls), str(BUILD / "tests")])
    client.start(device=None)
    client.wait_for_log("is set aside", patience_s=180)
    reason = client.wait_for_device("failed", "the sandbox is at fault", card(3))["reason"]
    assert alone.count_records("ticket") == 0

    client.command(*reason.split("run: foldpost-client ")[1].split())
    assert client.command("config", "sandbox", "--device", card(3)) == "no-network\n"
    client.wait_for_receipts(1)


def test_a_kernel_without_landlock_runs_nothing_until_the_owner_allows_it(alone, argon):
    alone.add_project(argon)
    client = alone.network.client()
    client.launcher = [BUILD / "tests/without-landlock"]
    client.start(units=1)
    assert client.wait() == 1
    assert "this kernel offers no Landlock" in client.log
    assert "foldpost-client config sandbox no-network --device cpu" in client.log
    client.set(sandbox="no-network")
    client.run(units=1)
