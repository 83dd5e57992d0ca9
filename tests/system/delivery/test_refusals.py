"""What earns nothing, and the reason that it gets."""

import base64
import json
import math

import pytest

from rig import wire
from rig.host import Host, Result
from rig.processes import DAY, HOUR, wait_for


@pytest.fixture
def result(pair, argon, host):
    pair[0].add_project(argon)
    return host.work(pair[0])


def assert_earns_nothing(pair, sender, result, code, reason):
    """A collector only ever says "retry"; the origin signs a refusal."""
    origin, collector = pair
    assert reason in sender.send(collector, result)["retry"]["reason"]
    refusal = sender.send(origin, result)["refusal"]
    assert wire.signer(refusal) == origin.key.public
    said = wire.fields(refusal)
    assert (said["code"], said["manifest"]) == (code, result.hash)
    assert reason in said["reason"]
    for server in pair:
        assert server.stats() == []
        assert server.records("receipt") == []


def test_a_forged_or_altered_ticket_earns_nothing(pair, host, result):
    richer = wire.fields(result.ticket)
    richer["credit"]["base"] *= 1000
    altered = result.ticket | {"payload": base64.b64encode(json.dumps(richer).encode()).decode()}
    genuine = result.ticket
    for ticket, reason in [
        (altered, "altered or forged"),
        (host.key.sign("ticket", richer), "not signed by a key"),
        (pair[1].key.sign("ticket", richer), "not signed by a key"),
    ]:
        result.ticket = ticket
        assert_earns_nothing(pair, host, result, "bad_ticket", reason)
    result.ticket = genuine
    assert host.deliver(pair[0], result)["points"] == 1000


def test_a_ticket_is_checked_against_the_issued_unit_record(pair, host, result):
    origin, collector = pair
    wait_for(lambda: collector.records("ticket"), "the collector to hear of the ticket")
    result.ticket = origin.key.sign("ticket", wire.fields(result.ticket) | {"name": "mallory"})
    assert_earns_nothing(pair, host, result, "bad_ticket", "differs from the issued-unit record")


def test_another_hosts_ticket_earns_nothing_and_does_its_owner_no_harm(pair, host, result):
    thief = Host("thief")
    resigned = Result(thief, result.ticket, result.files, result.manifest_fields)
    assert_earns_nothing(pair, thief, resigned, "wrong_host", "issued to another host")
    assert_earns_nothing(pair, thief, result, "wrong_host", "issued to another host")
    assert_earns_nothing(pair, host, resigned, "invalid", "not signed by the host")
    assert host.deliver(pair[0], result)["points"] == 1000


def test_a_host_cannot_pose_as_a_forwarding_collector(pair, host, result):
    origin, _ = pair
    terms = {"ticket": result.id, "manifest": result.hash, "server": "collector", "accepted_at": 0}
    receipt = host.key.sign("receipt", terms | {"steps": 200, "points": 10**9})
    offer = {"ticket": result.ticket, "manifest": result.manifest, "receipt": receipt}
    assert (
        "not signed by a key" in host.call(origin, "POST", "/v1/offers", offer)["retry"]["reason"]
    )
    assert origin.stats() == []


def test_a_second_manifest_earns_nothing(pair, host, result):
    origin, collector = pair
    host.deliver(origin, result)
    collector.verdict(result)
    second = host.compute(result.ticket)
    assert "another manifest" in host.send(collector, second)["retry"]["reason"]
    refusal = wire.fields(host.send(origin, second)["refusal"])
    assert refusal["code"] == "second_manifest"
    assert "another manifest" in refusal["reason"]
    origin.network.wait_for_stats([("ada", 1000, 1, 7)])


def test_a_second_manifest_that_a_collector_took_loses_its_credit(pair, host, result):
    origin, collector = pair
    origin.stop()
    host.deliver(collector, result)
    collector.stop()
    origin.start()
    half = host.compute(result.ticket, steps=100)
    host.deliver(origin, half)
    collector.start()

    verdict = collector.verdict(result)
    assert verdict["outcome"] == "invalid"
    assert "another manifest" in verdict["reason"]
    origin.network.wait_for_stats([("ada", 500, 1, 7)])
    wait_for(lambda: collector.status()["held"] == 0, "the collector to let go")
    origin.network.audit()


