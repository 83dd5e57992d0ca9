"""OpenMM's real CUDA plugin and NVRTC, in the sandbox, on the stand-in driver."""

import json
import os
import re
import shutil
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import numpy
import openmm
import pytest

from rig.core_runs import Core, Imported
from rig.cuda import StandInDriver
from rig.gpus import ARGON_ATOMS, POCL, TOOLCHAIN, shared_kernels
from rig.processes import BUILD, wait_for, write_whole
from rig.systems import STEP_PS, frame_steps_in, write_argon, write_inert_water

ENDLESS = 10**9
OUT_OF_MEMORY, LAUNCH_FAILED = 2, 719
# The stand-in's settings differ by far more than a crowded machine's noise.
SLOW, FAST = 2000, 200


@pytest.fixture(scope="session")
def water(tmp_path_factory):
    return Imported(write_inert_water(tmp_path_factory.mktemp("water")))


class Card:
    def __init__(self, folder, kernels):
        self.folder, self.kernels = folder, kernels
        self.driver = StandInDriver(folder / "driver")
        self.behave = self.driver.behave
        self.cores = []

    def start(self, job, name="run"):
        log = self.folder / f"core{len(self.cores)}.log"
        self.cores.append(Core(name, job, self.driver, self.kernels, log))
        return self.cores[-1]

    def hide_real_load(self):
        """Gives the file that says for how many nanoseconds a core has waited for a processor."""
        write_whole(file := self.driver.folder / "schedstat", "0 0")
        library = shutil.copy(BUILD / "tests/libwaiting-time.so", self.driver.folder)
        self.driver.environment |= {"LD_PRELOAD": library, "WAITING_TIME": str(file)}
        return file

    def job(self, run, steps=1000, tuned=False, **unit):
        job = run.job(tempfile.mkdtemp(dir=self.folder), steps, **unit)
        return job | ({"tuning_file": str(self.folder / "tuning.json")} if tuned else {})


@pytest.fixture
def card(tmp_path, tmp_path_factory):
    # All the tests share their compiled kernels, as a client's units do.
    kernels = tmp_path_factory.getbasetemp().parent / "cuda-kernels"
    kernels.mkdir(exist_ok=True)
    card = Card(tmp_path, kernels)
    yield card
    for core in card.cores:
        core.close()


def kernels_in(folder):
    return {
        name for file in folder.iterdir() for name in re.findall(r"\.entry (\w+)", file.read_text())
    }


def test_a_unit_steps_is_killed_and_goes_on_from_its_checkpoint(card, water):
    job = card.job(water, 3000, checkpoint_steps=500)
    first = card.start(job)
    first.read_until(lambda message: message["progress"]["checkpointed"])
    first.close()
    result = card.start(job).result()
    assert (result["steps"], result["resumed_at"] > 0, len(result["seeds"])) == (3000, True, 2)
    assert "CUDA, mixed" in result["engine"]
    assert frame_steps_in(Path(job["folder"], "frames")) == list(range(500, 3001, 500))


def test_the_self_test_reaches_the_neighbour_list_and_fails_a_card_with_no_forces(card):
    card.kernels = card.folder / "kernels"
    card.kernels.mkdir()
    error = card.start({"device": "cuda:0"}, "self-test").answer()["error"]
    assert "from the CPU platform's" in error
    assert {"findBlocksWithInteractions", "gridSpreadCharge"} <= kernels_in(card.kernels)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"context_error": OUT_OF_MEMORY}, "the GPU is out of memory: .* out of memory$"),
        ({"memory_kb": 1500}, "the GPU is out of memory: Error creating array .* out of memory$"),
        (
            {"fault_step": 100, "error": LAUNCH_FAILED},
            r"the GPU or its driver has failed: Error .*"
            r"CUDA_ERROR_LAUNCH_FAILED \(719\): unspecified launch failure$",
        ),
        ({"fault_step": 100}, "the simulation is unstable: Particle coordinate is NaN"),
    ],
)
def test_a_failure_is_told_by_its_kind_and_in_the_drivers_words(card, water, fault, words):
    card.behave(**fault)
    core = card.start(card.job(water))
    assert re.match(words, core.answer()["error"])
    assert core.process.wait() == 1


@pytest.mark.parametrize(
    ("behaviour", "unit", "has_stream"),
    [
        ({"step_us": SLOW, "stream_step_us": FAST}, {}, True),
        ({"step_us": FAST, "stream_step_us": SLOW}, {}, False),
        ({"step_us": SLOW, "stream_step_us": FAST, "stream_is_wrong": True}, {}, False),
        ({"step_us": SLOW, "stream_step_us": FAST}, {"disable_pme_stream": True}, False),
    ],
)
def test_the_pme_stream_is_used_if_it_is_faster_right_and_allowed(
    card, water, behaviour, unit, has_stream
):
    card.behave(**behaviour)
    (card.folder / "tuning.json").write_text(json.dumps({"spin": False}))
    job = card.job(water, ENDLESS, tuned=True, **unit)
    core = card.start(job)
    result = core.stop_once_tuned()
    assert result["settings"] == {"spin": False, "pme_stream": has_stream}
    assert ("changes the forces" in core.log) == ("stream_is_wrong" in behaviour)
    # The trajectory has passed between the two simulations, each with a seed of its own.
    assert len(set(result["seeds"])) == (1 if unit else 2)
    assert result["nanoseconds"] == pytest.approx(result["steps"] * STEP_PS / 1000)
    frames = frame_steps_in(Path(job["folder"], "frames"))
    assert frames == list(range(500, result["steps"] + 1, 500))

    wait_for(lambda: unit or "stream" in (card.folder / "tuning.json").read_text(), "the tuning")
    later = card.start(card.job(water, 1500, tuned=True, **unit)).result()
    assert (later["settings"], len(later["seeds"])) == (result["settings"], 1)


