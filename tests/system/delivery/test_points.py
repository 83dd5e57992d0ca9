"""What a result is worth, on real servers whose clocks the test sets."""

import pytest

from rig import wire
from rig.host import Host, Result
from rig.processes import DAY, HOUR, frozen, wait_for


def earn_good_standing(host, origin, argon):
    origin.add_project(argon, "warm-up", clones=10, credit=0)
    for _ in range(10):
        ticket = host.take(origin)
        assert not wire.fields(ticket)["credit"]["good_standing"]
        assert "10 good units" in host.deliver(origin, host.compute(ticket))["no_bonus"]


@pytest.mark.parametrize("through", ["origin", "collector"])
def test_a_full_unit_back_in_two_hours_earns_233345_points(pair, argon, host, through):
    origin, collector = pair
    earn_good_standing(host, origin, argon)
    origin.add_project(argon, credit=55_000, deadline="2d")
    result = host.work(origin)
    issued_at = wire.fields(result.ticket)["issued_at"]
    taker = origin if through == "origin" else collector
    if taker is collector:
        origin.kill()
        origin.clock.stop_at(issued_at + 20 * HOUR)
    taker.clock.stop_at(issued_at + 2 * HOUR)

    receipt = host.deliver(taker, result)
    assert (receipt["server"], receipt["points"], receipt.get("no_bonus")) == (
        through,
        233_345,
        None,
    )
    if taker is collector:
        origin.start()
    collector.verdict(result)
    assert {
        each["points"] for each in origin.records("receipt") if each["ticket"] == result.id
    } == {233_345}
    origin.network.wait_for_stats([("ada", 233_345, 11, 7)])


def test_between_timeout_and_deadline_a_unit_earns_base_credit(alone, argon):
    client = alone.network.client()
    earn_good_standing(client.host, alone, argon)
    alone.add_project(argon, steps=30_000, frame_steps=10_000, timeout="1h", deadline="9d")
    client.start(units=1)
    with frozen(client.core_id()):
        for clock in (alone.clock, client.clock):
            clock.shift(2 * HOUR)
        Host("grace").take(alone)
    assert client.wait() == 0

    unit = client.status()["units"][0]
    assert (unit["points"], unit["steps_done"]) == (1000, 30_000)
    assert "after its timeout" in unit["note"]
    wait_for(lambda: alone.project()["complete"], "the late result to be used")


def test_standing_is_the_donors_and_expired_tickets_count_against_it(alone, argon, host):
    earn_good_standing(host, alone, argon)
    alone.add_project(argon, clones=9)
    second_machine, namesake = Host("another name", donor=host.donor), Host(host.name)

    def in_good_standing(asker):
        return wire.fields(asker.take(alone))["credit"]["good_standing"]

    assert not in_good_standing(namesake)
    assert in_good_standing(second_machine)
    assert in_good_standing(second_machine)
    alone.clock.shift(3 * DAY)
    wait_for(lambda: alone.status()["tickets_out"] == 0, "two tickets to expire")
    assert in_good_standing(host)
    alone.clock.shift(6 * DAY)
    wait_for(lambda: alone.status()["tickets_out"] == 0, "a third to expire")
    assert not in_good_standing(host)


def test_a_part_of_a_unit_earns_its_part_and_the_next_starts_there(alone, argon, host):
    alone.add_project(argon)
    part = host.compute(host.take(alone), steps=70)
    assert host.deliver(alone, part)["points"] == 350
    rest = host.work(alone)
    unit = wire.fields(rest.ticket)["unit"]
    assert (unit["gen"], unit["first_step"], unit["steps"]) == (1, 70, 130)
    assert host.deliver(alone, rest)["points"] == 650
    wait_for(lambda: alone.project()["complete"], "the project to complete")


@pytest.mark.parametrize(
    "options, manifest",
    [
        ({}, {"steps": 1}),
        ({"indivisible": True}, {"steps": 199}),
        ({}, {"steps": 0, "failure": "NaN"}),
    ],
    ids=["under 1%", "indivisible", "failed"],
)
def test_a_unit_that_is_only_released_counts_for_nothing(pair, argon, host, options, manifest):
    origin, collector = pair
    origin.add_project(argon, **options)
    released = Result(host, host.take(origin), {}, manifest)
    receipt = host.deliver(collector, released)
    assert (receipt["steps"], receipt["points"]) == (0, 0)
    assert origin.verdict(released)["outcome"] == "not_needed"
    assert wire.fields(host.take(origin))["unit"]["gen"] == 0
    assert origin.stats() == []
