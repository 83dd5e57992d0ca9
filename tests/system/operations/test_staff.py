"""Staff keys: commands from another machine, limits to a group, and the record of who did what."""

import contextlib
import json
import shutil

import pytest

from rig import wire
from rig.person import Person
from rig.processes import error_of, free_port, run, run_json, wait_for

SMALL = ("--steps=200", "--frame-steps=50", "--gens=2")


def actions(server):
    return [f"{each['who']}: {each['action']}" for each in server.staff("staff", "log")["actions"]]


def test_every_command_works_by_name_and_each_change_is_logged(pair, argon, host):
    origin, collector = pair
    ada = origin.network.person("ada")
    ada.ask(origin, "budget", "set", "lab")
    ada.ask(origin, "project", "add", argon, "--name=argon", "--budget=lab", *SMALL)
    result = host.work(origin)
    host.complete(origin, result)
    out = ada.folder / "out"
    trace = ada.folder / "jobs.csv"
    trace.write_text("submit_s,group,duration_s\n0,lab,600\n")
    changes = {
        ("project", "extend", "argon", "--gens=1"): "extended the project argon",
        ("project", "add-runs", "argon", "--from=0/0/0"): "added 1 run to the project argon",
        ("project", "stop", "argon", "1/0"): "stopped argon run 1 clone 0",
        ("project", "pause", "argon"): "changed the project argon",
        ("project", "export", "argon", out): None,
        ("project", "archive", "argon", out): "archived 1 file of the project argon",
        ("project", "list"): None,
        ("budget", "simulate", "--trace", trace, "--hosts=5"): None,
        ("budget", "set", "spare"): "set the budget of spare",
        ("budget", "remove", "spare"): "removed the budget of spare",
        ("host", "drain", host.key.public): "drained every device of the host",
        ("donor", "hide", host.donor.public): "recorded {",
        ("team", "reassign", "7", "--to", host.donor.public): "changed a team",
        ("backup", ada.folder / "backup"): "began a backup",
        ("drain",): "drained the server",
        ("drain", "--cancel"): "ended the server's drain",
        ("ticket", result.id): None,
        ("audit",): None,
    }
    origin.wait_for_status(healthy_collectors=1)
    for words, logged in changes.items():
        before = actions(origin)
        ada.ask(origin, *words)
        news = actions(origin)[len(before) :]
        assert len(news) == (logged is not None), words
        assert not logged or (
            news[0].startswith(f"ada: {logged}") and f"staff {news[0]}" in origin.log
        )
    assert "name" in ada.complaint(origin, "budget", "set", "a/b")
    origin.set_budget("lab", shares=2)
    assert actions(origin)[len(before) :] == ['server key: set the budget of lab: {"shares":2E0}']
    assert len(ada.ask(origin, "staff", "log", "--last=3")["actions"]) == 3
    assert ada.ask(collector, "status")["held"] == 0


