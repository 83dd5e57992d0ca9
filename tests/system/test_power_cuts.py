"""A power cut at every step, in the production code: see tests/power_cut."""

import contextlib
import http.client
import itertools
import shutil
import signal

import pytest

from rig.processes import BUILD, wait_for

POWER_CUT = BUILD / "tests/power-cut"
GENS = 200


def start_on_bad_power(server, step, keeps):
    server.launch(POWER_CUT, server.role, server.folder, step, keeps)
    wait_for(server.is_healthy, f"{server.name} to serve")


def cut_at_every_step(victim, taker, origin, host, keeps):
    """`taker` is sent one result for each step of `victim`. Gives the steps that were cut."""
    network = origin.network
    collector = taker if taker is not origin else None

    def is_through(result):
        """With no call to the victim, which may die in the middle of one."""
        forwarded = not collector or f"{result.id}: forwarded" in collector.log
        return forwarded and f"{result.id}: verdict" in origin.log

    start_on_bad_power(victim, 1, keeps)
    for step in itertools.count(1):
        result = host.work(origin)
        if collector:
            wait_for(lambda step=step: collector.count_records("ticket") == step, "the ticket")
        victim.process.send_signal(signal.SIGUSR1)
        victim.wait_for_log("armed", times=step)
        reply = {}
        with contextlib.suppress(OSError, http.client.HTTPException):
            reply = host.send(taker, result)
        wait_for(lambda result=result: victim.process.poll() or is_through(result), "a power cut")
        victim.process.send_signal(signal.SIGUSR2)
        assert victim.wait() == -signal.SIGKILL

        start_on_bad_power(victim, step + 1, keeps)
        if "receipt" in reply:
            assert taker.holds(result)
            assert reply["receipt"] in taker.journal()
        else:
            host.deliver(taker, result)
        assert origin.verdict(result)["outcome"] == "used"
        if collector:
            collector.wait_for_status(held=0)
        network.wait_for_stats([("ada", 1000 * step, step, 7)])
        if "power cut before: the end" in victim.log:
            break

    network.audit()
    assert origin.project()["units_used"] == len(origin.records("verdict")) == step
    assert len(origin.records("receipt")) == step * (2 if collector else 1)
    return [
        line.split(": ")[1].split(" /")[0]
        for line in victim.log.splitlines()
        if "power cut" in line
    ]


def assert_covers(steps, commits):
    assert {"append to", "sync", "rename to", "remove"} <= set(steps)
    assert steps.count("commit") >= commits
    assert steps.count("acting on a commit") >= commits


@pytest.mark.parametrize("keeps", ["nothing", "names"])
def test_an_origin_loses_nothing_while_it_accepts_and_advances(alone, argon, host, keeps):
    alone.add_project(argon, gens=GENS, steps=50, bonus_k=0)
    alone.stop()
    assert_covers(cut_at_every_step(alone, alone, alone, host, keeps), commits=2)


@pytest.mark.parametrize("role", ["work", "collect"])
def test_neither_end_loses_anything_while_a_result_is_forwarded(pair, argon, host, role):
    origin, collector = pair
    origin.add_project(argon, gens=GENS, steps=50, bonus_k=0)
    victim = origin if role == "work" else collector
    victim.stop()
    assert_covers(cut_at_every_step(victim, collector, origin, host, "nothing"), commits=2)


@pytest.mark.parametrize("keeps", ["nothing", "names"])
def test_a_client_loses_no_ticket_result_or_receipt(alone, argon, keeps):
    alone.add_project(argon, clones=GENS, steps=50, bonus_k=0)
    client = alone.network.client()
    joined = shutil.copytree(client.folder, alone.network.folder / "just-joined")
    for step in itertools.count(1):
        shutil.rmtree(client.folder)
        shutil.copytree(joined, client.folder)
        client.launch(POWER_CUT, "client", client.folder, step, keeps)
        assert client.wait() == -signal.SIGKILL
        client.run(units=0 if any(client.folder.glob("receipts/*.json")) else 1)
        status = client.status()
        assert (status["receipts"], status["points"]) == (1, 1000)
        assert list((client.folder / "units").iterdir()) == []
        assert alone.count_records("ticket") == alone.count_records("manifest") == step
        if "power cut before: the end" in client.log:
            break
    assert step > 30
    assert "damaged" not in client.log
