"""Results reach their origin, and are credited once, whoever is down."""

import itertools
from concurrent.futures import ThreadPoolExecutor

from rig import wire
from rig.host import Host
from rig.processes import DAY, HOUR, frozen, wait_for
from rig.stand_ins import Line


def gens_issued(origin):
    return [ticket["unit"]["gen"] for ticket in origin.records("ticket")]


def test_a_collector_credits_a_ticket_that_it_never_heard_of(network, argon):
    origin, collector = network.add("origin", "work"), network.add("collector", "collect")
    origin.start()
    origin.add_project(argon, gens=2, steps=30_000, frame_steps=10_000)
    client = network.client()
    client.start(units=1)
    with frozen(client.core_id()):
        origin.kill()
        collector.start()
        assert collector.journal() == []
    assert client.wait() == 0

    status = client.status()
    assert (status["receipts"], status["points"], status["units"][0]["answered_by"]) == (
        1,
        1000,
        "collector",
    )
    assert collector.stats() == [["ada", "1000", "1", "7"]]
    assert (collector.status()["held"], collector.status()["forwarded"]) == (1, 0)

    origin.start()
    next_ticket = wire.fields(Host().take(origin))
    relayed = {file["name"]: file for file in collector.records("manifest")[0]["files"]}["state"]
    assert (next_ticket["unit"]["gen"], next_ticket["unit"]["first_step"]) == (1, 30_000)
    assert relayed in next_ticket["inputs"]
    wait_for(lambda: collector.status()["forwarded"] == 1, "the forward to be counted")
    assert collector.status()["held"] == 0
    assert collector.blob(relayed["sha256"]).exists()
    network.wait_for_stats([("ada", 1000, 1, 7)])
    network.audit()


def test_any_number_of_sends_to_any_mix_of_servers_gives_one_credit(network, argon, host):
    origin = network.add("origin", "work")
    collectors = [network.add(name, "collect") for name in ("east", "west")]
    network.start(origin, *collectors)
    origin.add_project(argon, gens=2)
    result = host.work(origin)
    origin.kill()

    def send_thrice(server):
        return [host.deliver(server, result) for _ in range(3)]

    with ThreadPoolExecutor() as pool:
        receipts = list(pool.map(send_thrice, collectors))
    origin.start()
    assert origin.verdict(result)["outcome"] == "used"
    receipts += map(send_thrice, network.servers)

    assert {receipt["points"] for receipt in itertools.chain(*receipts)} == {1000}
    for collector in collectors:
        wait_for(lambda collector=collector: collector.status()["forwarded"] == 1, "both forwards")
    for server in network.servers:
        wait_for(
            lambda server=server: len(server.records("receipt")) == 3, "a receipt from each server"
        )
    network.wait_for_stats([("ada", 1000, 1, 7)])
    assert len(origin.records("verdict")) == 1
    assert origin.project()["steps_done"] == 200
    network.audit()


def test_uploads_of_one_result_that_race_give_one_receipt(alone, argon, host):
    alone.add_project(argon)
    result = host.work(alone)
    host.offer(alone, result)
    with ThreadPoolExecutor(8) as pool:
        target = f"/v1/results/{result.hash}?offset=0"
        list(
            pool.map(
                lambda _: wire.call(alone.port, host.key, "PUT", target, result.stream), range(8)
            )
        )
    assert host.deliver(alone, result) == alone.records("receipt")[0]
    assert alone.stats() == [["ada", "1000", "1", "7"]]
    alone.network.audit()


def test_a_restarted_origin_hears_from_its_collectors_first(pair, argon, host):
    origin, collector = pair
    origin.add_project(argon, gens=2)
    result = host.work(origin)
    origin.kill()
    host.deliver(collector, result)

    origin.clock.shift(DAY + HOUR)
    with frozen(collector.process.pid):
        origin.start()
        assert [Host().ask(origin) for _ in range(5)] == [None] * 5
    Host().take(origin)
    assert gens_issued(origin) == [0, 1]