def test_a_key_that_is_limited_to_a_group_touches_nothing_else(alone, argon, host):
    chemist = alone.network.person("chemist", "chemistry")
    add = ("project", "add", argon, *SMALL)
    assert "no such group" in chemist.complaint(alone, *add, "--name=early")
    alone.add_project(argon, "theirs", budget="physics", gens=2)
    host.complete(alone)
    alone.add_project(argon, "ended", budget="gone")
    alone.staff("project", "stop", "ended", "0/0")
    alone.staff("budget", "remove", "gone")
    alone.set_budget("chemistry")

    assert chemist.ask(alone, *add, "--name=ours")["settings"]["budget"] == "chemistry"
    chemist.ask(alone, *add, "--name=filler", "--unbudgeted")
    chemist.ask(alone, "budget", "set", "chemistry.organic", "--parent=chemistry", "--shares=5")
    chemist.ask(alone, "project", "set", "ours", "--budget=chemistry.organic")
    chemist.ask(alone, "project", "extend", "ours", "--gens=1")
    listed = chemist.ask(alone, "project", "list")["projects"]
    assert sorted(each["name"] for each in listed) == ["filler", "ours"]

    alone.set_budget("chemistry", cap=5)
    before = actions(alone), alone.project("theirs")["settings"]
    refused = [
        *("project set ours --unbudgeted", "budget remove chemistry.organic"),
        *(
            f"project {verb} theirs"
            for verb in ("status", "pause", "stop", "resume", "trajectories")
        ),
        *("project stop theirs 0/0", "project restart theirs 0/0", "project export theirs out"),
        *("project extend theirs --gens=1", "project add-runs theirs --from=0/0/0"),
        *("project set theirs --budget=chemistry", "project set ours --budget=physics"),
        *(
            f"project add {argon} --steps=200 --name=x --budget={name}"
            for name in ("physics", "new")
        ),
        *("budget set chemistry --shares=9", "budget set physics --cap=0", "budget set new"),
        *(
            f"budget set {name} --parent=chemistry"
            for name in ("physics", "gone", "default", "biology")
        ),
        *(
            "budget set chemistry.organic --top",
            "budget set chemistry.organic --floor=50%",
            "budget remove physics",
        ),
        *("host list", f"host drain {host.key.public}", f"donor cancel {host.donor.public}"),
        *(
            f"team reassign 7 --to={host.donor.public}",
            "audit",
            "drain --force",
            "backup b",
            "staff log",
        ),
    ]
    for words in refused:
        assert "limited to the group chemistry" in chemist.complaint(alone, *words.split()), words
    for method, target, body in (
        ("GET", "/v1/staff/projects/theirs/runs/0/clones/0?gen=0", None),
        ("POST", "/v1/staff/projects/theirs/archive", b"{}"),
        ("GET", "/v1/staff/backup/database", None),
        ("GET", "/v1/staff/backup/files/0", None),
    ):
        assert wire.call(alone.port, chemist.key, method, target, body)[0] == 403
    assert (actions(alone), alone.project("theirs")["settings"]) == before
    assert alone.log.count("staff chemist: refused") == len(refused) + 5


def test_a_removed_key_is_refused_by_every_server_and_cannot_come_back(pair):
    origin, collector = pair
    network = origin.network
    ada = Person(network, "ada")
    assert "foldpost staff add" in ada.complaint(origin, "status")
    network.person("ada", "lab")
    assert ada.ask(collector, "status")["name"] == "collector"

    collector.stop()
    kept = (collector.folder / "directory.json").read_bytes()
    run("foldpost", "staff", "remove", network.root, "ada")
    (collector.folder / "directory.json").write_bytes(kept)
    network.publish()
    collector.start()
    collector.wait_for_log("took version", 2)
    for server in pair:
        assert "this key of ada was removed" in ada.complaint(server, "status")
    assert "for good" in error_of("foldpost", "staff", "add", network.root, ada.card)
    assert "removed" in run("foldpost", "staff", "list", network.root).stdout

    old = ada.key
    ada.run("staff", "init", network.link(), "--name=ada")
    network.person("ada")
    assert "limited to the group lab" in ada.complaint(origin, "audit")
    run("foldpost", "staff", "add", network.root, ada.card, "--no-limit")
    network.publish()
    assert ada.ask(origin, "audit")["problems"] == []
    assert wire.call(origin.port, old, "GET", "/v1/staff/status")[0] == 403


def test_a_request_that_began_before_its_key_was_removed_changes_nothing(alone):
    ada = alone.network.person("ada")
    with contextlib.closing(wire.connect(alone.port, ada.key)) as connection:
        connection.putrequest("PATCH", "/v1/staff/budgets/late")
        connection.putheader("Content-Length", 2)
        connection.endheaders(b"{")
        run("foldpost", "staff", "remove", alone.network.root, "ada")
        alone.network.publish()
        connection.send(b"}")
        assert connection.getresponse().status == 403
    assert alone.budgets()["groups"] == []


