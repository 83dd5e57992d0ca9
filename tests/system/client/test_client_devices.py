"""Finding GPUs, testing them, and what happens when one is bad."""

import contextlib
import json
import os
import shutil
import signal

from rig.gpus import ARGON_ATOMS, SELF_TEST_ATOMS, Gpus, card
from rig.processes import run, wait_for
from rig.systems import BLOW_UP, ENDLESS, ONE_PERCENT, frame_steps_of, write_blow_up


def test_a_card_keeps_its_id_and_its_rules_when_the_order_changes(idle):
    client = idle.network.client()
    gpus = Gpus(client, 3, 4)
    client.set("--device", "opencl:1", use="false")
    for order in ((3, 4), (4, 3)):
        gpus.plug_in(*order)
        listed = gpus.listed()
        assert [listed[card(bus)]["index"] for bus in order] == ["opencl:0", "opencl:1"]
        unused = {name for name, device in listed.items() if device["state"] == "unused"}
        assert unused == {card(4), "cpu"}


def test_when_cuda_does_not_load_the_reason_is_given_and_opencl_is_used(idle):
    gpus = Gpus(idle.network.client(), 3)

    def reason():
        listed = gpus.listed()
        assert (list(listed), listed[card(3)]["index"]) == ([card(3), "cpu"], "opencl:0")
        return listed[card(3)]["detail"]

    assert "NVIDIA driver" in reason()
    gpus.install_cuda(12_000, {3: (8, 6)})
    assert "the driver is too old (it has CUDA 12.0, and 12.2 is needed)" in reason()
    gpus.install_cuda(13_000, {3: (5, 2)})
    assert "the card is too old (compute capability 5.2, and 6.0 is needed)" in reason()
    gpus.install_cuda(13_000, {3: (8, 6)}, status=803)
    assert "does not start (error 803: the kernel's driver" in reason()


def test_a_card_that_cuda_lists_but_cannot_run_is_used_through_opencl(alone, argon):
    alone.add_project(argon)
    client = alone.network.client()
    gpus = Gpus(client, 3)
    gpus.install_cuda(13_000, {3: (8, 6)})
    # With both plugins loaded, the core must also get to its end.
    assert run("foldpost-core", "survey", input="{}", env=client.full_environment()).stderr == ""
    assert gpus.listed()[card(3)]["index"] == "cuda:0"
    client.start(units=1, device=None)
    assert client.wait(180) == 0
    assert "cuda:0 fails its self-test" in client.log
    assert "OpenCL" in alone.records("manifest")[0]["engine"]


def test_a_job_for_a_card_that_has_gone_does_not_land_on_its_neighbour(idle):
    client = idle.network.client()
    Gpus(client, 4)
    job = json.dumps({"device": f"opencl:{card(3)}"})
    done = run("foldpost-core", "self-test", input=job, env=client.full_environment(), check=False)
    assert f"there is no device opencl:{card(3)}" in done.stdout


def test_a_gpu_whose_driver_comes_late_takes_over_from_the_cpu(alone, argon):
    alone.add_project(argon, **ENDLESS)
    client = alone.network.client()
    gpus = Gpus(client, 3)
    driver = gpus.controls / "pocl.icd"
    installed, client.environment["OCL_ICD_VENDORS"] = (
        client.environment["OCL_ICD_VENDORS"],
        str(driver),
    )
    client.start(device=None)
    on_cpu = client.wait_for_steps()
    shutil.copy(installed, driver)
    client.command("resume")
    client.wait_for_log("opencl:0 passes its self-test", patience_s=180)
    assert client.wait_for_device("running", name=card(3))["ticket"] == on_cpu["ticket"]
    assert client.device("cpu")["state"] == "unused"


