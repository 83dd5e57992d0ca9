"""The demo, the GPU check's pack and ./dev."""

import json
import os
import re
import shutil
import signal
import subprocess
import tarfile

import mdtraj
import pytest

from rig.processes import BIN, BUILD, ROOT, build, find_child, processes_in, run, wait_for


def test_the_demo_plays_the_outage_and_can_leave_its_servers_running(tmp_path):
    folder = tmp_path / "demo"
    story = run("foldpost", "demo", "--keep", "--dir", folder, timeout=300, env=os.environ).stdout
    try:
        assert run("foldpost", "status", "--server", folder / "alpha").stdout.startswith("alpha")
    finally:
        for server in re.search(r"kill ([\d ]+)\n", story)[1].split():
            os.kill(int(server), signal.SIGTERM)
        wait_for(lambda: not processes_in(folder), "the servers to stop")
    assert re.search(r"42 +Team 42 +3000 +3\n", story)
    trajectory = re.search(r"\S+/trajectory\.xtc", story)[0]
    assert (
        mdtraj.load(trajectory, top=trajectory.replace("trajectory.xtc", "topology.pdb")).n_frames
        == 20
    )


def test_the_demo_fails_when_a_step_does_not_happen(tmp_path):
    folder = tmp_path / "demo"
    with subprocess.Popen(
        [BIN / "foldpost", "demo", "--dir", folder],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as demo:
        assert any("are up" in line for line in demo.stdout)
        os.kill(find_child(demo.pid, "/relay"), signal.SIGKILL)
        story, error = demo.communicate(timeout=300)
    assert demo.returncode == 1
    assert "relay was killed" in error
    assert "receipt" not in story
    wait_for(lambda: not processes_in(folder), "the demo's processes to end")


@pytest.mark.skipif("FOLDPOST_SANITIZE" in os.environ, reason="the pack is of the plain build")
def test_the_gpu_checks_pack_runs_with_the_checkout_and_toolchain_hidden(tmp_path):
    build("gpu-check-pack")
    with tarfile.open(BUILD / "dist/foldpost-gpu-check.tar.gz") as archive:
        assert sum(member.size for member in archive) < 60_000_000
        archive.extractall(tmp_path, filter="data")
    shutil.copy(BUILD / "tests/without-landlock", tmp_path)
    hide_and_run = 'mount -t tmpfs none "$1" && test ! -e "$1/build" && shift && exec "$@"'

    def check(*arguments, launcher=()):
        command = ["unshare", "--map-root-user", "--mount", "sh", "-c", hide_and_run, "sh", ROOT]
        done = subprocess.run(
            [*command, *launcher, tmp_path / "gpu-check/run", *arguments],
            env={"PATH": os.defpath},
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=480,
        )
        report = json.loads((tmp_path / "gpu-check.json").read_text())
        assert done.returncode == (0 if report["passed"] else 1), done.stdout + done.stderr
        return report

    report = check("--device", "cpu")
    assert report["failed"] == [], report
    assert (report["sandbox"]["works_at"], report["villin"]["atoms"]) == ("full", 8867)
    assert report["villin_forces"]["single"]["force_rmse"] < 0.1
    assert report["villin_kill_and_resume"]["resumed_at"] > 0
    assert len(report["villin_speed"]["ratios"]) == 1
    assert all(str(tmp_path) in path for path in report["villin_libraries"].values())
    assert "there is no device cuda:99" in check("--device", "cuda:99")["machine"]["error"]

    # With no systems to run, it still tries each part that it can.
    shutil.rmtree(tmp_path / "gpu-check/examples")
    report = check("--device", "cpu", launcher=[tmp_path / "without-landlock"])
    assert (report["sandbox"]["works_at"], report["failed"]) == ("no-network", ["villin"])


def test_dev_says_how_to_get_a_package_manager(tmp_path):
    for name in ("dev", "environment.yml"):
        shutil.copy(ROOT / name, tmp_path)
    shutil.copytree(ROOT / "packaging/cuda", tmp_path / "packaging/cuda")
    (tmp_path / "bin").mkdir()
    for tool in ("bash", "cat", "dirname", "flock", "head", "mkdir"):
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
    done = subprocess.run(
        [tmp_path / "dev", "demo"], env={"PATH": tmp_path / "bin"}, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert "micromamba-installation" in done.stderr