def test_mistakes_with_cards_and_names_are_explained(alone):
    network = alone.network
    ada = network.person("ada")
    first_key = ada.key.public
    ada.run("staff", "init", network.root, "--name=ada")
    assert ada.key.public == first_key
    assert (ada.folder / "staff.key").stat().st_mode & 0o077 == 0

    def card(**fields):
        (network.folder / "card.json").write_text("\ufeff" + json.dumps(fields, indent=1) + "\r\n")
        return network.folder / "card.json"

    def complaint(*arguments):
        return error_of("foldpost", "staff", arguments[0], network.root, *arguments[1:])

    assert "ada has another key" in complaint("add", card(staff="ada", key=wire.Key().public))
    assert "listed already, as ada" in complaint("add", card(staff="bo", key=first_key))
    assert "a server's" in complaint("add", card(staff="bo", key=alone.key.public))
    assert "staff init" in complaint("add", alone.folder / "card.json")
    assert "staff init" in complaint("add", network.folder / "missing.json")
    assert "a group's name" in complaint("add", ada.card, "--group=a b")
    assert "staff list" in complaint("remove", "bo")
    assert [
        each["name"] for each in run_json("foldpost", "staff", "list", network.root)["staff"]
    ] == ["ada"]
    assert "servers: origin" in ada.run("status", "--server=orgin", check=False).stderr
    assert "staff init" in error_of("foldpost", "status")
    assert "staff init" in error_of("foldpost", "status", "--server=origin")


def test_a_person_finds_a_server_that_is_new_or_has_moved(alone):
    network = alone.network
    ada = network.person("ada")
    collector = network.add("collector", "collect")
    collector.start()
    network.publish()
    assert ada.ask(collector, "status")["name"] == "collector"

    alone.stop()
    assert "origin does not answer" in ada.complaint(alone, "status")
    assert json.loads(ada.run("status", "--json").stdout)["name"] == "collector"
    alone.port = free_port()
    alone.configure(url=f"https://127.0.0.1:{alone.port}", listen=f"127.0.0.1:{alone.port}")
    alone.start()
    run("foldpost", "network", "add", network.root, alone.folder / "card.json")
    network.publish()
    assert ada.ask(alone, "status")["name"] == "origin"


@pytest.mark.parametrize("has_backup", [True, False])
def test_the_runbook_for_a_lost_disk_needs_no_private_key_from_elsewhere(
    pair, argon, host, has_backup
):
    origin, collector = pair
    network = origin.network
    ada = network.person("ada")
    origin.add_project(argon, gens=3)
    host.complete(origin)
    origin.configure(database="password=secret")
    backup = ada.folder / "backup"
    if has_backup:
        first = ada.ask(origin, "backup", backup)
        assert first["files_copied"] == first["files"] > 0
        assert ada.ask(origin, "backup", backup)["files_copied"] == 0
        for file in (backup / "server").iterdir():
            assert "PRIVATE" not in file.read_text() and "secret" not in file.read_text()
    origin.wait_for_copies()
    host.deliver(collector, host.work(origin))
    network.wait_for_stats([("ada", 2000, 2, 7)])
    wait_for(lambda: collector.count_records("verdict") == 2, "both verdicts")
    origin.stop()
    shutil.rmtree(origin.folder)

    if has_backup:
        assert origin.staff("restore", backup)["has_new_key"]
    else:
        address = f"--url=https://127.0.0.1:{origin.port}", f"--web=127.0.0.1:{origin.web_port}"
        run("foldpost", "server", "init", origin.folder, "--role=work", "--name=origin", *address)
    run("foldpost", "network", "replace-key", network.root, origin.folder / "card.json")
    shutil.copy(network.root / "directory.json", origin.folder)
    network.publish()
    origin.key = wire.Key.load(origin.folder / "server.key")
    if not has_backup:
        run("foldpost", "server", "rebuild", origin.folder, "--from", "collector")
    origin.start()
    network.wait_for_stats([("ada", 2000, 2, 7)])
    origin.wait_for_status(recovering=0)
    assert wire.fields(host.take(origin))["unit"]["gen"] == 2
    assert ada.ask(origin, "audit")["problems"] == []
