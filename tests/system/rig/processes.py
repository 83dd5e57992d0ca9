"""Running the real programs, and waiting for what they do."""

import collections
import contextlib
import itertools
import json
import os
import random
import signal
import socket
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
# A sanitizer's build has a folder of its own.
BUILD = Path(os.environ.get("FOLDPOST_BUILD", ROOT / "build"))
BIN = BUILD / "bin"
PATIENCE_S = 60

SECOND = 1000
HOUR = 3600 * SECOND
DAY = 24 * HOUR

# The tests' systems are too small to gain from more threads.
# The developer's own staff key stays out.
ENVIRONMENT = os.environ | {"OPENMM_CPU_THREADS": "1", "FOLDPOST_STAFF": "/nonexistent"}


def wait_for(condition, what, patience_s=None):
    """Gives the first true value of `condition`."""
    give_up = time.monotonic() + (patience_s or PATIENCE_S)
    while True:
        asked_at = time.monotonic()
        if value := condition():
            return value
        assert time.monotonic() < give_up, f"waited in vain for {what}"
        # A condition that starts a program would otherwise take a processor from the other tests.
        time.sleep(min(0.02 + 3 * (time.monotonic() - asked_at), 0.4))


def run(program, *arguments, check=True, timeout=PATIENCE_S, env=ENVIRONMENT, **options):
    command = [BIN / program, *map(str, arguments)]
    done = subprocess.run(
        command, capture_output=True, errors="surrogateescape", timeout=timeout, env=env, **options
    )
    assert not check or done.returncode == 0, f"{command} failed:\n{done.stdout}{done.stderr}"
    return done


def build(*targets):
    subprocess.run([ROOT / "dev", "build", *targets], check=True)


def run_json(program, *arguments):
    return json.loads(run(program, *arguments, "--json").stdout)


def error_of(program, *arguments):
    """The message of a command that must fail."""
    done = run(program, *arguments, check=False)
    assert done.returncode > 0, done
    return done.stderr


# Below the ports of outgoing connections, one of which could take a server's while it is down.
_ports = itertools.cycle(random.sample(range(10_000, 32_000), 22_000))
_recent_claims = collections.deque(maxlen=200)


def free_port(claims=_recent_claims):
    """A server that outlasts many tests keeps a list of `claims` of its own."""
    for port in _ports:
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind(("127.0.0.1", port))
            # Tests run side by side: its UDP twin marks a port as taken while its server is down.
            claims.append(socket.socket(type=socket.SOCK_DGRAM))
            claims[-1].bind(("127.0.0.1", port))
            return port


def processes_in(folder):
    """The live processes that work in `folder` or were given a path in it."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            seen = os.readlink(process / "cwd") + (process / "cmdline").read_text(errors="replace")
            if f"{folder}/" in seen:
                found.append(int(process.name))
    return found


def find_children(parent, command_ending):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if f"\nPPid:\t{parent}\n" in (process / "status").read_text() and (
                process / "cmdline"
            ).read_text().endswith(f"{command_ending}\0"):
                found.append(int(process.name))
    return found


def find_child(parent, command_ending):
    return next(iter(find_children(parent, command_ending)), None)


def cpu_ticks(process_id):
    """With those of its children that have ended."""
    return sum(
        map(int, Path(f"/proc/{process_id}/stat").read_text().rsplit(")")[-1].split()[11:15])
    )


def has_unread_message(process_id):
    listing = subprocess.run(["ss", "-xpH"], capture_output=True, text=True, check=True).stdout
    return any(
        int(each.split()[2]) for each in listing.splitlines() if f"pid={process_id}," in each
    )


def with_mounts(script, *arguments):
    """A launcher that first runs `script`, on `arguments`, among mounts that are its own."""
    then_run = f'{script} && shift {len(arguments)} && exec "$@"'
    return [
        "unshare",
        "--map-root-user",
        "--mount",
        "sh",
        "-c",
        then_run,
        "sh",
        *map(str, arguments),
    ]


def write_whole(file, text):
    """So that no reader sees a part."""
    draft = Path(f"{file}.new")
    draft.write_text(text)
    draft.replace(file)


def configure(file, settings):
    kept = [line for line in file.read_text().splitlines() if line.split(" ")[0] not in settings]
    added = [f"{name} = {json.dumps(value)}" for name, value in settings.items()]
    write_whole(file, "\n".join([*kept, *added, ""]))


class Clock:
    """The calendar of one process: see shifted_clock.cpp."""

    def __init__(self, file):
        self.file = file
        self.shift(0)

    def shift(self, offset_ms):
        write_whole(self.file, f"+ {offset_ms}")

    def stop_at(self, time_ms):
        write_whole(self.file, f"= {time_ms}")


class Daemon:
    """A long-running program with a log and a clock of its own."""

    def __init__(self, folder):
        self.folder = folder
        self.log_file = Path(f"{folder}.log")
        self.clock = Clock(Path(f"{folder}.clock"))
        self.process = None
        self.bin = BIN
        self.launcher = []
        self.environment = {}
        self.stand_ins = ["shifted-clock"]
        if "FOLDPOST_LATE" in os.environ:
            self.stand_ins.append("late-wakeups")

    def full_environment(self):
        preloads = " ".join(str(BUILD / f"tests/lib{name}.so") for name in self.stand_ins)
        shifted = {"LD_PRELOAD": preloads, "SHIFTED_CLOCK": str(self.clock.file)}
        return ENVIRONMENT | shifted | self.environment

    def launch(self, program, *arguments):
        assert self.process is None
        with self.log_file.open("a") as log:
            self.process = subprocess.Popen(
                [*self.launcher, self.bin / program, *map(str, arguments)],
                stdout=log,
                stderr=log,
                env=self.full_environment(),
            )

    @property
    def log(self):
        return self.log_file.read_text(errors="replace") if self.log_file.exists() else ""

    def wait_for_log(self, text, times=1, patience_s=None):
        wait_for(lambda: self.log.count(text) >= times, f"'{text}' in {self.log_file}", patience_s)

    def wait(self, patience_s=None):
        status = self.process.wait(patience_s or PATIENCE_S)
        self.process = None
        return status

    def stop(self):
        self.process.terminate()
        assert self.wait() == 0, self.log

    def kill(self):
        self.process.kill()
        self.wait()


def has_stopped(process_id):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        threads = Path(f"/proc/{process_id}/task").glob("*/stat")
        return all(each.read_text().rsplit(") ", 1)[1][0] in "TZ" for each in threads)


@contextlib.contextmanager
def frozen(process_id):
    os.kill(process_id, signal.SIGSTOP)
    try:
        # On a busy machine, threads run on for a while after the signal.
        wait_for(lambda: has_stopped(process_id), "every thread to stop")
        yield
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.kill(process_id, signal.SIGCONT)