def test_every_gpu_gets_one_core_and_the_cpu_only_if_asked(alone, argon):
    alone.add_project(argon, clones=4, **ENDLESS)
    client = alone.network.client()
    gpus = Gpus(client, 3, 4)
    gpus.heat(60)
    client.start(device=None)
    wait_for(lambda: client.status()["running"] == 2, "both GPUs to run", 180)
    wait_for(lambda: len(client.cores()) == 2, "a core on each")
    assert {ticket["device"] for ticket in alone.records("ticket")} == {card(3), card(4)}
    assert client.device("cpu")["state"] == "unused"

    client.command("pause", "--device", card(3))
    client.wait_for_device("paused", name=card(3))
    client.set("--device", "cpu", use="true")
    client.wait_for_device("running")
    assert client.device(card(4))["state"] == "running"
    assert alone.count_records("ticket") == 3
    client.set("--device", "cpu", use=None)
    client.wait_for_device("unused")
    client.wait_for_receipts(1)


def test_a_gpu_at_its_temperature_limit_rests_until_it_has_cooled(alone, argon):
    alone.add_project(argon, **ENDLESS)
    client = alone.network.client()
    gpus = Gpus(client, 3)
    client.set(max_temperature="80")
    client.start(device=None)
    client.wait_for_log("passes its self-test", patience_s=180)
    client.wait_for_device("running", "temperature cannot be read", card(3))

    def steps_at(degrees):
        gpus.heat(degrees)
        wait_for(lambda: client.device(card(3)).get("temperature") == degrees, "the reading")
        return client.status()["units"][0]["steps_done"]

    assert steps_at(78) < steps_at(79)
    assert steps_at(80) == steps_at(78) == steps_at(76)
    assert "cooling down" in client.device(card(3))["reason"]
    client.wait_for_steps(steps_at(74) + 1)


def test_a_broken_gpu_fetches_nothing_and_pauses_alone_until_it_is_mended(alone, argon):
    alone.add_project(argon, clones=3, **ENDLESS)
    client = alone.network.client()
    gpus = Gpus(client, 3, 4)
    gpus.spoil(4, SELF_TEST_ATOMS)
    client.start(device=None)
    client.wait_for_log("is set aside", patience_s=180)
    reason = client.wait_for_device("failed", name=card(4))["reason"]
    assert "its forces are 20 kJ/mol/nm from the CPU platform's" in reason
    assert "sandbox" not in reason
    client.wait_for_steps()
    assert [ticket["device"] for ticket in alone.records("ticket")] == [card(3)]

    gpus.spoil(4)
    client.command("resume")
    client.wait_for_device("running", name=card(4))


def test_a_gpu_that_goes_wrong_in_a_unit_saves_no_bad_state_and_is_tested_again(alone, argon):
    alone.add_project(argon, checkpoint_steps=1000, steps=300_000, frame_steps=500)
    client = alone.network.client()
    gpus = Gpus(client, 3)
    client.start(device=None)
    wait_for(lambda: client.checkpointed() >= 3000, "checkpoints that count", 180)
    gpus.spoil(3, ARGON_ATOMS, SELF_TEST_ATOMS)
    client.wait_for_log("over the limit of 5; trying again from the last checkpoint")
    # The status follows the log by up to half a second.
    wait_for(lambda: client.device(card(3))["state"] != "running", "the status to follow")
    checked = client.status()["units"][0]["steps_done"]
    wait_for(lambda: client.status()["receipts"], "its good steps to be handed back", 180)
    client.wait_for_device("failed", "fails its self-test", card(3))
    wait_for(lambda: alone.project()["steps_done"] == checked, "those steps to be used")
    alone.wait_for_log("its host had trouble. On ")
    assert "over the limit of 5" in alone.records("manifest")[0]["trouble"]
    assert alone.count_records("ticket") == 1


