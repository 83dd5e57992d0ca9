"""What `status` and the log tell the owner."""

import os
import pty
import select
import subprocess
from pathlib import Path

import pytest

from rig import wire
from rig.host import Host
from rig.processes import BIN, DAY, HOUR, error_of, wait_for
from rig.systems import ENDLESS

PURPOSE = "How argon freezes, for <b>science</b> & 李雷."


def test_status_shows_a_running_units_outlook_and_purpose(alone, argon):
    alone.add_project(argon, description=PURPOSE, cause="physics", **ENDLESS)
    client = alone.network.client()
    client.start()
    unit = client.wait_for_steps()
    steps_a_day = unit["ns_per_day"] / 0.004 * 1000
    left = (ENDLESS["steps"] - unit["steps_done"]) / steps_a_day * DAY
    assert unit["time_left"] == pytest.approx(left, rel=0.01)
    assert unit["expected_points"] == 1000
    assert unit["points_per_day"] == pytest.approx(1000 * steps_a_day / ENDLESS["steps"], rel=0.01)
    text = client.command("status")
    for seen in (PURPOSE, "Cause: physics", " left, ", "Expect 1,000 points", "Data this month"):
        assert seen in text
    assert "[" not in text + client.log
    assert "one paragraph" in error_of(
        "foldpost",
        "project",
        "add",
        argon,
        "--server",
        alone.folder,
        "--name=b",
        "--description=a\nb",
    )


@pytest.mark.parametrize(
    ("good_units", "age", "no_bonus"),
    [(10, 6 * HOUR, None), (0, 0, "the bonus needs 10"), (10, 25 * HOUR, "after its timeout")],
)
def test_the_estimate_is_what_is_paid_whatever_the_hosts_clock(
    attentive, argon, good_units, age, no_bonus
):
    client = attentive.network.client()
    attentive.add_project(argon, "earlier", clones=good_units or 1, steps=50)
    for _ in range(good_units or 1):
        client.host.deliver(attentive, client.host.work(attentive))
    attentive.add_project(argon, steps=80_000, frame_steps=8000, credit=100_000, bonus_k=30)
    issued_at = wire.fields(client.hold_unit(attentive))["issued_at"]
    attentive.clock.stop_at(issued_at + age)
    client.clock.shift(365 * DAY)
    client.start(units=1)

    def estimate():
        return client.wait_for_steps().get("expected_points")

    expected = wait_for(estimate, "the origin to say how old the ticket is")
    assert client.wait() == 0
    (paid,) = client.status()["units"]
    assert paid["points"] == pytest.approx(expected, rel=0.005)
    assert no_bonus in paid["note"] if no_bonus else paid["points"] > 1_500_000


def test_a_receipt_says_where_its_result_is_now(pair, argon):
    origin, collector = pair
    origin.add_project(argon, clones=2)
    client = origin.network.client()
    good = client.hold_result(origin)
    bad = client.hold_result(origin, lambda result: result.changed({"frames": b"no frames"}))
    origin.stop()
    client.run(units=0)

    def whereabouts():
        return {unit["ticket"]: unit.get("whereabouts") for unit in client.status()["units"]}

    assert set(whereabouts().values()) == {"held by collector until origin takes it"}
    origin.start()
    for result in (good, bad):
        collector.verdict(result)
    client.start()
    wait_for(lambda: whereabouts()[good.id] == "part of its trajectory, on origin", "the news")
    wait_for(lambda: whereabouts()[bad.id].startswith("judged invalid"), "the bad news")
    assert "now part of its trajectory" in client.command("status")
    query = {"tickets": [good.id]}
    assert Host().call(collector, "POST", "/v1/whereabouts", query)["results"] == []


def test_a_wait_has_its_reason(alone):
    client = alone.network.client()
    client.start()
    client.wait_for_device("waiting", "no work from origin: it has no unit to issue just now")
    alone.stop()
    client.wait_for_device("waiting", "origin: cannot connect")
    assert "cpu: waiting: no work from origin" in client.command("status")


def test_a_terminal_gets_progress_bars(alone, argon):
    alone.add_project(argon, **ENDLESS)
    client = alone.network.client()
    screen, terminal = pty.openpty()
    shown = bytearray()

    def shows(text):
        while select.select([screen], [], [], 0)[0]:
            shown.extend(os.read(screen, 65536))
        return text in shown

    def start(command, *options):
        words = [BIN / "foldpost-client", command, *options, "--dir", client.folder]
        environment = client.full_environment() | {"TERM": "xterm"}
        return subprocess.Popen(words, stdout=terminal, stderr=terminal, env=environment)

    try:
        client.process = start("run", "--device", "cpu")
        wait_for(lambda: shows(b"cpu      [---") and shows(b" left, "), "a bar")
        assert shows(b"\x1b[1A\x1b[J") and shows(b"passes its self-test")
        core_log = Path(f"/proc/{client.core_id()}/fdinfo/2").read_text()
        assert int(core_log.split("flags:")[1].split()[0], 8) & os.O_ACCMODE == os.O_WRONLY
        assert start("status").wait() == 0
        assert shows(b"\n  [---")
        client.stop()
    finally:
        os.close(screen)
        os.close(terminal)