def test_a_collector_that_is_down_does_not_hold_up_reissuing(network, argon, host):
    origin = network.add("origin", "work")
    network.add("collector", "collect")
    origin.start()
    origin.add_project(argon)
    host.take(origin)
    origin.kill()
    origin.clock.shift(DAY + HOUR)
    origin.start()
    Host().take(origin)
    assert gens_issued(origin) == [0, 0]


def test_a_peers_receipt_postpones_reissuing_by_one_timeout(network, argon, host):
    # With no line to its public port, the origin can follow the collector but gets no forward.
    origin, collector = (
        network.add("origin", "work", behind_proxy=True),
        network.add("collector", "collect"),
    )
    network.start(origin, collector)
    origin.add_project(argon, clones=2, deadline="9d")
    result, _ = host.work(origin), host.take(origin)
    host.deliver(collector, result)
    network.wait_for_stats([("ada", 1000, 1, 7)])

    origin.clock.shift(DAY + HOUR)
    other = Host("grace")
    again = other.work(origin)
    assert wire.fields(again.ticket)["unit"]["clone"] == 1
    assert other.ask(origin) is None
    other.deliver(origin, again)

    origin.clock.shift(2 * DAY + HOUR)
    assert wire.fields(other.take(origin))["unit"]["clone"] == 0
    with Line(origin):
        assert origin.verdict(result)["outcome"] == "used"


def test_a_forward_is_judged_at_its_receipts_time(pair, argon, host):
    origin, collector = pair
    origin.add_project(argon)
    result = host.work(origin)
    origin.kill()
    host.deliver(collector, result)
    origin.clock.shift(30 * DAY)
    origin.start()
    assert origin.verdict(result)["outcome"] == "used"
    origin.network.wait_for_stats([("ada", 1000, 1, 7)])


def test_results_that_a_collector_has_lost_do_not_block_its_queue(pair, argon, host):
    origin, collector = pair
    origin.add_project(argon, clones=3)
    results = [host.work(origin) for _ in range(3)]
    origin.kill()
    for result in results:
        host.deliver(collector, result)
    for result in results[:2]:
        collector.blob(wire.sha256(result.files["state"])).unlink()
    origin.start()
    assert origin.verdict(results[2])["outcome"] == "used"
    assert len(origin.records("verdict")) == 1


def test_a_result_that_cannot_be_checked_does_not_freeze_its_trajectory(alone, argon, host):
    alone.add_project(argon)
    result = host.work(alone)
    start = alone.spoil_start_of(result)
    host.deliver(alone, result)
    alone.wait_for_log("cannot check its result yet")
    alone.blob(wire.sha256(result.files["state"])).unlink()
    alone.blob(start).write_bytes(host.inputs[start])
    # Time goes on, as the server may have looked at the file just before it was mended.
    later = itertools.count(3 * DAY, HOUR // 6)
    wait_for(lambda: alone.clock.shift(next(later)) or Host().ask(alone), "the unit to be reissued")
    assert alone.stats() == [["ada", "1000", "1", "7"]]


def test_the_slower_of_two_results_is_credited_but_does_not_fork(alone, argon, host):
    alone.add_project(argon, gens=2)
    slow = host.work(alone)
    alone.clock.shift(DAY + HOUR)
    other = Host("grace")
    quick = other.work(alone)
    other.deliver(alone, quick)
    assert alone.verdict(quick)["outcome"] == "used"

    assert host.deliver(alone, slow)["points"] == 1000
    assert alone.verdict(slow)["outcome"] == "not_needed"
    assert alone.project()["steps_done"] == 200
    assert alone.stats() == [["ada", "1000", "1", "7"], ["grace", "1000", "1", "7"]]
    alone.network.audit()


def test_a_retried_request_gets_the_same_ticket_even_after_a_crash(alone, argon, host):
    alone.add_project(argon, clones=3)
    request = host.work_request()
    first = host.ask(alone, request)
    alone.kill()
    alone.start()
    assert host.ask(alone, request) == first
    assert host.ask(alone) not in (first, None)


def test_projects_take_turns(alone, argon, host):
    for name in "abc":
        alone.add_project(argon, name, clones=3)
    names = [wire.fields(host.ask(alone))["unit"]["project_name"] for _ in range(6)]
    assert sorted(names[:3]) == list("abc")
    assert names[3:] == names[:3]