def test_restarts_are_bounded_even_with_progress_and_across_runs(alone, argon):
    alone.add_project(argon, checkpoint_steps=ONE_PERCENT // 8, **ENDLESS)
    client = alone.network.client()
    client.start(units=1)

    def saved():
        with contextlib.suppress(StopIteration, FileNotFoundError):
            return next(client.folder.glob("units/*/work/checkpoint")).read_bytes()

    reached = 0
    for deaths in range(1, 11):
        old = (None, saved())
        wait_for(lambda old=old: saved() not in old, "a new checkpoint")
        reached = max(reached, client.checkpointed())
        os.kill(client.core_id(), signal.SIGKILL)
        client.wait_for_log("the core was killed", deaths)
        if deaths == 5:
            client.stop()
            client.start(units=1)
    assert client.wait() == 0
    assert client.log.count("giving it up") == 1
    reached = max(reached, ONE_PERCENT)
    wait_for(lambda: alone.project()["steps_done"] >= reached, "the steps to count")
    steps = alone.project()["steps_done"]
    assert frame_steps_of(alone.export() / "RUN0/CLONE0") == list(range(500, steps + 1, 500))


def test_a_hung_core_is_replaced_but_a_slow_start_is_not(alone, argon):
    alone.add_project(argon, **ENDLESS)
    client = alone.network.client()
    client.set(hang_seconds=2)
    client.start()
    client.wait_for_steps()
    first = client.core_id()
    os.kill(first, signal.SIGSTOP)
    client.wait_for_log("the core hung: it was silent for 2 s")
    wait_for(lambda: client.cores() not in ([], [first]), "another core")
    client.wait_for_steps()
    client.stop()

    # This one never gets past its start, where it waits to read its checkpoint.
    (checkpoint,) = client.folder.glob("units/*/work/checkpoint")
    checkpoint.unlink()
    os.mkfifo(checkpoint)
    client.start()
    client.wait_for_log("the core hung", 2)
    assert "the core hung: it was silent for 6 s" in client.log


def test_a_run_for_some_units_fails_if_no_device_is_fit(alone, argon):
    alone.add_project(argon)
    client = alone.network.client()
    gpus = Gpus(client, 3)
    gpus.spoil(3, SELF_TEST_ATOMS)
    gpus.never_compile_afresh()
    client.start(units=1, device=None)
    assert client.wait(180) == 1
    assert "no device is fit: opencl:0 fails its self-test" in client.log
    assert alone.count_records("ticket") == 0


def test_a_force_that_grows_past_the_limit_is_never_checkpointed(alone, tmp_path):
    alone.add_project(write_blow_up(tmp_path / "pushed"), **BLOW_UP)
    client = alone.network.client()
    client.start(units=1)
    assert client.wait() == 1
    assert "kJ/mol/nm, over the limit of 5e+04" in client.status()["units"][0]["note"]


def test_a_gpus_next_unit_is_set_up_while_this_one_runs(alone, argon):
    alone.add_project(argon, clones=2, steps=30_000, frame_steps=500)
    client = alone.network.client()
    Gpus(client, 3)
    client.start(units=2, device=None)
    first = client.core_id()
    wait_for(lambda: len(client.cores()) == 2, "a second core")
    # Or a short unit could end before the next has been set up.
    os.kill(first, signal.SIGSTOP)
    wait_for(lambda: "ready to follow" in client.log, "the second unit to be set up")
    assert "finished on" not in client.log
    os.kill(first, signal.SIGCONT)
    assert client.wait(300) == 0
    wait_for(lambda: alone.project()["complete"], "both to be used")


def test_by_default_a_gpus_feeder_keeps_its_priority_and_its_checker_gives_way(alone, argon):
    alone.add_project(argon, **ENDLESS)
    client = alone.network.client()
    client.set(priority=None)
    Gpus(client, 3)
    client.start(device=None)
    client.wait_for_log("passes its self-test", patience_s=180)
    client.wait_for_steps()
    core = client.core_id()
    assert os.sched_getscheduler(core) == os.SCHED_OTHER
    assert os.getpriority(os.PRIO_PROCESS, core) == os.getpriority(os.PRIO_PROCESS, 0)

    def has_an_idle_thread():
        with contextlib.suppress(ProcessLookupError):
            threads = map(int, os.listdir(f"/proc/{core}/task"))
            return os.SCHED_IDLE in map(os.sched_getscheduler, threads)

    wait_for(has_an_idle_thread, "the CPU's check to be set up")