def test_only_the_steps_of_a_trial_cannot_be_replayed(card, water):
    card.behave(step_us=FAST)
    (card.folder / "tuning.json").write_text(json.dumps({"spin": False, "pme_stream": False}))
    job = card.job(water, ENDLESS, tuned=True, stretch_steps=ENDLESS) | {"kind": "0" * 64}
    core = card.start(job)
    core.read_until(lambda message: "is_tuning" not in message["progress"])
    core.read_until(lambda message: message["progress"]["steps"])
    repeats = core.stop_once_tuned()["settings"].get("repeats", False)
    assert "repeatably" in core.log
    stretches = json.loads(Path(job["folder"], "stretches").read_text())["stretches"]
    assert ["seed" in each for each in stretches] == [True, False] + [True] * repeats


def test_the_core_spins_where_blocking_is_slow(card, water):
    card.behave(step_us=FAST, wake_us=SLOW)
    card.hide_real_load()
    job = card.job(water, ENDLESS, tuned=True, disable_pme_stream=True)
    core = card.start(job)
    assert core.stop_once_tuned()["settings"]["spin"]
    assert "spinning without the PME stream has" in core.log


def test_a_spinning_core_goes_over_to_blocking_when_the_machine_gets_busy(card, water):
    known = {"spin": True, "pme_stream": False}
    (card.folder / "tuning.json").write_text(json.dumps(known))
    waiting = card.hide_real_load()
    core = card.start(card.job(water, ENDLESS, tuned=True))
    core.read_until(lambda message: message["progress"]["steps"])

    def has_noticed(_):
        write_whole(waiting, f"0 {time.monotonic_ns()}")
        return "on a busy machine" in core.log

    core.read_until(has_noticed)
    assert not core.stop_once_tuned()["settings"]["spin"]
    assert json.loads((card.folder / "tuning.json").read_text()) == known


def test_a_core_that_starts_on_a_busy_machine_does_not_spin(card, water):
    (card.folder / "tuning.json").write_text(json.dumps({"spin": True, "pme_stream": False}))
    card.hide_real_load()
    del card.driver.environment["WAITING_TIME"]
    assert not card.start(card.job(water, 500, tuned=True)).result()["settings"]["spin"]


@pytest.mark.parametrize("free_mb", [6000, 100])
def test_the_next_unit_is_set_up_ahead_if_the_card_has_room(card, water, free_mb):
    card.behave(free_mb=free_mb)
    job = card.job(water, 500) | {"waits_for_turn": True}
    core = card.start(job)
    assert core.read_until(lambda _: True) == {"stage": "waiting_for_turn"}
    assert ("has no room" in core.log) == (free_mb == 100)
    assert os.listdir(job["folder"]) == []
    core.tell("turn")
    core.read_until(lambda message: message.get("stage") == "left_device")
    assert core.result()["steps"] == 500


def test_a_unit_does_not_wait_for_a_cpu_that_takes_too_long_to_compare(card, tmp_path):
    # All pairs, each of a hundred terms: it takes the stand-in no time, and the CPU many seconds.
    terms = "+".join(f"sin({number}*r)" for number in range(1, 100))
    costly = openmm.CustomNonbondedForce(f"1e-12*({terms})")
    project = write_inert_water(tmp_path / "costly")
    run = Imported(project)
    system = openmm.XmlSerializer.deserialize((project / "system.xml").read_text())
    system.removeForce(0)
    for _ in range(system.getNumParticles()):
        costly.addParticle([])
    system.addForce(costly)
    run.replace_system(system)
    core = card.start(card.job(run, 500) | {"comparison_limit": 100})
    assert core.result()["steps"] == 500
    assert "the CPU has not checked the GPU's forces within" in core.log


def test_a_trajectory_that_changes_simulations_loses_nothing(card, tmp_path):
    """On OpenCL, which really computes."""
    charges = openmm.NonbondedForce()
    charges.setNonbondedMethod(openmm.NonbondedForce.PME)
    charges.setCutoffDistance(0.6)
    for atom in range(ARGON_ATOMS):
        charges.addParticle(0.01 * (-1) ** atom, 1, 0)
    counting = openmm.CustomIntegrator(STEP_PS)
    counting.addGlobalVariable("count", 0)
    counting.addComputeGlobal("count", "count + 1")
    counting.addComputePerDof("v", "v + dt * f / m")
    counting.addComputePerDof("x", "x + dt * v")
    imported = Imported(write_argon(tmp_path / "charged", counting, [charges], smooth=True))
    card.driver = SimpleNamespace(folder=TOOLCHAIN, environment=POCL)
    card.kernels = shared_kernels()
    job = card.job(imported, ENDLESS, tuned=True, globals_steps=500) | {"device": "opencl:0"}
    result = card.start(job).stop_once_tuned()
    assert len(result["seeds"]) == 2
    counts = numpy.fromfile(Path(job["folder"], "globals")).reshape(-1, 2)[:, 1]
    assert list(counts) == list(range(500, result["steps"] + 1, 500))
    assert "result" in imported.check(job, result)
