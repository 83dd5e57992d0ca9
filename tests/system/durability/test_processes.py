"""Several processes as one server, on one PostgreSQL and one store."""

import contextlib
import http.client
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from rig import wire
from rig.host import Host
from rig.processes import frozen, wait_for
from rig.stand_ins import Line


def two_processes(network, store, name, role, **options):
    """Gives the one that leads, and its replica."""
    first = network.add(name, role, **options)
    first.use_store(store)
    first.use_database()
    first.start()
    second = first.twin()
    second.start()
    return first, second


@pytest.fixture
def twins(network, store):
    return two_processes(network, store, "origin", "work")


def clones_of(tickets):
    return sorted(wire.fields(each)["unit"]["clone"] for each in tickets if each)


def test_a_replica_does_all_that_hosts_and_staff_ask_and_knows_who_asks(twins, argon, host):
    leader, replica = twins
    replica.add_project(argon, gens=2)
    assert [host.complete(each)["outcome"] for each in (replica, leader)] == ["used", "used"]
    assert len((replica.export() / "RUN0/CLONE0/units.csv").read_text().splitlines()) == 3
    replica.network.wait_for_stats([("ada", 2000, 2, 7)])
    assert replica.audit()["problems"] == []
    assert replica.web("/")[0] == 503

    as_staff = {"Foldpost-Caller-Address": "10.0.0.1", "Foldpost-Caller-Key": leader.key.public}
    for process in twins:
        assert (
            wire.call(process.port, host.key, "GET", "/v1/staff/status", None, as_staff)[0] == 403
        )
        assert wire.call(process.port, host.key, "POST", "/v1/referrals", {}, as_staff)[0] == 403

    replica.network.add("late", "collect").start()
    replica.network.publish()
    newest = (replica.network.root / "directory.json").read_text()
    wait_for(
        lambda: json.loads((replica.folder / "directory.json").read_text()) == json.loads(newest),
        "the replica to have the new directory",
    )


@pytest.mark.parametrize("victim", ["leader", "replica"])
def test_an_upload_ends_on_the_other_process_and_no_unit_goes_out_twice(twins, argon, host, victim):
    dying, other = twins if victim == "leader" else reversed(twins)
    dying.add_project(argon, clones=40)
    result = host.work(dying)
    with ThreadPoolExecutor(8) as pool:
        tickets = list(pool.map(lambda each: Host().ask(each), twins * 10))
    with host.midway(dying, result):
        dying.kill()

    assert other.leader() is other
    assert host.deliver(other, result)["points"] == 1000
    dying.start()
    assert host.deliver(dying, result) == host.deliver(other, result)
    # Until a unit has passed, a new project has only 20 out.
    assert other.verdict(result)["outcome"] == "used"
    with ThreadPoolExecutor(8) as pool:
        tickets += pool.map(lambda each: Host().ask(each), twins * 15)
    assert clones_of([result.ticket, *tickets]) == list(range(40))
    other.network.wait_for_stats([("ada", 1000, 1, 7)])
    other.network.audit()


def test_a_real_client_behind_a_balancer_rides_out_the_death_of_a_collectors_leader(
    network, store, argon
):
    origin = network.add("origin", "work")
    leader, replica = two_processes(network, store, "collector", "collect", behind_proxy=True)
    with Line(leader):
        origin.start()
        origin.add_project(argon, clones=2)
        client = network.client()
        first = client.hold_result(origin)
        second = client.host.work(origin)
        origin.stop()
        client.host.deliver(replica, second)
        leader.kill()
        client.run(0)
        origin.start()
        assert [origin.verdict(each)["outcome"] for each in (first, second)] == ["used", "used"]
        replica.wait_for_status(held=0, forwarded=2)
        assert replica.audit()["problems"] == []


