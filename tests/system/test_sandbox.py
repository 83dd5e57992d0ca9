"""What a confined core can and cannot reach, and telling the sandbox's faults from a device's."""

import json
import re
import socket
import sys
import tempfile
from pathlib import Path

import pytest

from rig.gpus import TOOLCHAIN, Gpus, card
from rig.processes import BUILD, free_port, run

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

# Runs a program as on a kernel that was built without Landlock.
WITHOUT_LANDLOCK = f"""
import ctypes, errno, os, sys
seccomp = ctypes.CDLL("{TOOLCHAIN}/lib/libseccomp.so")
seccomp.seccomp_init.restype = ctypes.c_void_p
ALLOW, FAIL, CREATE_RULESET = 0x7FFF0000, 0x50000, 444
rules = ctypes.c_void_p(seccomp.seccomp_init(ALLOW))
assert seccomp.seccomp_rule_add(rules, FAIL | errno.ENOSYS, CREATE_RULESET, 0) == 0
assert seccomp.seccomp_load(rules) == 0
os.execv(sys.argv[1], sys.argv[1:])
"""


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
    client.launcher = [sys.executable, "-c", WITHOUT_LANDLOCK]
    client.start(units=1)
    assert client.wait() == 1
    assert "this kernel offers no Landlock" in client.log
    assert "foldpost-client config sandbox no-network --device cpu" in client.log
    client.set(sandbox="no-network")
    client.run(units=1)


def test_cudas_plugin_and_libraries_load_in_the_sandbox(alone):
    client = alone.network.client()
    gpus = Gpus(client, 3)
    gpus.install_cuda(13_000, {3: (8, 6)})

    def failure(level):
        job = {"device": "cuda:0", "sandbox": {"level": level, "readable": [str(gpus.controls)]}}
        options = {"input": json.dumps(job), "env": client.full_environment(), "check": False}
        return json.loads(run("foldpost-core", "self-test", **options).stdout)["error"]

    # The stand-in driver computes nothing, and that must be the first thing to go wrong.
    assert failure("full") == failure("off")
    assert "plugin" not in failure("full")
