"""When and how hard the client computes. Every rule is changed while it runs."""

import contextlib
import json
import os
import random
import shutil
import subprocess
import threading
import time
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest

from rig import wire
from rig.processes import HOUR, cpu_ticks, error_of, wait_for, with_mounts, write_whole
from rig.systems import ENDLESS, ONE_PERCENT, frame_steps_of

TOKYO = timezone(timedelta(hours=9))


def is_paused(client, reason):
    client.wait_for_device("paused", reason)
    return client.cores() == []


def threads_of(process):
    return list(Path(f"/proc/{process}/task").iterdir())


def replacement_of(client, core):
    wait_for(lambda: client.cores() not in ([], [core]), "another core")
    client.wait_for_steps()
    return client.core_id()


def set_clock(client, day, hour, minute=0):
    """To a day of a week that begins on a Monday, in Tokyo."""
    client.environment["TZ"] = "JST-9"
    moment = datetime(2029, 1, 1, hour, minute, tzinfo=TOKYO) + timedelta(days=day)
    client.clock.stop_at(int(moment.timestamp() * 1000))


def test_a_pause_frees_the_device_loses_no_step_and_outlasts_a_restart(busy_client, alone):
    client = busy_client
    before = client.wait_for_steps()["steps_done"]
    client.command("pause")
    assert is_paused(client, "until you resume")
    (unit,) = client.status()["units"]
    assert (unit["stage"], unit["steps_done"] >= before) == ("queued", True)
    client.stop()
    client.start()
    assert is_paused(client, "until you resume")
    client.command("resume")
    assert client.wait_for_steps(unit["steps_done"] + 1)["ticket"] == unit["ticket"]
    assert alone.count_records("ticket") == 1


def test_a_pause_for_a_time_ends_by_itself(busy_client):
    busy_client.command("pause", "--for", "2h")
    assert is_paused(busy_client, "paused until 2")
    busy_client.clock.shift(2 * HOUR)
    busy_client.wait_for_device("running")
    assert busy_client.status()["receipts"] == 0


def test_only_resume_starts_a_device_that_was_paused_on_its_own(idle):
    client = idle.network.client()
    client.command("pause", "--device", "cpu")
    for words in (["pause", "--for", "1h"], ["finish"]):
        client.command(*words)
        assert client.command("config", "mode", "--device", "cpu") == "pause\n"
    client.command("resume")
    assert "mode" not in (client.folder / "client.toml").read_text()


def test_the_next_unit_arrives_before_the_end_and_finish_gives_it_back(alone, argon):
    alone.add_project(argon, clones=3, steps=100_000, frame_steps=10_000)
    client = alone.network.client()
    client.start()

    def counts():
        status = client.status()
        return status["running"], status["queued"], status["receipts"]

    wait_for(lambda: counts() == (1, 1, 0), "a second ticket while the first unit runs")
    client.command("finish")
    assert is_paused(client, "taking no more units")
    client.wait_for_receipts(2)
    assert sorted(unit["points"] for unit in client.status()["units"]) == [0, 1000]
    assert alone.count_records("ticket") == 2


def test_a_long_unit_is_not_fetched_ahead_of_time(busy_client, alone):
    busy_client.wait_for_steps(2 * ONE_PERCENT)
    assert alone.count_records("ticket") == 1


