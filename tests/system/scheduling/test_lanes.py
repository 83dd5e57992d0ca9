"""Unbudgeted, protected and debug work, and hosts that serve several work servers."""

import json

import pytest

from rig import wire
from rig.host import Host
from rig.processes import HOUR, PATIENCE_S, run, wait_for
from rig.systems import ENDLESS, ONE_PERCENT, frame_steps_of


def running_on(client):
    return [each["unit"] for each in client.status()["units"] if each["stage"] == "running"]


def test_budgeted_work_displaces_unbudgeted_work_which_resumes_on_another_host(attentive, argon):
    attentive.add_project(argon, "filler", unbudgeted=True, **ENDLESS)
    first = attentive.network.client("ada")
    first.start()
    first.wait_for_steps(ONE_PERCENT)
    attentive.add_project(argon, "paid", budget="lab", **ENDLESS)
    first.wait_for_log("handing it back, as budgeted work is waiting")
    wait_for(lambda: "paid" in str(running_on(first)), "the budgeted unit to run")
    kept = wait_for(lambda: attentive.project("filler")["steps_done"], "its steps to be used")
    assert kept >= ONE_PERCENT

    second = attentive.network.client("bo")
    second.start()
    second.wait_for_steps(ONE_PERCENT)
    second.command("hand-back")
    wait_for(lambda: attentive.project("filler")["units_used"] == 2, "the second piece")
    pieces = [
        each for each in attentive.records("ticket") if each["unit"]["project_name"] == "filler"
    ]
    assert [(each["name"], each["unit"]["first_step"]) for each in pieces] == [
        ("ada", 0),
        ("bo", kept),
    ]
    done = attentive.project("filler")["steps_done"]
    assert frame_steps_of(attentive.export("filler") / "RUN0/CLONE0") == list(
        range(500, done + 1, 500)
    )
    spare = attentive.budgets()["unbudgeted"]
    assert (spare["asked_back"], spare["handed_back"]) == (1, 2)
    assert spare["resume_cost_s"] > 0


def test_a_protected_unit_is_left_alone_until_its_minimum_runtime_is_over(attentive, argon):
    attentive.add_project(argon, "first", budget="small", min_runtime="2h", clones=2, **ENDLESS)
    client = attentive.network.client()
    client.start()
    client.wait_for_steps(ONE_PERCENT)
    attentive.set_budget("big", shares=99)
    attentive.add_project(argon, "second", budget="big", **ENDLESS)
    attentive.clock.shift(HOUR)
    for _ in range(5):
        heard = attentive.project("first")["steps_in_progress"]
        wait_for(
            lambda heard=heard: attentive.project("first")["steps_in_progress"] > heard, "a beat"
        )
    assert attentive.count_records("ticket") == 1
    assert "under its share" in attentive.project("second")["waiting"]

    attentive.clock.shift(2 * HOUR)
    client.wait_for_log("handing it back, as another group is short of its share")
    wait_for(lambda: "second" in str(running_on(client)), "the other group's unit to run")
    wait_for(lambda: attentive.project("first")["steps_done"] >= heard, "its steps to be used")


def test_a_debug_run_goes_first_is_charged_and_prints_its_outcome(alone, argon, host):
    alone.set_budget("big", shares=99)
    alone.add_project(argon, budget="big", clones=5)
    with alone.debug_run(argon, "--budget=small") as staff:
        try:
            wait_for(lambda: "trial" in alone.status()["projects"], "the project")
            result = host.work(alone)
            host.deliver(alone, result)
            output, progress = staff.communicate(timeout=PATIENCE_S)
        finally:
            staff.kill()
    assert wire.fields(result.ticket)["unit"]["project_name"] == "trial"
    assert (staff.returncode, "The debug run passed" in output) == (0, True), progress
    assert alone.group("small")["delivered_s"] > 0


def test_a_debug_run_that_fails_twice_says_why_and_is_issued_no_more(alone, argon):
    with alone.debug_run(argon, "--json") as staff:
        try:
            for host in (Host(), Host()):
                host.deliver(alone, host.failure(host.take(alone)))
            output, complaint = staff.communicate(timeout=PATIENCE_S)
        finally:
            staff.kill()
    assert (staff.returncode, json.loads(output)["units_failed"]) == (1, 2)
    assert "the debug run failed" in complaint and "it blew up" in complaint
    assert Host().ask(alone) is None


@pytest.mark.parametrize(
    "option, complaint",
    [("--steps=99000000", "lower --steps"), ("--clones=17", "16"), ("--unbudgeted", "charged")],
)
def test_the_debug_lane_takes_only_small_budgeted_projects(idle, argon, option, complaint):
    assert complaint in idle.complaint("project", "add", argon, "--name=big", "--debug", option)


def test_a_host_takes_unbudgeted_work_only_when_no_server_has_other(network, argon):
    spare, paid = network.add("spare", "work"), network.add("paid", "work")
    run("foldpost", "network", "add", network.root, spare.folder, "--share", 1000)
    network.start(spare, paid)
    spare.add_project(argon, unbudgeted=True, clones=9)
    paid.add_project(argon, clones=3)
    client = network.client()
    client.run(3)
    assert (spare.project()["units_out"], spare.project()["units_used"]) == (0, 0)
    client.run(2)
    wait_for(lambda: spare.project()["units_used"] == 2, "the unbudgeted units")


def test_a_host_goes_first_to_the_server_that_is_behind_its_share_of_the_time(network, argon):
    servers = [network.add(name, "work") for name in ("east", "west")]
    network.start(*servers)
    for server in servers:
        server.add_project(argon, clones=9)
    client = network.client()
    client.run(1)
    file = client.folder / "time-split/cpu.json"
    split = json.loads(file.read_text())
    ahead, behind = sorted(servers, key=lambda each: -split["had"][each.name])
    assert split["had"][ahead.name] > 0 == split["had"][behind.name]

    split["had"][ahead.name] += 8 * 3600
    file.write_text(json.dumps(split))
    client.run(6)
    wait_for(lambda: behind.project()["units_used"] == 6, "six units of the server that is behind")
    assert ahead.project()["units_used"] == 1
