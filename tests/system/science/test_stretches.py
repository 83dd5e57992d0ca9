"""That a stretch repeats exactly in another process, from its start and its seed."""

import json
from pathlib import Path

import pytest

from rig import wire
from rig.core_runs import PATIENCE_S, Imported
from rig.donors import cpu_kind
from rig.gpus import POCL, shared_kernels
from rig.processes import ENVIRONMENT, run
from rig.zoo import KINDS

UNIT = {"frame_steps": 15, "series_steps": 10, "stretch_steps": 40, "draw_velocities_at": 200}


def run_job(job):
    Path(job["folder"]).mkdir(exist_ok=True)
    caches = {"POCL_CACHE_DIR": str(shared_kernels() / "pocl/kcache")}
    options = {"env": ENVIRONMENT | POCL | caches, "timeout": PATIENCE_S}
    output = run("foldpost-core", "run", input=json.dumps(job) + "\n", **options).stdout
    return json.loads(output.splitlines()[-1])["result"]


def job_of(imported, folder, steps, device="cpu", **unit):
    job = imported.job(folder, steps, device, **(UNIT | unit)) | {"kind": cpu_kind()}
    job["limits"]["kept_states"] = 10
    return job


def read(folder, name):
    return (folder / name).read_bytes()


def replay(imported, host, stretches, end, folder, device="cpu"):
    first = stretches[0]
    job = job_of(
        imported, folder, end - first["first_step"], device, first_step=first["first_step"]
    )
    job["unit"]["replay"] = {"kind": cpu_kind(), "stretches": stretches}
    if "start" in first:
        job["inputs"]["state"] = str(host / f"stretch-{first['start']['sha256']}")
        del job["unit"]["draw_velocities_at"]
    run_job(job)
    return folder


@pytest.mark.parametrize(
    ("kind", "device"),
    [
        *((kind, "cpu") for kind in KINDS),
        ("langevin", "opencl:0"),
        pytest.param("barostat", "opencl:0", marks=pytest.mark.slow),
    ],
)
def test_each_stretch_repeats_across_checkpoints_and_a_resume(tmp_path, kind, device):
    imported, host = Imported(KINDS[kind](tmp_path / "project")), tmp_path / "host"
    for steps in (53, 120):
        run_job(job_of(imported, host, steps, device, checkpoint_steps=7))
    stretches = json.loads(read(host, "stretches"))["stretches"]
    starts = [each["first_step"] for each in stretches]
    assert {0, 40, 53} <= set(starts) and len({each["seed"] for each in stretches}) == len(starts)

    ends = [each["start"]["sha256"] for each in stretches[1:]] + [wire.sha256(read(host, "state"))]
    parts = [
        replay(imported, host, [each], end, tmp_path / f"from-{each['first_step']}", device)
        for each, end in zip(stretches, [*starts[1:], 120], strict=True)
    ]
    assert [wire.sha256(read(each, "state")) for each in parts] == ends
    whole = replay(imported, host, stretches, 120, tmp_path / "whole", device)
    assert read(whole, "state") == read(host, "state")
    for name in ("frames", "series"):
        assert b"".join(read(each, name) for each in parts) == read(whole, name) == read(host, name)


def test_another_seed_ends_elsewhere(tmp_path):
    imported, host = Imported(KINDS["langevin"](tmp_path / "project")), tmp_path / "host"
    run_job(job_of(imported, host, 80))
    last = json.loads(read(host, "stretches"))["stretches"][-1]
    other = replay(imported, host, [last | {"seed": last["seed"] ^ 2}], 80, tmp_path / "other")
    assert read(other, "state") != read(host, "state")


def test_a_unit_that_moves_to_another_kind_of_device_has_no_stretches(tmp_path):
    imported, host = Imported(KINDS["langevin"](tmp_path / "project")), tmp_path / "host"
    run_job(job_of(imported, host, 50))
    assert (host / "stretches").exists()
    assert run_job(job_of(imported, host, 100) | {"kind": "0" * 64})["steps"] == 100
    assert not (host / "stretches").exists()


def test_a_cpu_has_a_kind_only_on_one_thread():
    def kind_with(threads):
        environment = ENVIRONMENT | {"OPENMM_CPU_THREADS": threads}
        done = run("foldpost-core", "self-test", input='{"device": "cpu"}\n', env=environment)
        return json.loads(done.stdout)["result"].get("kind")

    assert (kind_with("1"), kind_with("2")) == (cpu_kind(), None)
