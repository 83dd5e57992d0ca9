"""A disk that something else has filled to the last byte."""

import contextlib
import subprocess
from pathlib import Path

from rig.processes import wait_for, with_mounts


def fill(folder):
    with (folder / "filler").open("ab", buffering=0) as filler, contextlib.suppress(OSError):
        while True:
            filler.write(bytes(2**20))


def test_staff_can_start_back_up_and_archive_a_server_whose_disk_is_full(alone, argon, host):
    alone.add_project(argon, gens=2)
    host.complete(alone)
    alone.configure(keep_free_mb=64)
    alone.stop()
    folder = alone.folder
    onto_small_disk = 'cd "$1" && mount -t tmpfs -o size=260m none "$1" && cp -a . "$1" && cd /'
    holding = [*with_mounts(onto_small_disk, folder), "sh", "-c", "echo; read _"]
    with subprocess.Popen(holding, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        inside = Path(f"/proc/{holder.pid}/root{folder}")
        alone.launcher = ["nsenter", f"--target={holder.pid}", "--user", "--mount"]
        alone.launcher.append("--preserve-credentials")
        alone.start()

        def staff(*arguments):
            command = [*alone.launcher, alone.bin / "foldpost", *arguments, "--server", folder]
            return subprocess.run(command, capture_output=True, text=True)

        def is_used_up():
            fill(inside)
            return (inside / "reserve").stat().st_size == 32 * 2**20

        wait_for(lambda: (inside / "reserve").stat().st_size == 64 * 2**20, "the reserve")
        wait_for(is_used_up, "the server to give up what it may by itself")
        fill(inside)
        assert alone.web("/healthz")[0] == 503
        alone.kill()
        wait_for(lambda: not (inside / "postgres/postmaster.pid").exists(), "PostgreSQL to stop")
        fill(inside)

        alone.launch("foldpost-work", folder)
        alone.wait_for_log("is serving", times=3)
        out = alone.network.folder / "out"
        for command in (
            ("backup", alone.network.folder / "backup"),
            ("project", "export", "argon", out),
            ("project", "archive", "argon", out),
        ):
            assert (done := staff(*command)).returncode == 0, done.stderr
        (inside / "filler").unlink()
        wait_for(alone.is_healthy, "the server to be healthy")
        assert host.complete(alone)["outcome"] == "used"
        wait_for(lambda: (inside / "reserve").stat().st_size == 64 * 2**20, "a whole reserve")
        alone.stop()