def test_a_wrong_hash_earns_nothing_and_means_send_from_zero(pair, host, result):
    damaged = result.stream[:-1] + bytes([result.stream[-1] ^ 1])
    for server in pair:
        host.offer(server, result)
        reply = host.upload(server, result, 0, damaged)["send"]
        assert reply == {
            "offset": 0,
            "reason": "the series file does not match its hash in the manifest",
        }
        assert host.offer(server, result) == {"send": {"offset": 0}}
        assert server.stats() == []
    assert host.deliver(pair[0], result)["points"] == 1000


def put_nan(state):
    state.positions[3, 1] = math.nan


def test_a_nan_state_earns_nothing_and_its_unit_is_issued_again(pair, host, result):
    origin, _ = pair
    broken = result.with_state(put_nan)
    assert_earns_nothing(pair, host, broken, "invalid", "NaN")
    assert "NaN" in wire.fields(host.offer(origin, broken)["refusal"])["reason"]
    assert wire.fields(host.send(origin, result)["refusal"])["code"] == "second_manifest"
    assert wire.fields(Host().take(origin))["unit"]["gen"] == 0
    origin.network.audit()


def test_a_result_unlike_what_its_ticket_asks_for_is_refused(alone, argon, host):
    alone.add_project(argon)
    escape = [{"name": "../../server.key", "sha256": "0" * 64, "size": 1}]
    for spoil, reason in [
        (lambda result: result.changed(steps=201), "steps is 201"),
        (lambda result: result.changed(steps=199), "should be at step 199"),
        (lambda result: result.changed({"frames": bytes(10**6)}), "the size of 'frames'"),
        (lambda result: result.changed({"state": b"<State/>"}), "does not begin with"),
        (lambda result: result.changed(energies=None), "no energies"),
        (
            lambda result: Result(
                host, result.ticket, {}, result.manifest_fields | {"files": escape}
            ),
            "a file's name",
        ),
        (lambda result: result.with_state(lambda state: state.velocities.fill(0)), "exactly zero"),
        (
            lambda result: result.with_state(lambda state: state.velocities.fill(18)),
            "over the limit",
        ),
    ]:
        refusal = wire.fields(host.send(alone, spoil(host.work(alone)))["refusal"])
        assert refusal["code"] == "invalid"
        assert reason in refusal["reason"]
        alone.staff("project", "resume", "argon")
    assert alone.stats() == []


def test_a_result_past_its_deadline_earns_nothing(pair, host, result):
    for server in pair:
        server.clock.shift(2 * DAY + HOUR)
    assert_earns_nothing(pair, host, result, "late", "deadline passed")


def test_the_deadline_applies_to_the_last_byte(alone, argon, host):
    alone.add_project(argon)
    result = host.work(alone)
    host.offer(alone, result)
    host.upload(alone, result, 0, result.stream[:-1])
    alone.clock.shift(2 * DAY + HOUR)
    assert (
        wire.fields(host.upload(alone, result, len(result.stream) - 1)["refusal"])["code"] == "late"
    )


def test_an_invalid_verdict_takes_the_credit_back_everywhere(pair, argon, host):
    origin, collector = pair
    origin.add_project(argon)
    for spoil, reason in [
        (lambda frames: b"", "0 frames, not 4"),
        (lambda frames: frames[:-8], "cut short"),
        (lambda frames: frames + b"tail", "over 4 frames"),
        (lambda frames: frames[:8] + bytes(4) + frames[12:], "says step 0"),
        (lambda frames: frames[:12] + bytes(4) + frames[16:], "is at 0 ps"),
    ]:
        result = host.work(origin)
        result = result.changed({"frames": spoil(result.files["frames"])})
        assert host.deliver(collector, result)["points"] == 1000
        verdict = collector.verdict(result)
        assert verdict["outcome"] == "invalid"
        assert reason in verdict["reason"]
        origin.staff("project", "resume", "argon")
    origin.network.wait_for_stats([])
    assert (origin.project()["steps_done"], origin.project()["units_failed"]) == (0, 5)
    origin.network.audit()


def test_a_client_that_is_too_old_is_told_what_to_do(alone, argon, host):
    alone.add_project(argon)
    for lacking in ("traits", "records_globals"):
        request = host.work_request()
        del request[lacking]
        status, reply = wire.call(alone.port, host.key, "POST", "/v1/tickets", request)
        assert (status, b"too old to be given units: install" in reply) == (400, True)
    assert host.ask(alone)
