"""Which results a work server checks in full, and in what surroundings."""

import json
import os
import signal
import struct
from pathlib import Path

import numpy
import pytest

from rig import wire, zoo
from rig.core_runs import Imported
from rig.forgeries import FORGERIES, with_frames
from rig.host import Host
from rig.processes import HOUR, find_child, run
from rig.schema import GIVE_NAMES_BACK, UNDO_SCHEMA_17
from rig.systems import STEP_PS, frame_steps_in, write_argon

UNDO_SCHEMA_7 = f"""{UNDO_SCHEMA_17}
    DROP TABLE failed_units, device_checks, result_marks, archived_files;
    ALTER TABLE trajectories DROP halted CASCADE, DROP planned_step CASCADE,
      DROP redraw_gen CASCADE;
    ALTER TABLE units DROP used_at, DROP energy_checked;
    UPDATE runs
      SET spec = spec::jsonb #- '{{facts,custom_integrator}}' #- '{{facts,constraint_tolerance}}';
    DELETE FROM schema_versions WHERE version = 7"""


def count_checked(server):
    return int(server.sql("SELECT count(*) FROM units WHERE energy_checked").stdout)


def forged(server, host, kind):
    return host.complete(server, FORGERIES[kind](host.work(server), None))


def test_checks_thin_out_as_a_record_grows_and_an_invalid_result_brings_them_back(
    alone, argon, host
):
    alone.add_project(argon, gens=100, steps=20, frame_steps=10)
    for _ in range(5):
        host.complete(alone)
    assert count_checked(alone) == 5
    alone.sql("UPDATE device_checks SET passed = 1000")
    for _ in range(20):
        host.complete(alone)
    assert count_checked(alone) < 15

    points = int(alone.stats()[0][1])
    assert forged(alone, host, "too hot")["outcome"] == "invalid"
    assert "potential energy is" in forged(alone, host, "a false energy")["reason"]
    assert int(alone.stats()[0][1]) == points
    before = count_checked(alone)
    for _ in range(5):
        host.complete(alone)
    assert (count_checked(alone) - before, alone.project()["units_used"]) == (5, 30)


def test_one_confined_core_checks_result_after_result_and_is_replaced_if_it_dies(
    alone, argon, host
):
    alone.add_project(argon, gens=4)
    host.complete(alone)
    checker = find_child(alone.process.pid, "checker")
    status = Path(f"/proc/{checker}/status").read_text()
    assert "Seccomp:\t2" in status and "NoNewPrivs:\t1" in status
    forged(alone, host, "no frames")
    host.complete(alone)
    assert find_child(alone.process.pid, "checker") == checker
    os.kill(checker, signal.SIGSEGV)
    assert host.complete(alone)["outcome"] == "used"
    assert find_child(alone.process.pid, "checker") not in (None, checker)


def spoil_a_middle_frame(result):
    return with_frames(
        result, lambda frames: numpy.multiply(frames["xyz"][1], 1.1, frames["xyz"][1])
    )


def move_first_atom(result):
    return result.with_state(lambda state: state.positions.put(0, state.positions[0, 0] + 0.002))


@pytest.mark.parametrize(
    "kind, spoil, reason, check",
    [
        (
            "custom-force",
            lambda result: result.with_state(
                lambda state: state.parameters.update({b"lambda": 51})
            ),
            "its parameter lambda has changed",
            "parameters",
        ),
        ("vacuum", spoil_a_middle_frame, "a frame breaks the constraint", "constraints"),
        ("frozen-atoms", move_first_atom, "the frozen atom 0 has moved", "constraints"),
        (
            "langevin",
            lambda result: FORGERIES["too cold"](result, None),
            "its temperature is",
            "temperature",
        ),
    ],
    ids=["parameter", "frame", "frozen atom", "temperature"],
)
def test_a_project_may_skip_a_check(alone, tmp_path, host, kind, spoil, reason, check):
    alone.add_project(zoo.KINDS[kind](tmp_path / kind))
    assert reason in host.complete(alone, spoil(host.work(alone)))["reason"]
    alone.staff("project", "set", "argon", "--skip-checks", check)
    assert host.complete(alone, spoil(host.work(alone)))["outcome"] == "used"


def test_two_hosts_that_ran_the_same_unit_are_not_taken_for_copiers(alone, tmp_path):
    alone.add_project(zoo.KINDS["nve"](tmp_path / "nve"), gens=2, timeout="1h")
    Host().complete(alone)
    slow = Host().work(alone)
    alone.clock.shift(2 * HOUR)
    quick = Host().work(alone)
    assert quick.files["state"] == slow.files["state"]
    assert [each.host.complete(alone, each)["outcome"] for each in (quick, slow)] == [
        "used",
        "not_needed",
    ]


def test_a_database_of_schema_6_opens_and_its_runs_are_held_to_no_new_bounds(alone, tmp_path, host):
    alone.add_project(write_argon(tmp_path / "old"), gens=3)
    host.complete(alone)
    alone.stop()
    with alone.postgres_alone():
        assert alone.sql(UNDO_SCHEMA_7).returncode == 0
    alone.start()
    alone.sql(GIVE_NAMES_BACK)
    assert forged(alone, host, "too cold")["outcome"] == "used"
    assert forged(alone, host, "a false energy")["outcome"] == "invalid"
    host.complete(alone)
    assert len((alone.export() / "RUN0/CLONE0/units.csv").read_text().splitlines()) == 4
    alone.network.audit()


def test_a_cold_start_may_warm_to_its_thermostat(alone, tmp_path, host):
    alone.add_project(write_argon(tmp_path / "cold", side=7), temperature=5, steps=500)
    assert host.complete(alone)["outcome"] == "used"


def test_a_job_that_the_core_cannot_read_is_not_blamed_on_the_volunteer():
    answers = run("foldpost-core", "checker", input='{}\n{"steps": 1}\n').stdout.splitlines()
    assert [list(json.loads(each)) for each in answers] == [["result"], ["error"]]


@pytest.mark.parametrize("as_0_2_0_wrote_them", [False, True])
def test_a_result_is_valid_past_the_last_step_that_a_frame_can_count(tmp_path, as_0_2_0_wrote_them):
    imported = Imported(write_argon(tmp_path / "argon"))
    first_step, start = 2**31 - 148, Path(imported.inputs["state"])
    state = wire.State(start.read_bytes())
    state.step, state.time = first_step, first_step * STEP_PS
    start.write_bytes(state.encode())
    job = imported.job(tmp_path, 400, "cpu", first_step=first_step, frame_steps=100)
    output = run("foldpost-core", "run", input=json.dumps(job)).stdout
    result = json.loads(output.splitlines()[-1])["result"]
    frames, steps = tmp_path / "frames", range(first_step + 100, first_step + 401, 100)
    assert frame_steps_in(frames) == [step % 2**31 for step in steps]
    if as_0_2_0_wrote_them:
        data = frames.read_bytes()
        for step in steps:
            data = data.replace(*(struct.pack(">III", 1995, 64, n) for n in (step % 2**31, step)))
        frames.write_bytes(data)
    assert "result" in imported.check(job, result)
