"""How the client joins, and runs, resumes, hands back and gives up units."""

import os
import signal
import stat

from rig import wire
from rig.host import Host
from rig.processes import DAY, ENVIRONMENT, HOUR, error_of, run, wait_for
from rig.systems import ENDLESS, frame_steps_of


def test_joining_makes_a_private_passkey_that_a_second_machine_can_share(alone, argon):
    alone.add_project(argon, clones=2)
    first = alone.network.client('O\'Brien "\\" 李雷')
    for secret in ("passkey", "host.key"):
        assert stat.S_IMODE((first.folder / secret).stat().st_mode) == 0o600
    passkey = (first.folder / "passkey").read_text()
    second = alone.network.client("ada", 0, "--passkey", f" {passkey.upper()}")
    first.run(units=1)
    second.run(units=1)
    tickets = alone.records("ticket")
    assert {ticket["donor"] for ticket in tickets} == {wire.Key.of_passkey(passkey).public}
    assert len({ticket["host"] for ticket in tickets}) == 2
    assert [row[0] for row in alone.stats()] == ['O\'Brien "\\" 李雷', "ada"]


def test_joining_again_changes_the_name_and_keeps_the_keys(idle):
    client = idle.network.client("ada", 7)
    keys = [(client.folder / name).read_text() for name in ("passkey", "host.key")]
    run("foldpost-client", "join", idle.network.link(), "--name", "grace", "--dir", client.folder)
    assert (client.status()["name"], client.status()["team"]) == ("grace", 7)
    assert [(client.folder / name).read_text() for name in ("passkey", "host.key")] == keys

    (client.folder / "client.toml").unlink()
    client.command("join", idle.network.link(), "--name", "ada")
    assert [(client.folder / name).read_text() for name in ("passkey", "host.key")] == keys
    assert (client.folder / "client.toml").read_text().startswith("#")


def test_the_default_folder_is_the_xdg_state_folder(idle):
    state = idle.network.folder / "state"
    run(
        "foldpost-client",
        "join",
        idle.network.link(),
        "--name",
        "ada",
        env=ENVIRONMENT | {"XDG_STATE_HOME": str(state)},
    )
    assert (state / "foldpost/client.toml").exists()


def test_bad_input_to_the_client_names_the_cause(idle):
    join = ["foldpost-client", "join", idle.network.link(), "--dir", idle.network.folder / "new"]
    assert "control character" in error_of(*join, "--name", "tab\there")
    assert "101 bytes" in error_of(*join, "--name", "x" * 101)
    assert "team is -1" in error_of(*join, "--name", "ada", "--team=-1")
    assert "32 hexadecimal digits" in error_of(*join, "--name", "ada", "--passkey", "1234")
    assert "has not joined" in error_of(
        "foldpost-client", "run", "--units=1", "--dir", idle.network.folder / "new"
    )

    client = idle.network.client()
    assert "no device cuda:99" in error_of(
        "foldpost-client", "run", "--device", "cuda:99", "--dir", client.folder
    )
    client.start()
    client.wait_for_log("computing on")
    assert "another client is running" in error_of("foldpost-client", "run", "--dir", client.folder)
    (client.folder / "client.toml").write_text('name = "ada"\ntaem = 3\n')
    wait_for(lambda: "line 2: there is no setting 'taem'" in client.command("status"), "a notice")


def test_the_choice_of_device_is_logged_with_its_reason(idle):
    client = idle.network.client()
    log = run("foldpost-client", "run", "--units", 0, "--dir", client.folder).stderr
    assert "CUDA works, in mixed precision" in log or "CUDA: " in log