def test_budgets_hold_across_both_processes_and_a_change_of_leader(twins, argon, host):
    leader, replica = twins
    leader.set_budget("big", shares=3)
    for group, steps in (("big", 100), ("small", 150)):
        leader.add_project(argon, group, budget=group, clones=100, gens=9, steps=steps)
    for process in twins * 15:
        host.complete(process)
    leader.kill()
    replica.leader()
    leader.start()
    for process in twins * 20:
        host.complete(process)
    delivered = {each["name"]: each["delivered_s"] for each in leader.budgets()["groups"]}
    # Each leader can be right only to within a unit.
    one_unit = delivered["small"] / leader.project("small")["units_used"]
    assert delivered["small"] == pytest.approx(sum(delivered.values()) / 4, abs=2 * one_unit)


def test_a_leader_that_froze_is_replaced_and_wakes_as_a_replica(twins, argon, host):
    sleeper, other = twins
    sleeper.add_project(argon, clones=4)
    tickets = [host.ask(sleeper)]
    with contextlib.closing(wire.connect(sleeper.port, host.key)) as waiting:
        waiting.connect()
        with frozen(sleeper.process.pid):
            waiting.request("POST", "/v1/tickets", json.dumps(host.work_request()))
            other.wait_for_log("taking the lead")
            wait_for(other.is_healthy, "the other to lead")
            tickets += [host.ask(other) for _ in range(3)]
        with contextlib.suppress(OSError, http.client.HTTPException):
            assert b'"ticket"' not in waiting.getresponse().read()
    sleeper.wait_for_log("as a replica")
    wait_for(sleeper.is_serving, "the replica to reach the leader")
    assert host.ask(sleeper) is None
    assert clones_of(tickets) == [0, 1, 2, 3]
    other.network.audit()


def test_no_receipt_is_lost_when_a_synchronous_standby_is_promoted(network, store, argon, host):
    origin = network.add("origin", "work")
    origin.use_store(store)
    primary = network.postgres("primary")
    standby = origin.postgres = network.postgres("standby", primary)
    hosts = f"127.0.0.1:{primary.port},127.0.0.1:{standby.port}"
    origin.configure(
        database=f"postgresql://foldpost@{hosts}/postgres?target_session_attrs=read-write"
    )
    origin.start()
    origin.twin().start()
    origin.add_project(argon, clones=12)
    results = [host.work(origin) for _ in range(12)]
    receipts, half_are_in = {}, threading.Event()

    def send_until_acknowledged(number):
        def attempt():
            with contextlib.suppress(AssertionError, OSError, http.client.HTTPException):
                return host.deliver(origin.processes[number % 2], results[number])

        receipts[results[number].id] = wait_for(attempt, "a receipt")
        if len(receipts) >= 4:
            half_are_in.set()

    with ThreadPoolExecutor(3) as pool:
        sending = pool.map(send_until_acknowledged, range(10))
        assert half_are_in.wait(60)
        primary.kill()
        assert standby.sql("SELECT pg_promote()") == "t"
        list(sending)
    for number in (10, 11):
        send_until_acknowledged(number)

    # Either may have won the new primary's lock, and the other may not have noticed yet.
    origin.processes[1].stop()
    origin.restart()
    assert {each["ticket"]: each for each in origin.records("receipt")} == receipts
    assert [origin.verdict(each)["outcome"] for each in results] == ["used"] * 12
    network.wait_for_stats([("ada", 12_000, 12, 7)])
    network.audit()


def test_no_receipt_is_given_until_the_standby_has_it(network, argon, host):
    origin = network.add("origin", "work")
    origin.use_database()
    standby = network.postgres("standby", origin.postgres)
    origin.start()
    origin.add_project(argon)
    result = host.work(origin)
    standby.stop()
    waits = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
    with ThreadPoolExecutor() as pool:
        sending = pool.submit(host.deliver, origin, result)
        wait_for(lambda: origin.postgres.sql(waits) == "1", "a commit to wait for the standby")
        assert not sending.done()
        standby.start()
        assert sending.result()["points"] == 1000
    origin.stop()


def test_a_process_with_another_store_serves_nothing(twins, store, host):
    leader, replica = twins
    replica.stop()
    replica.configure(**store.settings(f"{leader.prefix}-other"))
    replica.launch("foldpost-work", replica.folder)
    replica.wait_for_log("give both the same 'store'")
    replica.wait_for_log("as a replica", times=2)
    assert wire.call(replica.port, host.key, "POST", "/v1/tickets", host.work_request())[0] == 503
