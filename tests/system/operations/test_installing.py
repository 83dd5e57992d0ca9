"""The archives and an installed copy, on machines that have nothing else."""

import contextlib
import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from rig.core_runs import Imported
from rig.cuda import DRIVER_535, DRIVER_580, StandInDriver
from rig.machines import HOME, Lan
from rig.network import flags_of
from rig.processes import BIN, BUILD, ROOT, build, wait_for
from rig.systems import ENDLESS, ONE_PERCENT, frame_steps_of, write_inert_water
from rig.tools import require_tool

pytestmark = pytest.mark.skipif(
    "FOLDPOST_SANITIZE" in os.environ, reason="they are of the plain build"
)

C_LIBRARY = re.compile(
    r".*/(ld-linux[^/]*|ld\.so\.cache|lib(c|m|dl|rt|pthread|resolv|nss_\w+)\.so\.\d)"
)


@pytest.fixture
def lan(tmp_path):
    build("server-archive", "client-archive")
    with contextlib.closing(Lan(tmp_path, ("alpha", "relay", "desk", "lab", "home"))) as lan:
        yield lan


def follow_the_staff_guide(lan):
    """Runs its commands from the top. Gives the files that passed between machines."""
    passed, link = [], None
    for names, block in re.findall(
        r"```sh\n# On (.*)\n([^`]*)```", (ROOT / "docs/staff/guide.md").read_text()
    ):
        for machine in [lan[name] for name in re.split(", | and ", names)]:
            for line in block.splitlines():
                words = line.split()
                if words[0] == "tar":
                    machine.receive(BUILD / "dist" / words[2])
                if words[0] == "scp":
                    (sender, source), (receiver, place) = (
                        (lan[path.split(".")[0]], path.split(":")[1])
                        if ":" in path
                        else (machine, path)
                        for path in words[1:]
                    )
                    passed.append((sender.home / source).read_text())
                    receiver.receive(sender.home / source, place)
                    continue
                output = machine.run(line.replace("LINK", link or ""))
                if "network link" in line:
                    link = output.strip()
                if "client join" in line:
                    # Tests run side by side, and perhaps on a laptop.
                    machine.run("foldpost-client config priority normal")
                    machine.run("foldpost-client config pause_on_battery false")
                if line.endswith("&"):
                    machine.wait_for_log(f"{machine.name}.log", "is serving")
    return passed


def play_the_outage(lan):
    alpha, desk, lab, home = (lan[name] for name in ("alpha", "desk", "lab", "home"))

    def hand_back_part_of_a_unit(meanwhile=lambda: None):
        def is_far_enough():
            units = home.ask("foldpost-client status")["units"]
            return any(
                each["stage"] == "running" and each["steps_done"] > ONE_PERCENT for each in units
            )

        wait_for(is_far_enough, "a unit to be under way")
        meanwhile()
        home.run("foldpost-client hand-back")

    def check_libraries_and_kill_alpha():
        for machine in (alpha, home):
            libraries = machine.libraries_in_use()
            assert any("libOpenMM" in each for each in libraries)
            assert [
                each
                for each in libraries
                if not each.startswith(HOME) and not C_LIBRARY.fullmatch(each)
            ] == []
        alpha.run("kill -9 $!")

    home.run("OPENMM_CPU_THREADS=1 foldpost-client run --device cpu 2>client.log &")
    hand_back_part_of_a_unit(check_libraries_and_kill_alpha)
    home.wait_for_log("client.log", "receipt from relay")
    assert desk.ask("foldpost status")["held"] == 1
    assert "does not answer" in desk.complaint("foldpost status --server alpha")
    assert desk.ask("foldpost donor find --name Ada --server relay")["donors"][0]["units"] == 2

    alpha.run("foldpost-work alpha 2>again.log &")
    alpha.wait_for_log("again.log", "verdict on ours run 0 clone 0 gen 0: used")
    home.run("foldpost-client resume")
    hand_back_part_of_a_unit()
    alpha.wait_for_log("again.log", "verdict on ours run 0 clone 0 gen 1: used")
    steps = lab.ask("foldpost project status ours --server alpha")["steps_done"]
    lab.run("foldpost project export ours out --server alpha")
    every = ENDLESS["frame_steps"]
    assert frame_steps_of(lab.home / "out/RUN0/CLONE0") == list(range(every, steps + 1, every))
    for server in ("alpha", "relay"):
        desk.run(f"foldpost audit --server {server}")


def test_the_staff_guide_and_an_outage_from_the_archives_on_five_machines(lan, argon):
    passed = follow_the_staff_guide(lan)
    assert len(passed) == 5 and not any("PRIVATE" in text for text in passed)
    desk, lab = lan["desk"], lan["lab"]
    assert not list((desk.home / "alpha-backup").rglob("*.key"))
    wait_for(
        lambda: desk.ask("foldpost project status villin --server alpha")["complete"], "villin"
    )

    lab.receive(argon, "argon")
    lengths = " ".join(flags_of(ENDLESS))
    lab.run(f"foldpost project add argon --name ours {lengths} --server alpha")
    assert "limited to the group chemistry" in lab.complaint(
        "foldpost project pause villin --server alpha"
    )
    play_the_outage(lan)
    desk.run("foldpost staff remove net chemist && foldpost network publish net")
    assert "was removed" in lab.complaint("foldpost project status ours --server alpha")

    for home, bundled in ((lan["home"].home, "cuda-nvrtc"), (desk.home, "postgresql")):
        licences = next(home.glob("foldpost-*/licenses"))
        listed = [line.split()[0] for line in (licences / "README").read_text().splitlines()[2:]]
        assert bundled in listed and all(any((licences / name).iterdir()) for name in listed)


