"""Which hosts get which units, and which get none."""

import pytest

from rig import wire
from rig.gpus import Gpus, card
from rig.host import Host
from rig.processes import HOUR, run, wait_for
from rig.systems import ENDLESS, ONE_PERCENT, write_argon

GB = 10**9


def devices_of(server, *options):
    return server.staff("host", "list", *options)["devices"]


@pytest.mark.parametrize(
    "needs, lacking, fit, reason",
    [
        ({"platforms": "cuda,hip"}, {"platform": "opencl"}, {"platform": "hip"}, "on cuda or hip"),
        (
            {"min_memory": "8GB"},
            {"memory_bytes": 6 * GB},
            {"memory_bytes": 8 * GB},
            "8 GB of memory",
        ),
        ({"precision": "mixed"}, {"precisions": ["single"]}, {}, "mixed precision"),
        ({"beta": True}, {}, {"beta": True}, "beta projects"),
        ({}, {"records_series": False}, {}, "newer"),
    ],
)
def test_a_project_waits_for_a_device_that_suits_it(alone, argon, needs, lacking, fit, reason):
    alone.add_project(argon, **needs)
    assert reason in Host().ask_with(alone, traits=lacking)
    assert reason in alone.project()["waiting"]
    assert Host().ask_with(alone, traits=fit)["project_name"] == "argon"


def test_a_real_client_says_what_it_is_and_takes_beta_projects_only_if_set_to(alone, argon):
    alone.add_project(argon, beta=True, platforms="cpu", min_memory="100MB", gens=2)
    client = alone.network.client()
    client.start(units=1)
    client.wait_for_device("waiting", "set to take beta projects")
    client.set(beta="true")
    assert client.wait() == 0
    alone.staff("project", "set", "argon", "--no-beta", "--platforms=any", "--min-memory=0")
    assert wire.fields(Host().take(alone))["unit"]["gen"] == 1


def test_a_card_without_double_precision_is_used_if_asked_for_single_precision(alone, argon):
    alone.add_project(argon, "mixed")
    alone.add_project(argon, "single", precision="single")
    client = alone.network.client()
    gpus = Gpus(client, 3)
    client.environment["GPU_SINGLE_ONLY"] = "1"
    assert "no GPU can be used" in gpus.listed()["cpu"]["detail"]
    client.start(device=card(3))
    wait_for(lambda: alone.project("single")["complete"], "the unit", 300)
    client.wait_for_device("waiting", "needs a device with mixed precision", card(3))
    (device,) = devices_of(alone)
    assert (device["traits"]["platform"], device["traits"]["memory_bytes"] > 0) == ("opencl", True)


def test_a_slow_device_gets_shorter_units(network, argon, host):
    server = network.add("origin", "work")
    server.configure(heartbeat_seconds=3600)
    server.start()
    server.add_project(argon, gens=3, timeout="3h")
    result = host.work(server)
    host.beat(server, result.ticket, 0)
    server.clock.shift(2 * HOUR)
    host.deliver(server, result)
    server.verdict(result)
    second = host.work(server)
    assert wire.fields(second.ticket)["unit"]["steps"] == pytest.approx(150, abs=2)
    assert host.deliver(server, second)["points"] == pytest.approx(750, abs=10)
    assert server.verdict(second)["outcome"] == "used"
    assert Host().ask_with(server)["steps"] == 200


def test_a_metered_host_stays_with_the_system_that_it_has(alone, argon):
    alone.add_project(argon, "one", clones=9)
    alone.add_project(write_argon(alone.network.folder / "larger", side=5), "other", clones=9)
    client = alone.network.client()
    client.set(data_cap="1 GB")
    client.run(6)
    assert len({each["unit"]["project_name"] for each in alone.records("ticket")}) == 1


def test_the_trajectory_that_lags_goes_first(alone, argon, host):
    alone.add_project(argon, clones=3, gens=3)
    tickets = [host.take(alone) for _ in range(3)]
    for ticket, steps in zip(tickets, (200, 50, 100), strict=True):
        result = host.compute(ticket, steps)
        host.deliver(alone, result)
        alone.verdict(result)
    assert [host.ask_with(alone)["clone"] for _ in range(3)] == [1, 2, 0]


def test_a_trajectory_that_has_changed_behind_the_scheduler_is_not_issued(alone, argon, host):
    alone.add_project(argon, clones=3)
    assert host.ask_with(alone)["clone"] == 0
    assert alone.sql("UPDATE trajectories SET step = last_step WHERE clone = 1").returncode == 0
    assert host.ask_with(alone)["clone"] == 2


def test_a_drained_host_hands_back_and_gets_no_more_until_it_is_resumed(attentive, argon):
    attentive.add_project(argon, clones=2, **ENDLESS)
    client = attentive.network.client()
    client.start()
    client.wait_for_steps(ONE_PERCENT)
    listed = run("foldpost", "host", "list", "--name=ada", "--server", attentive.folder).stdout
    key, *cells = listed.splitlines()[1].split()
    assert {"cpu", "ada", "running", "argon"} <= set(cells)

    attentive.staff("host", "drain", key, "--reason", "odd forces")
    client.wait_for_device("waiting", "staff have drained this host: odd forces")
    wait_for(lambda: attentive.project()["steps_done"] >= ONE_PERCENT, "its steps to be used")
    attentive.restart()
    assert "odd forces" in client.host.ask_with(attentive)
    assert [each["state"] for each in devices_of(attentive)] == ["drained"]
    assert attentive.count_records("ticket") == 1
    attentive.staff("host", "resume", key)
    client.wait_for_device("running")


def test_one_device_of_a_host_can_be_drained(alone, argon, host):
    alone.add_project(argon, clones=9)
    for device in ("gpu-1", "gpu-2"):
        host.ask_with(alone, device=device)
    key = host.key.public[:12]
    assert "but: gpu-1, gpu-2" in alone.complaint("host", "drain", key, "--device=gpu-3")
    assert "no host here" in alone.complaint("host", "drain", "0" * 12)
    alone.staff("host", "drain", key, "--device=gpu-1")
    assert host.ask_with(alone, device="gpu-1") == "staff have drained this device"
    assert host.ask_with(alone, device="gpu-2")["gen"] == 0


def test_a_host_that_hoards_tickets_gets_no_more(network, argon, host):
    server = network.add("origin", "work")
    server.configure(max_tickets_per_host=8)
    server.start()
    server.add_project(argon, clones=20)
    held = [host.take(server), host.take(server)]
    assert host.ask_with(server) == "this device holds 2 tickets with nothing back"
    replies = [host.ask_with(server, device=f"gpu-{number}") for number in range(7)]
    assert replies[-1] == "this host holds 8 tickets with nothing back"
    assert host.ask_with(server, device="gpu-9") == "this host has 8 other devices"
    assert [each["state"] for each in devices_of(server)] == ["hoarding"] * 8
    assert Host().ask(server)
    host.deliver(server, host.compute(held[0]))
    assert host.ask(server)
