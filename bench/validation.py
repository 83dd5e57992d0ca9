"""What a work server's checks catch, what they wrongly reject, and what they cost."""

import collections
import contextlib
import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from bench.report import Figures, Options, Report
from rig import wire
from rig.forgeries import FORGERIES
from rig.host import Host
from rig.network import Network, Server
from rig.processes import BIN, BUILD, ENVIRONMENT
from rig.zoo import KINDS

FORGED_KINDS = ("langevin", "custom-integrator", "barostat", "virtual-sites", "implicit-solvent")
STEPS = 200


@contextlib.contextmanager
def running(server: Server, project: Path, name: str, **options: Any) -> Any:
    """The only project that is issued meanwhile."""
    server.add_project(project, name, **options)
    yield
    server.staff("project", "pause", name)


def try_honest(server: Server, projects: dict[str, Path], count: int) -> dict[str, list[Figures]]:
    """Each is from a new device, so is checked in full. Every third is handed back early."""
    verdicts: dict[str, list[Figures]] = {}
    for place, (kind, project) in enumerate(projects.items()):
        print(f"Honest results: {kind}.", file=sys.stderr)
        with running(server, project, kind, clones=3, gens=count, steps=STEPS):
            for number in range(len(range(place, count, len(projects)))):
                host = Host()
                result = host.compute(
                    host.take(server), 2 + 37 * number % STEPS if number % 3 == 1 else None
                )
                verdicts.setdefault(kind, []).append(host.complete(server, result))
    return verdicts


def try_forged(server: Server, projects: dict[str, Path]) -> dict[str, list[Figures]]:
    verdicts: dict[str, list[Figures]] = collections.defaultdict(list)
    for kind, project in projects.items():
        print(f"Bad results: {kind}.", file=sys.stderr)
        with running(server, project, f"forged-{kind}", clones=2 + len(FORGERIES), steps=STEPS):
            other = Host().work(server)
            other.host.complete(server, other)
            for name, forge in FORGERIES.items():
                host = Host()
                verdicts[name].append(
                    host.complete(server, forge(host.work(server), other)) | {"system": kind}
                )
    return verdicts


def seconds_on_cpu(process_id: int) -> float:
    return (
        sum(
            int(each.read_text().split()[0])
            for each in Path(f"/proc/{process_id}/task").glob("*/schedstat")
        )
        / 1e9
    )


def check_job(server: Server, name: str, result: Any) -> Figures:
    """What the server would ask its core, for a result of the project `name`."""
    ticket, folder = wire.fields(result.ticket), server.network.folder / result.id
    folder.mkdir()
    for file, data in result.files.items():
        (folder / file).write_bytes(data)
    inputs = {each["name"]: each["sha256"] for each in ticket["inputs"]}
    job: Figures = result.manifest_fields | {
        "unit": ticket["unit"],
        "run": server.project(name)["runs"][0],
        "inputs": {file: str(server.blob(digest)) for file, digest in inputs.items()},
        "system": inputs["system"],
        "result": {file: str(folder / file) for file in result.files},
    }
    return job


@contextlib.contextmanager
def timed_checker(program: Path) -> Iterator[Callable[..., float]]:
    """Gives a call that has jobs checked, and says the mean CPU ms of one."""
    pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    one_thread = ENVIRONMENT | {"OPENMM_CPU_THREADS": "1"}
    with subprocess.Popen([program, "checker"], text=True, env=one_thread, **pipes) as core:

        def milliseconds(*jobs: Figures) -> float:
            assert core.stdin and core.stdout
            before = seconds_on_cpu(core.pid)
            for asked in jobs:
                print(json.dumps(asked), file=core.stdin, flush=True)
                while "progress" in (answer := json.loads(core.stdout.readline())):
                    pass
                if "result" not in answer:
                    raise SystemExit(f"the checker said {answer}")
            return 1000 * (seconds_on_cpu(core.pid) - before) / len(jobs)

        milliseconds({})
        yield milliseconds


def time_checks(server: Server, project: Path, name: str, repeats: int) -> Figures:
    """The server's own checker, given two real results of ten frames in turns."""
    with running(server, project, name, clones=2, steps=20, frame_steps=2):
        jobs = [check_job(server, name, Host().work(server)) for _ in range(2)]
    for job in jobs:
        job["earlier_potential"] = job["energies"]["start_potential"]
    with timed_checker(BIN / "foldpost-core") as milliseconds:
        return {
            "atoms": jobs[0]["run"]["atoms"],
            "first_ms": milliseconds(jobs[-1]),
            "full_ms": milliseconds(*repeats * jobs),
            "without_energy_ms": milliseconds(
                *(job | {"skip": ["energy"]} for job in repeats * jobs)
            ),
        }


def describe(figures: Figures, forged: dict[str, list[Figures]]) -> str:
    lines = [f"Caught {figures['caught']:.1%} of {figures['bad_results']} bad results:"]
    for name, verdicts in forged.items():
        passed = [each["system"] for each in verdicts if each["outcome"] != "invalid"]
        lines.append(
            f"  {name:<40}"
            + (f"PASSED on {', '.join(passed)}" if passed else verdicts[-1]["reason"])
        )
    lines.append(
        f"False alarms: {figures['false_alarms']} in {figures['honest_results']} honest results "
        f"of {figures['kinds_of_system']} kinds of system."
    )
    lines += [f"  {each}" for each in figures["alarms"]]
    lines.append("CPU ms for a check: the first of a system, then with and without the energy")
    lines += [
        "  {atoms:>7,} atoms: {first_ms:.0f}, {full_ms:.1f}, {without_energy_ms:.1f}".format(**each)
        for each in figures["costs"]
    ]
    return "\n".join(lines)


def run(options: Options) -> Report:
    projects = {kind: write(options.folder / kind) for kind, write in KINDS.items()}
    with Network(options.folder) as network:
        server = network.add("origin", "work")
        server.start()
        honest = try_honest(server, projects, 2 * len(KINDS) if options.quick else 500)
        forged = try_forged(
            server, {kind: projects[kind] for kind in FORGED_KINDS[: 1 if options.quick else None]}
        )
        timed = {"small": projects["langevin"]} | (
            {} if options.quick else {"villin": BUILD / "examples/villin"}
        )
        costs = [time_checks(server, project, name, 10) for name, project in timed.items()]
        unchecked = int(server.sql("SELECT count(*) FROM units WHERE NOT energy_checked").stdout)
    bad = [each for verdicts in forged.values() for each in verdicts]
    alarms = [
        f"{kind}: {each.get('reason')}"
        for kind, verdicts in honest.items()
        for each in verdicts
        if each["outcome"] != "used"
    ]
    figures: Figures = {
        "caught": sum(each["outcome"] == "invalid" for each in bad) / len(bad),
        "bad_results": len(bad),
        "kinds_of_bad_result": len(forged),
        "false_alarms": len(alarms),
        "honest_results": sum(map(len, honest.values())),
        "kinds_of_system": len(honest),
        "alarms": alarms,
        "check_cpu_ms": costs[-1]["full_ms"],
        "costs": costs,
    }
    targets = {
        "every bad result is caught": figures["caught"] == 1,
        "no honest result is rejected": not alarms,
        "every result was checked in full": unchecked == 0,
    }
    return Report(figures, describe(figures, forged), targets)
