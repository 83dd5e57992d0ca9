"""The client as a cluster's job: for a set time, with no state, and many from one folder."""

import json
import os
import shutil
import signal
from pathlib import Path

from rig import wire
from rig.processes import Daemon, error_of, find_children, run, wait_for
from rig.systems import ENDLESS, ONE_PERCENT


def start_job(network, *options, **variables):
    job = Daemon(network.folder / f"job{len(network.clients)}")
    network.clients.append(job)
    job.folder.mkdir()
    job.environment = {"TMPDIR": str(job.folder)} | variables
    job.launch("foldpost-client", "run", "--device=cpu", *options)
    return job


def test_one_command_joins_runs_until_idle_and_leaves_nothing(alone, argon, tmp_path):
    alone.add_project(argon, gens=2)
    (tmp_path / "rules.toml").write_text(
        'pause_on_battery = false\npriority = "normal"\nnickname = "Node"'
    )
    passkey = "ab" * 16
    variables = {
        "LINK": f"{alone.network.link()}/team/5",
        "NAME": "Ada",
        "PASSKEY": passkey,
        "RULES": str(tmp_path / "rules.toml"),
    }
    job = start_job(
        alone.network,
        "--exit-when-idle",
        **{f"FOLDPOST_{key}": each for key, each in variables.items()},
    )
    assert job.wait(120) == 0 and list(job.folder.iterdir()) == []
    assert alone.stats() == [["Ada", "2000", "2", "5"]]
    assert {each["donor"] for each in alone.records("ticket")} == {
        wire.Key.of_passkey(passkey).public
    }
    assert alone.staff("host", "list")["devices"][0]["traits"]["nickname"] == "Node"


def test_a_job_takes_only_what_fits_and_ends_with_nothing_in_hand(alone, argon):
    alone.add_project(argon, "whole", indivisible=True, **ENDLESS)
    alone.add_project(argon, clones=20, **ENDLESS)
    client = alone.network.client()
    client.set(duty=20)
    job = start_job(alone.network, "--for=25s", "--dir", client.folder)
    assert job.wait(120) == 0, job.log
    units = [each["unit"] for each in alone.records("ticket")]
    assert {each["project_name"] for each in units} == {"argon"}
    assert all(each["steps"] < ENDLESS["steps"] / 10 for each in units)
    assert client.status()["receipts"] == len(units) and alone.status()["tickets_out"] == 0


def test_a_stop_hands_back_and_does_not_pause_the_next_job(alone, argon):
    alone.add_project(argon, **ENDLESS)
    client = alone.network.client()
    for gen in range(2):
        job = start_job(
            alone.network, "--hand-back-on-exit", "--dir", client.folder, FOLDPOST_PASSKEY="ab" * 16
        )
        assert client.wait_for_steps(ONE_PERCENT)["unit"]["gen"] == gen
        (core,) = find_children(job.process.pid, "core\0run")
        assert b"PASSKEY" not in Path(f"/proc/{core}/environ").read_bytes()
        # Slurm signals every process of the job.
        os.kill(core, signal.SIGTERM)
        job.stop()
        assert client.status()["receipts"] == gen + 1
    wait_for(lambda: alone.project()["units_used"] == 2, "both parts to be used")


def test_what_no_server_takes_in_time_is_kept_and_named(alone, argon):
    alone.add_project(argon, **ENDLESS)
    job = start_job(alone.network, "--link", alone.network.link(), "--name=Ada")
    wait_for(lambda: list(job.folder.glob("*/units/*/work/*")), "a unit to begin")
    alone.stop()
    job.process.terminate()
    assert job.wait() == 1
    (folder,) = job.folder.iterdir()
    assert f"run --units 0 --dir {folder}" in job.log
    alone.start()
    run("foldpost-client", "run", "--units", 0, "--dir", folder)
    assert alone.count_records("receipt") == 1


def test_a_later_job_returns_what_was_left_beside_it_and_keeps_the_passkey(alone, argon):
    alone.add_project(argon, clones=2, **ENDLESS)
    client = alone.network.client()
    client.start()
    client.wait_for_steps()
    other = start_job(alone.network, "--for=1h", "--dir", client.folder)
    wait_for(lambda: list(client.folder.glob("hosts/1/units/*/ticket.json")), "another unit")
    other.stop()
    client.command("hand-back", "--device=cpu")
    client.wait_for_receipts(1)
    client.stop()
    start_job(alone.network, "--for=1h", "--dir", client.folder)
    wait_for(lambda: alone.count_records("receipt") == 2, "the other unit to be back")
    joining = "--link", alone.network.link(), "--name=Ada", "--passkey", "ab" * 16
    assert "has another passkey" in error_of(
        "foldpost-client", "run", *joining, "--dir", client.folder
    )


def test_twenty_jobs_from_one_folder_do_twenty_units_and_lose_none(alone, argon):
    alone.add_project(argon, clones=30, steps=20_000, frame_steps=10_000)
    client = alone.network.client()
    client.set(duty=1)
    jobs = [
        start_job(alone.network, "--hand-back-on-exit", "--dir", client.folder) for _ in range(20)
    ]

    def count_under_way():
        files = [client.folder / "activity.json", *client.folder.glob("hosts/*/activity.json")]
        running = [json.loads(file.read_text()).get("running") for file in files if file.exists()]
        return sum(each["progress"]["steps"] >= 200 for each in running if each)

    wait_for(lambda: count_under_way() == 20, "twenty units to be under way", 400)
    for job in jobs:
        job.process.terminate()
    assert [job.wait() for job in jobs] == [0] * 20
    tickets = alone.records("ticket")
    assert (
        len({each["host"] for each in tickets}) == 20
        and len({each["donor"] for each in tickets}) == 1
    )
    assert len({(each["unit"]["clone"], each["unit"]["gen"]) for each in tickets}) == len(tickets)
    alone.wait_for_status(tickets_out=0, awaiting_verdict=0)
    assert alone.project()["units_used"] >= 20 and alone.count_records("receipt") == len(tickets)


def test_copies_of_a_folder_become_hosts_and_its_units_are_not_lost(alone, argon, tmp_path):
    alone.add_project(argon, clones=4)
    client = alone.network.client()
    result = client.hold_result(alone)
    for number in range(2):
        copy = shutil.copytree(client.folder, tmp_path / f"copy{number}")
        run("foldpost-client", "run", "--device=cpu", "--units=2", "--dir", copy)
    assert alone.verdict(result)["outcome"] == "used"
    client.run(units=2)
    hosts = [each["host"] for each in alone.records("ticket")]
    assert len(set(hosts)) == 3 and hosts[0] == hosts[-1]