def test_a_unit_survives_kills_and_a_damaged_checkpoint_with_every_frame_once(alone, argon):
    alone.add_project(argon, steps=120_000, frame_steps=500, checkpoint_steps=2_000)
    client = alone.network.client()
    client.start(units=1)
    wait_for(lambda: client.checkpointed() >= 4_000, "two checkpoints")
    os.kill(client.core_id(), signal.SIGKILL)
    client.wait_for_log("trying again from the last checkpoint")
    first_core_got_to = client.checkpointed()
    wait_for(
        lambda: client.checkpointed() >= first_core_got_to + 8_000, "the second core to get on"
    )
    client.stop()

    (checkpoint,) = client.folder.glob("units/*/work/checkpoint")
    checkpoint.write_bytes(checkpoint.read_bytes()[:-9] + b"corrupted")
    assert (client.status()["queued"], client.status()["running"]) == (1, 0)
    client.run(units=1)
    assert "passing over" in client.log

    wait_for(lambda: alone.project()["complete"], "the result to be used")
    assert len(set(alone.records("manifest")[0]["seeds"])) == 3
    assert frame_steps_of(alone.export() / "RUN0/CLONE0") == list(range(500, 120_001, 500))


def test_a_unit_near_its_deadline_is_handed_back_for_the_steps_done(attentive, argon):
    attentive.add_project(argon, credit=2_000_000, **ENDLESS)
    client = attentive.network.client()
    client.start(units=1)
    wait_for(lambda: attentive.project()["steps_in_progress"] >= 20_000, "heartbeats to report 1%")
    (ticket,) = attentive.records("ticket")
    attentive.clock.stop_at(ticket["issued_at"] + ticket["deadline"] - 1000)
    assert client.wait() == 0
    assert "handing it back, as its deadline is near" in client.log

    steps = client.status()["units"][0]["steps_done"]
    assert client.status()["points"] == steps < ENDLESS["steps"]
    wait_for(lambda: attentive.project()["steps_done"] == steps, "the part to be used")
    other = Host("grace")
    more = other.compute(other.take(attentive), steps=20_000)
    other.deliver(attentive, more)
    assert attentive.verdict(more)["outcome"] == "used"
    assert frame_steps_of(attentive.export() / "RUN0/CLONE0") == list(
        range(500, steps + 20_001, 500)
    )


def test_a_unit_that_another_host_has_overtaken_is_asked_back(attentive, argon):
    attentive.add_project(argon, **ENDLESS)
    client = attentive.network.client()
    client.start(units=1)
    client.core_id()
    attentive.clock.shift(DAY + HOUR)
    other = Host("grace")
    other.deliver(attentive, other.compute(other.take(attentive), steps=20_000))
    assert client.wait() == 0
    assert "another host has finished it" in client.log


def test_a_core_that_keeps_dying_fails_the_unit_after_two_retries(alone, argon):
    alone.add_project(argon, **ENDLESS)
    client = alone.network.client()
    client.start(units=1)
    for deaths in range(1, 4):
        os.kill(client.core_id(), signal.SIGKILL)
        client.wait_for_log("the core was killed", deaths)
    assert client.wait() == 1
    assert "killed by signal 9" in client.status()["units"][0]["note"]
    assert wire.fields(Host().take(alone))["unit"]["gen"] == 0
    wait_for(lambda: alone.project()["units_failed"] == 1, "the scientist to be told")
    assert "killed by signal 9" in alone.project()["last_failure"]
    alone.staff("project", "stop", "argon", "0/0")
    log = (alone.export() / "RUN0/CLONE0/failures.log").read_text()
    assert log.count("    On CPU (cpu), some time after step 0: the core was killed") == 3


def test_inputs_that_the_origin_has_lost_fail_the_unit_instead_of_blocking(alone, argon):
    alone.add_project(argon)
    client = alone.network.client()
    digest = wire.fields(client.hold_unit(alone))["inputs"][0]["sha256"]
    (client.folder / "cache" / digest).write_bytes(b"rot")
    alone.blob(digest).unlink()
    client.start(units=1)
    assert client.wait() == 1
    assert "inputs cannot be had" in client.status()["units"][0]["note"]