def symbols_of(*files, which):
    listing = subprocess.check_output(["x86_64-conda-linux-gnu-nm", "-D", which, *files], text=True)
    return set(re.findall(r" (cu[A-Z]\w+)", listing))


def check_that_driver_535_can_load(libraries):
    driver = BUILD / "env-cuda-compiler/targets/x86_64-linux/lib/stubs/libcuda.so"
    cuda_files = [*libraries.glob("plugins/*CUDA.so"), *libraries.glob("libnvrtc*")]
    cuda_files.append(libraries / "libcufft.so.11")
    imported = symbols_of(*cuda_files, which="--undefined-only")
    assert len(cuda_files) == 7 and "cuLaunchKernel" in imported
    assert imported <= symbols_of(driver, which="--defined-only")

    # cuFFT has its own kernels: as PTX from Maxwell on, and compiled for the newest cards.
    fft = (libraries / "libcufft.so.11").read_bytes()
    assert max(map(float, set(re.findall(rb"\.version (\d+\.\d)", fft)))) <= 8.2
    assert b".target sm_50" in fft and b"-arch sm_120" in fft


def test_the_client_archive_runs_cuda_from_the_oldest_driver_to_the_newest_card(lan):
    home = lan["home"]
    (archive,) = (BUILD / "dist").glob("foldpost-client-*.tar.gz")
    home.receive(archive)
    home.run(f"tar xzf {archive.name} && mv {archive.name.removesuffix('.tar.gz')} client")
    check_that_driver_535_can_load(home.home / "client/lib")
    water = Imported(write_inert_water(lan.folder / "water"))
    home.receive(lan.folder / "water/imported", "inputs")

    for version, capability, target in ((DRIVER_535, (6, 1), 61), (DRIVER_580, (12, 0), 90)):
        StandInDriver(home.home / "driver", version, {3: capability})
        home.run(f"mkdir {target} && export OPENMM_CACHE_DIR=~/{target} TMPDIR=~/{target}")
        home.run("export GPU_CONTROLS=~/driver LD_LIBRARY_PATH=~/driver LD_BIND_NOW=1")
        assert home.ask("client/bin/foldpost-client devices")["devices"][0]["index"] == "cuda:0"

        job = water.job(f"{HOME}/{target}", 500)
        job["inputs"] = {name: f"{HOME}/inputs/{name}" for name in job["inputs"]}
        job["sandbox"] = {"level": "full", "readable": [f"{HOME}/driver"]}
        output = home.run(f"echo '{json.dumps(job)}' | LD_DEBUG=libs client/bin/foldpost-core run")
        assert re.search(r'"result":{"steps":500,.*CUDA, mixed', output), output[-2000:]
        sought = set(re.findall(r"find library=(\S+)", output))
        loaded = {Path(path) for path in re.findall(r"calling init: (\S+)", output)}
        assert "libnvrtc-builtins.so.12.2" in sought <= {path.name for path in loaded}
        assert [
            p for p in map(str, loaded) if not p.startswith(HOME) and not C_LIBRARY.fullmatch(p)
        ] == []

        kernels = "".join(file.read_text() for file in home.home.glob(f"{target}/*_64"))
        assert set(re.findall(r"\.version (\S+)\n\.target (\S+)", kernels)) == {
            ("8.2", f"sm_{target}")
        }
        assert ".entry gridSpreadCharge" in kernels


def test_an_installed_copy_plays_the_demo_without_the_checkout(lan):
    desk = lan["desk"]
    subprocess.run([ROOT / "dev", "install", "my prefix"], cwd=desk.home, check=True)
    assert re.search(r"42 +Team 42 +3000 +3\n", desk.run("'my prefix'/bin/foldpost demo"))

    analyze = require_tool("systemd-analyze")
    units = list(desk.home.glob("my prefix/lib/foldpost/share/systemd/*.service"))
    assert len(units) == 3
    for unit in units:
        verified = subprocess.run(
            [analyze, "verify", "--man=no", unit], capture_output=True, text=True
        )
        assert (verified.returncode, unit.stem in verified.stderr) == (0, False), verified.stderr
        subprocess.run([analyze, "security", "--offline=yes", "--threshold=30", unit], check=True)


def test_the_clients_service_leaves_priorities_to_the_client():
    """A lower one for the whole service would starve the thread that feeds a GPU."""
    unit = (ROOT / "packaging/systemd/foldpost-client.service").read_text()
    keys = set(re.findall(r"^(\w+)=", unit, re.MULTILINE))
    assert "ExecStart" in keys
    assert not {key for key in keys if re.match(r"Nice|Slice|(Startup)?CPU[WSQ]", key)}


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("foldpost dr", "drain"),
        ("foldpost project ex", "extend export"),
        ("foldpost project add --name add --cl", "--clones"),
        ("foldpost server init --role ", "work collect"),
        ("foldpost project add ", ""),
        ("foldpost-client ha", "hand-back"),
    ],
)
def test_bash_completes_commands_options_and_choices(typed, offered):
    script = """source "$1"; shift; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _foldpost "$1"; echo "${COMPREPLY[*]}\""""
    command = [
        "bash",
        "-c",
        script,
        "bash",
        ROOT / "packaging/completion/foldpost.bash",
        *typed.split(" "),
    ]
    done = subprocess.run(
        command, env={"PATH": f"{BIN}:{os.defpath}"}, capture_output=True, text=True
    )
    assert done.stdout == offered + "\n"
