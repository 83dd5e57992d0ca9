"""The cores that read scientists' and volunteers' files, on a server and in `foldpost`."""

import json
import shutil
import subprocess
from pathlib import Path

from rig.processes import BIN, BUILD, ENVIRONMENT, PATIENCE_S, run

NO_LANDLOCK = BUILD / "tests/without-landlock"


def without_landlock(program, *arguments, **variables):
    return subprocess.run(
        [NO_LANDLOCK, BIN / program, *arguments],
        env=ENVIRONMENT | variables,
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
    )


def test_a_work_server_without_landlock_stops_and_names_the_setting(network, argon, host):
    server = network.add("origin", "work")
    refused = without_landlock("foldpost-work", server.folder)
    assert (refused.returncode, 'add sandbox = "no-network"' in refused.stderr) == (1, True)
    server.configure(sandbox="no-network")
    server.launcher = [NO_LANDLOCK]
    server.start()
    server.add_project(argon)
    assert host.complete(server)["outcome"] == "used"


def test_imports_and_exports_without_landlock_stop_and_name_the_setting(alone, argon, host):
    out = alone.network.folder / "out"
    for command in (
        ("add", argon, "--name=argon", "--steps=200"),
        ("export", "argon", out, "--states=all"),
    ):
        words = ("foldpost", "project", *command, "--server", alone.folder)
        assert "set FOLDPOST_SANDBOX=no-network" in without_landlock(*words).stderr
        assert "none of: full" in without_landlock(*words, FOLDPOST_SANDBOX="loose").stderr
        assert without_landlock(*words, FOLDPOST_SANDBOX="no-network").returncode == 0
        if command[0] == "add":
            host.complete(alone)
    assert (out / "RUN0/CLONE0/state-gen0.xml").exists()


def test_imports_and_exports_ask_for_a_core_that_reaches_only_its_own_files(
    alone, argon, host, tmp_path
):
    tools, jobs, out = tmp_path / "bin", tmp_path / "jobs", tmp_path / "out"
    tools.mkdir()
    foldpost, core = shutil.copy(BIN / "foldpost", tools), tools / "foldpost-core"
    core.write_text(f'#!/bin/sh\nhead -n 1 | tee -a "{jobs}" | "{BIN / core.name}" "$@"\n')
    core.chmod(0o755)
    run(foldpost, "project", "add", argon, "--name=argon", "--steps=200", "--server", alone.folder)
    host.complete(alone)
    run(foldpost, "project", "export", "argon", out, "--states=0", "--server", alone.folder)

    adding, exporting, _ = (json.loads(line)["sandbox"] for line in jobs.read_text().splitlines())
    assert adding["level"] == exporting["level"] == "full"
    assert {Path(each) for each in adding["readable"]} == set(argon.iterdir())
    (scratch,) = map(Path, exporting["writable"])
    assert scratch.parent == out and not scratch.exists()
