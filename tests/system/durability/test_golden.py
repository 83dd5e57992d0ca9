"""What every release has written still opens: its records, its client folder and its dumps."""

import json
import shutil
import tarfile
import time

import pytest

from rig import wire
from rig.client import Client
from rig.history import count_pruned, number, pass_months, totals_of
from rig.person import Person
from rig.processes import ROOT, run, wait_for

GOLDEN = ROOT / "tests/golden"


def keys_in(value, path=""):
    if isinstance(value, list):
        return set().union(*(keys_in(each, path) for each in value))
    if isinstance(value, dict):
        return set().union(*(keys_in(each, f"{path}/{key}") for key, each in value.items()))
    return {path}


def heads_of(origin):
    listed = origin.staff("project", "trajectories", "argon")["trajectories"]
    return [(each["gens"], each["head"], each["last_step"], each.get("halted")) for each in listed]


def restore_servers(network, golden, made_at):
    """From their backups, at new addresses, on the day that they were made."""
    servers = network.add("origin", "work"), network.add("collector", "collect")
    for folder in (network.root, *(server.folder for server in servers)):
        shutil.rmtree(folder)
    with tarfile.open(golden / "folders.tar.xz") as archive:
        archive.extractall(network.folder, filter="data")
    offset = made_at - int(time.time() * 1000)
    for server in servers:
        server.staff("restore", network.folder / f"{server.name}-backup")
        server.key = wire.Key.load(server.folder / "server.key")
        address = f"127.0.0.1:{server.port}"
        server.configure(
            url=f"https://{address}", listen=address, web=f"127.0.0.1:{server.web_port}"
        )
        run("foldpost", "network", "add", network.root, server.folder)
        server.clock.shift(offset)
    return servers


def test_this_release_has_its_golden_files():
    assert (GOLDEN / run("foldpost", "--version").stdout.split()[1]).exists()


@pytest.mark.parametrize("golden", sorted(GOLDEN.glob("*/")), ids=lambda folder: folder.name)
def test_what_a_release_stored_opens_whole_and_its_work_goes_on(network, golden):
    facts = json.loads((golden / "facts.json").read_text())
    records = [json.loads(line) for line in (golden / "records.jsonl").read_text().splitlines()]
    origin, collector = restore_servers(network, golden, facts["made_at"])
    collector.start()
    assert collector.journal(with_notes=True)[: len(records)] == records
    wait_for(lambda: collector.web("/daily_user_summary.txt")[0] == 200, "the stats")
    network.wait_for_stats(facts["stats"])
    assert collector.status()["held"] == 1

    client = Client(network.folder / "client0")
    network.clients.append(client)
    client.clock = origin.clock
    before, status = facts["replies"]["client"], json.loads(client.command("status", "--json"))
    for key in ("receipts", "points", "waiting"):
        assert status[key] == before[key] > 0
    origin.start()
    collector.wait_for_status(held=0)
    wait_for(lambda: "followed_at" in origin.status()["peers"][0], "the collector to be followed")
    replies = {"status": origin.status(), "project": origin.project(), "client": status}
    assert keys_in(facts["replies"]) - keys_in(replies) == set()
    assert replies["project"]["settings"].items() >= facts["replies"]["project"]["settings"].items()

    shutil.copy(network.root / "directory.json", client.folder)
    client.command("hand-back")
    begun = next(each for each in before["units"] if each["unit"]["project_name"] == "long")
    wait_for(
        lambda: origin.project("long")["steps_done"] >= begun["steps_done"] > 0,
        "the checkpoint's steps",
    )
    assert client.status()["receipts"] == before["receipts"] + 2
    origin.staff("project", "stop", "long")
    client.command("resume")
    client.start()
    wait_for(lambda: origin.project()["complete"], "the project to complete")
    assert (origin.export() / "RUN0/CLONE3/trajectory.xtc").exists()
    network.audit()

    client.stop()
    origin.wait_for_copies()
    heads = heads_of(origin)
    origin.lose_disk()
    origin.rebuild(collector)
    origin.start()
    assert heads_of(origin) == heads
    network.audit()
    if (network.folder / "staff-chemist").exists():
        chemist = Person(network, "chemist")
        chemist.run("staff", "init", network.link(), "--name=chemist")
        assert chemist.ask(origin, "status")["projects"] == ["argon"]


@pytest.mark.parametrize("golden", sorted(GOLDEN.glob("*/")), ids=lambda folder: folder.name)
def test_what_a_release_stored_is_pruned_with_its_totals_unchanged(network, golden):
    facts = json.loads((golden / "facts.json").read_text())
    servers = origin, collector = restore_servers(network, golden, facts["made_at"])
    network.start(*servers)
    collector.wait_for_status(held=0)
    origin.wait_for_status(awaiting_verdict=0)
    origin.wait_for_copies()
    wait_for(lambda: collector.count_records("verdict") == origin.count_records("verdict"), "both")
    network.wait_for_stats(facts["stats"])
    tickets = [each["id"] for each in origin.records("ticket")]

    def answers():
        shutil.rmtree(network.folder / "export-argon", ignore_errors=True)
        return (
            [totals_of(server) for server in servers],
            [server.staff("ticket", each) for server in servers for each in tickets],
            [each.read_bytes() for each in sorted(origin.export().glob("RUN0/CLONE*/*"))],
        )

    before = answers()
    pass_months(network)
    for server in servers:
        wait_for(lambda server=server: count_pruned(server) == len(tickets), "all to be pruned")
        assert number(server, "SELECT count(ticket) FROM journal") == 0
    assert answers() == before
    network.wait_for_stats(facts["stats"])
    network.audit()