def test_a_unit_handed_back_half_done_earns_half_and_another_host_goes_on(alone, argon):
    steps = 120_000
    alone.add_project(argon, steps=steps, frame_steps=700, checkpoint_steps=steps // 2, credit=1000)
    first, second = alone.network.client("ada"), alone.network.client("grace")
    first.start(units=1)
    wait_for(lambda: first.checkpointed() == steps // 2, "half of the unit")
    # So that it is exactly half, with frames on the disk that are past it.
    first.kill()
    assert "Every unit is back" in first.command("hand-back")
    assert first.status()["points"] == 500

    second.run(units=1)
    alone.network.wait_for_stats([("ada", 500, 1, 7), ("grace", 500, 1, 7)])
    wait_for(lambda: alone.project()["complete"], "both halves to be used")
    assert frame_steps_of(alone.export() / "RUN0/CLONE0") == list(range(700, steps + 1, 700))


def test_a_running_unit_is_handed_back_with_every_step_done(busy_client, alone):
    before = busy_client.wait_for_steps(ONE_PERCENT)["steps_done"]
    assert "Every unit is back" in busy_client.command("hand-back")
    (unit,) = busy_client.status()["units"]
    assert unit["points"] == unit["steps_done"] >= before
    assert is_paused(busy_client, "handed back")
    wait_for(lambda: alone.project()["steps_done"] == unit["points"], "the steps to be used")
    assert alone.count_records("ticket") == 1


def test_a_checkpoint_of_the_earlier_release_can_be_handed_back(busy_client, alone):
    busy_client.wait_for_steps(ONE_PERCENT)
    busy_client.stop()
    (file,) = busy_client.folder.glob("units/*/work/checkpoint")
    line, state = file.read_bytes()[32:].split(b"\n", 1)
    bookmark = json.loads(line)
    energies = bookmark["energies"]
    earlier = {key: bookmark[key] for key in ("frame_bytes", "start_potential", "seeds")}
    rest = json.dumps(earlier).encode() + b"\n" + state
    file.write_bytes(bytes.fromhex(wire.sha256(rest)) + rest)
    (file.parent.parent / "notes.json").unlink()
    busy_client.command("hand-back")
    wait_for(lambda: alone.project()["steps_done"] >= ONE_PERCENT, "the steps to be used")
    assert alone.records("manifest")[0]["energies"] == pytest.approx(energies, rel=1e-3)


def test_weekly_hours_keep_a_unit_over_a_short_gap_and_hand_it_back_before_a_long(alone, argon):
    alone.add_project(argon, **ENDLESS)
    client = alone.network.client()
    client.set(hours="Mon-Fri 09:00-12:00, 13:00-17:00")
    set_clock(client, 4, 8, 59)
    client.start()
    assert is_paused(client, "outside its hours, until Fri 09:00")
    assert alone.count_records("ticket") == 0
    set_clock(client, 4, 9)
    client.wait_for_steps(ONE_PERCENT)

    set_clock(client, 4, 12)
    assert is_paused(client, "until Fri 13:00")
    assert client.status()["queued"] == 1
    set_clock(client, 4, 16, 59)
    client.wait_for_device("running")
    set_clock(client, 4, 17)
    assert is_paused(client, "until Mon 09:00")
    wait_for(lambda: alone.project()["steps_done"] >= ONE_PERCENT, "the steps to be handed back")
    assert alone.count_records("ticket") == 1


@pytest.mark.parametrize("divisible", [True, False])
def test_a_pause_that_drags_on_hands_back_unless_that_wastes_the_steps(alone, argon, divisible):
    alone.add_project(argon, **ENDLESS, **({} if divisible else {"indivisible": True}))
    client = alone.network.client()
    client.set(hand_back_after="1s" if divisible else "0s")
    client.start()
    client.wait_for_steps(ONE_PERCENT)
    client.command("pause")
    assert is_paused(client, "until you resume")
    if divisible:
        wait_for(lambda: client.status()["points"] >= 10, "the steps to be handed back")
    else:
        assert client.status()["queued"] == 1


def test_a_duty_of_half_leaves_the_device_idle_half_of_the_time(busy_client):
    core = busy_client.core_id()

    def share_at_work():
        """Of many looks at random moments, those that find a thread running or ready to."""
        threads, found = threads_of(core), 0
        for _ in range(looks := 1500):
            time.sleep(random.uniform(0, 0.016))
            found += any(") R " in (each / "stat").read_text() for each in threads)
        return found / looks

    busy_client.set(duty="50%")
    busy_client.wait_for_device("running", "at 50% duty")
    # While other tests crowd the machine, the looks themselves fall unevenly.
    wait_for(lambda: 0.45 < share_at_work() < 0.55, "half of the looks to find it at work")
    assert busy_client.cores() == [core]


def test_cpu_threads_can_change_in_the_middle_of_a_unit(busy_client):
    first = busy_client.core_id()
    with_one = len(threads_of(first))
    busy_client.set(cpu_threads=3)
    second = replacement_of(busy_client, first)
    wait_for(lambda: len(threads_of(second)) == with_one + 2, "two more threads")
    assert "stopped at step" in busy_client.log


def test_a_new_client_runs_at_the_lowest_priority(busy_client):
    def priorities(core):
        ids = [int(each.name) for each in threads_of(core)]
        return {
            (os.getpriority(os.PRIO_PROCESS, each), os.sched_getscheduler(each)) for each in ids
        }

    normal = busy_client.core_id()
    assert priorities(normal) == priorities(busy_client.process.pid)
    busy_client.set(priority=None)
    wait_for(lambda: busy_client.cores() not in ([], [normal]), "another core")
    polite = busy_client.core_id()
    assert priorities(polite) == {(19, os.SCHED_IDLE)}
    group = Path(f"/proc/{polite}/autogroup")
    assert not group.exists() or group.read_text().endswith("nice 19\n")


def test_a_new_client_pauses_on_battery_but_not_for_a_mouse(alone, argon, tmp_path):
    supplies = tmp_path / "supplies"

    def supply(name, **facts):
        (supplies / name).mkdir(parents=True, exist_ok=True)
        for fact, value in facts.items():
            write_whole(supplies / name / fact, f"{value}\n")

    supply("mouse", type="Battery", scope="Device", status="Discharging")
    alone.add_project(argon, **ENDLESS)
    client = alone.network.client()
    client.set(pause_on_battery=None)
    client.launcher = with_mounts('mount --bind "$1" /sys/class/power_supply', supplies)
    client.start()
    client.wait_for_steps()
    supply("AC", type="Mains", online=0)
    supply("BAT0", type="Battery", status="Discharging")
    assert is_paused(client, "on its battery")
    supply("AC", online=1)
    client.wait_for_device("running")
    supply("AC", online=0)
    assert is_paused(client, "on its battery")
    client.set(pause_on_battery="no")
    client.wait_for_device("running")


class QuietMachine(threading.Thread):
    """Writes a /proc/stat for one processor that has only the client's load, and `others`."""

    def __init__(self, file, client):
        super().__init__()
        self.file, self.client, self.others, self.done = file, client, 0, threading.Event()
        file.write_text("cpu 0 0 0 0 0 0 0")

    def run(self):
        total = others = 0
        with self.file.open("r+") as stat:
            while not self.done.wait(0.05):
                total, others = total + 5, others + 5 * self.others
                with contextlib.suppress(OSError, AttributeError):
                    own = sum(map(cpu_ticks, [self.client.process.pid, *self.client.cores()]))
                    user = own + int(others)
                    line = f"cpu {user:9} 0 0 {total - user:9} 0 0 0"
                    os.pwrite(stat.fileno(), line.encode(), 0)


def test_other_programs_load_pauses_it_but_its_own_does_not(alone, argon, tmp_path):
    alone.add_project(argon, **ENDLESS)
    client = alone.network.client()
    client.set(pause_when_busy="25%")
    machine = QuietMachine(tmp_path / "stat", client)
    client.launcher = with_mounts('mount --bind "$1" /proc/stat', machine.file)
    machine.start()
    try:
        client.start()
        wait_for(lambda: cpu_ticks(client.core_id()) > 1000, "ten seconds of its own load")
        assert "other programs" not in client.log
        machine.others = 0.5
        assert is_paused(client, "other programs are using over 25%")
        machine.others = 0
        client.wait_for_device("running")
    finally:
        machine.done.set()
        machine.join()


def test_it_pauses_while_a_named_program_runs(busy_client, tmp_path):
    name = f"A Long Game {os.getpid()}"
    busy_client.set(pause_for_programs=f"blender-{os.getpid()}, {name.lower()}")
    command = [f"C:\\Games\\{name}.exe"]
    with subprocess.Popen(command, executable=shutil.which("cat"), stdin=subprocess.PIPE):
        assert is_paused(busy_client, f"{name.lower()} is running")
    busy_client.wait_for_device("running")


def test_a_preferred_cause_goes_first_and_the_rest_still_get_done(alone, argon):
    for name, cause in (("heart", "cardiology"), ("p53", "Cancer"), ("lungs", "covid")):
        alone.add_project(argon, name, clones=3, cause=cause)
    client = alone.network.client()
    client.set(cause="cancer")
    client.run(units=4)
    projects = [ticket["unit"]["project_name"] for ticket in alone.records("ticket")]
    assert (projects[:3], len(projects)) == (["p53"] * 3, 4)


def test_the_file_is_followed_and_a_mistake_in_it_changes_nothing(busy_client):
    file = busy_client.folder / "client.toml"
    good = file.read_text()
    file.write_text(good + "duty = 30 # quiet at night\r\n")
    busy_client.wait_for_device("running", "at 30% duty")
    file.write_text(good + "duty = 300\n")
    line = len(good.splitlines()) + 1
    busy_client.wait_for_log(f"line {line}: duty: it is 300, but must be from 1 to 100")
    assert busy_client.activity()["devices"][0]["status"]["reason"] == "at 30% duty"
    busy_client.set(duty=40)
    busy_client.wait_for_device("running", "at 40% duty")


def test_config_keeps_the_owners_comments_and_refuses_what_it_cannot_use(idle):
    client = idle.network.client()
    file = client.folder / "client.toml"
    file.write_text('# Mine\nname = "Zoë" # since 2020\n\n[device.cpu] # the old one\nduty = 10\n')
    client.set(name="007", data_cap="5 GB", proxy="ada:secret@proxy:3128")
    client.set("--device", "cpu", duty=None, hours="weekends")
    saved = (
        '# Mine\nname = "007" # since 2020\ndata_cap = "5 GB"\nproxy = "ada:secret@proxy:3128"\n\n'
        '[device.cpu] # the old one\nhours = "weekends"\n'
    )
    assert (file.read_text(), file.stat().st_mode & 0o777) == (saved, 0o600)
    assert "secret" not in client.command("config") + client.command("config", "--json")

    for words, cause in {
        "dutty 5": "there is no setting 'dutty'",
        "data_cap 5": "write it like 500 MB",
        "upload_rate 2Mb/s": "2 Mbit/s for bits",
        "hours 1-5pm": "needs am or pm at both ends",
        "use true": "name it with --device",
        "data_cap 1GB --device cpu": "for the whole client",
        "duty 5 --device gpu-9": "there is no device 'gpu-9'",
        "name --unset": "name has no default",
    }.items():
        assert cause in error_of(
            "foldpost-client", "config", *words.split(), "--dir", client.folder
        )
    assert file.read_text() == saved
