"""A power cut at every step, in the production code: see tests/power_cut."""

import contextlib
import http.client
import itertools
import json
import shutil
import signal

import pytest

from rig.processes import BUILD, run, wait_for
from rig.systems import frame_steps_in

POWER_CUT = BUILD / "tests/power-cut"
GENS = 200
KINDS = ("disk", "results", "records")


def cut_at_every_step(victim, taker, origin, host, keeps):
    """`taker` is sent one result for each step of `victim`."""
    network = origin.network
    collector = taker if taker is not origin else None

    def start_victim(kind, step):
        victim.launch(POWER_CUT, victim.role, victim.folder, step, keeps, kind)
        wait_for(victim.is_healthy, f"{victim.name} to serve")

    def send_until_the_cut(result, unit):
        def is_through():
            """With no call to the victim, which may die in the middle of one."""
            forwarded = not collector or f"{result.id}: forwarded" in collector.log
            return forwarded and f"{result.id}: verdict" in origin.log

        victim.process.send_signal(signal.SIGUSR1)
        victim.wait_for_log("armed", times=unit)
        reply = {}
        with contextlib.suppress(OSError, http.client.HTTPException):
            reply = host.send(taker, result)
        wait_for(lambda: victim.process.poll() or is_through(), "a power cut")
        victim.process.send_signal(signal.SIGUSR2)
        assert victim.wait() == -signal.SIGKILL
        return reply

    kinds_done, step = 0, 1
    start_victim(KINDS[0], step)
    for unit in itertools.count(1):
        result = host.work(origin)
        reply = send_until_the_cut(result, unit)
        ends = victim.log.count("power cut before: the end")
        kinds_done, step = ends, step + 1 if ends == kinds_done else 1
        start_victim(KINDS[kinds_done % len(KINDS)], step)

        if "receipt" in reply:
            assert taker.holds(result)
            assert reply["receipt"] in taker.journal()
        else:
            host.deliver(taker, result)
        assert origin.verdict(result)["outcome"] == "used"
        if collector:
            collector.wait_for_status(held=0)
            collector.verdict(result)
        network.wait_for_stats([("ada", 1000 * unit, unit, 7)])
        if kinds_done == len(KINDS):
            break

    network.audit()
    assert origin.project()["units_used"] == len(origin.records("verdict")) == unit
    assert len(origin.records("receipt")) == unit * (2 if collector else 1)
    # Two files; and the commits that accept the result, and then judge it or note it forwarded.
    least = {"sync": 4, "rename to": 2, "commit of results": 2, "acting on results": 2}
    for what, times in least.items():
        assert victim.log.count(f"power cut before: {what}") >= times, what


@pytest.mark.parametrize("keeps", ["nothing", "names"])
def test_an_origin_loses_nothing_while_it_accepts_and_advances(alone, argon, host, keeps):
    alone.add_project(argon, gens=GENS, steps=50, bonus_k=0)
    alone.stop()
    cut_at_every_step(alone, alone, alone, host, keeps)


@pytest.mark.parametrize("role", ["work", "collect"])
def test_neither_end_loses_anything_while_a_result_is_forwarded(pair, argon, host, role):
    origin, collector = pair
    origin.add_project(argon, gens=GENS, steps=50, bonus_k=0)
    victim = origin if role == "work" else collector
    victim.stop()
    cut_at_every_step(victim, collector, origin, host, "nothing")


@pytest.mark.parametrize("keeps", ["nothing", "names"])
def test_a_client_loses_no_ticket_result_or_receipt(alone, argon, keeps):
    alone.add_project(argon, clones=GENS, steps=50, bonus_k=0)
    client = alone.network.client()
    joined = shutil.copytree(client.folder, alone.network.folder / "just-joined")
    for step in itertools.count(1):
        shutil.rmtree(client.folder)
        shutil.copytree(joined, client.folder)
        client.launch(POWER_CUT, "client", client.folder, step, keeps, "disk")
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


@pytest.mark.parametrize("keeps", ["nothing", "names"])
def test_a_core_goes_on_from_its_last_checkpoint_with_every_frame_once(
    alone, argon, host, tmp_path, keeps
):
    alone.add_project(argon, steps=900, frame_steps=200, checkpoint_steps=300)
    ticket, folder, resumed = host.take(alone), tmp_path / "work", []

    def resume():
        done = run("foldpost-core", "run", input=job)
        assert frame_steps_in(folder / "frames") == [200, 400, 600, 800]
        return json.loads(done.stdout.splitlines()[-1])["result"]["resumed_at"], done.stderr

    for step in itertools.count(1):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        job = host.job(ticket, folder)
        cut = run(POWER_CUT, "core", folder, step, keeps, "disk", input=job, check=False)
        assert cut.returncode == -signal.SIGKILL
        promised = [json.loads(each)["progress"]["checkpointed"] for each in cut.stdout.split()]
        resumed_at, warnings = resume()
        assert resumed_at >= max(promised, default=0)
        assert "passing over" not in warnings
        resumed.append(resumed_at)
        if "the end" in cut.stderr:
            break
    assert sorted(set(resumed)) == [0, 300, 600, 900]

    shutil.rmtree(folder)
    folder.mkdir()
    job = host.job(ticket, folder)
    resume()
    (folder / "checkpoint").write_bytes(bytes(4096))
    assert resume()[0] == 600
