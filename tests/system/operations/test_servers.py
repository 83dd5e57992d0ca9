"""Setting servers up, their databases, their routes and their audits."""

import json
import os
import re
import signal
import ssl

import pytest

from rig import wire
from rig.host import Host, Result
from rig.network import Network
from rig.processes import error_of, free_port, processes_in, run, wait_for


def test_a_server_added_later_reaches_running_servers_and_clients(alone, argon):
    network = alone.network
    alone.add_project(argon, gens=2)
    client = network.client()
    collector = network.add("collector", "collect")
    (network.root / "root.key").unlink()
    assert "collector was not reached" in run("foldpost", "network", "publish", network.root).stderr
    assert alone.status()["directory_version"] == 3

    client.run(units=1)
    client.hold_result(alone)
    alone.kill()
    collector.start()
    client.run(units=0)
    assert collector.status()["held"] == 1


def test_servers_pass_a_newer_directory_to_each_other(alone):
    collector = alone.network.add("collector", "collect")
    collector.start()
    wait_for(
        lambda: [peer["reachable"] for peer in alone.status()["peers"]] == [True],
        "the origin to follow",
    )
    wait_for(lambda: collector.status()["peers"][0]["reachable"], "the collector to follow")


def test_only_the_root_key_changes_the_directory(alone):
    current = json.loads((alone.folder / "directory.json").read_text())
    root = wire.Key.load(alone.network.root / "root.key")

    def put(key, version):
        directory = key.sign("directory", wire.fields(current) | {"version": version})
        return wire.call(alone.port, None, "PUT", "/v1/directory", directory)[0], alone.status()[
            "directory_version"
        ]

    assert put(alone.key, 9) == (400, 2)
    assert put(root, 1) == (200, 2)
    assert put(root, 9) == (200, 9)


def test_a_retired_key_cannot_connect_but_its_records_stand(pair, argon, host):
    origin, collector = pair
    origin.add_project(argon, clones=2)
    good, bad = host.work(origin), host.work(origin).changed(steps=999)
    wait_for(lambda: len(collector.records("ticket")) == 2, "the collector to hear of both")
    origin.stop()
    directory = wire.fields(json.loads((origin.folder / "directory.json").read_text()))
    root = wire.Key.load(origin.network.root / "root.key")

    def publish(version):
        signed = root.sign("directory", directory | {"version": version})
        wire.call_json(collector.port, None, "PUT", "/v1/directory", signed)

    directory["servers"][0]["keys"][0]["retired"] = True
    publish(9)
    assert wire.call(collector.port, origin.key, "POST", "/v1/journal", {})[0] == 403
    assert host.deliver(collector, good)["points"] == 1000
    assert wire.signer(host.send(collector, bad)["refusal"]) == collector.key.public
    minted = origin.key.sign("ticket", wire.fields(good.ticket) | {"id": "0" * 32})
    stolen = Result(host, minted, good.files, good.manifest_fields)
    assert "retired key" in wire.fields(host.send(collector, stolen)["refusal"])["reason"]

    directory["servers"][0]["keys"].append({"key": wire.Key().public, "retired": False})
    publish(10)
    origin.network.audit()


def test_a_server_follows_its_url_to_a_new_port(network):
    server = network.add("origin", "work")
    settings = server.folder / "server.toml"
    old_port, server.port = server.port, free_port()
    settings.write_text(settings.read_text().replace(f':{old_port}"', f':{server.port}"', 1))
    run("foldpost", "network", "add", network.root, server.folder)
    server.start()
    assert "origin has version 3" in run("foldpost", "network", "publish", network.root).stdout


def test_mistakes_in_setting_up_name_the_cause_and_the_remedy(network):
    folder, root = network.folder, network.root

    def init(name, url="https://127.0.0.1:1", role="work"):
        return (
            "foldpost",
            "server",
            "init",
            folder / name,
            "--role",
            role,
            "--name",
            name,
            "--url",
            url,
        )

    assert "belongs to a network already" in error_of("foldpost", "network", "init", root)
    assert "no servers yet" in error_of("foldpost", "network", "link", root)
    assert "not a server's URL" in error_of(*init("a", "http://127.0.0.1:1"))
    assert "nobody can connect" in error_of(*init("a", "https://0.0.0.0:1"))
    assert "none of: work, collect" in error_of(*init("a", role="boss"))
    run(*init("a"))
    assert "holds a server already" in error_of(*init("a"))
    assert "network add" in error_of("foldpost-work", folder / "a")
    run("foldpost", "network", "add", root, folder / "a")
    assert "run it with foldpost-work" in error_of("foldpost-collect", folder / "a")
    assert "a is not running" in error_of("foldpost", "status", "--server", folder / "a")
    assert "no server was reached" in error_of("foldpost", "network", "publish", root)
    run(*init("b"))
    assert "a port of its own" in error_of(
        "foldpost", "network", "add", root, folder / "b/card.json"
    )
    run("foldpost", "network", "init", folder / "other")
    assert "another network" in error_of(
        "foldpost", "network", "add", folder / "other", folder / "a"
    )
    (folder / "a/server.toml").write_text(
        'name = "a"\nrole = "work"\nurl = "https://x"\nweb = 8080\n'
    )
    assert "line 4: web must be text in quotes" in error_of("foldpost-work", folder / "a")


def test_every_program_has_a_version_and_every_command_an_example():
    def check_help(program, *words):
        text = run(program, *words, "--help").stdout
        assert "Example: " in text
        commands = re.findall(r"^  (\w+)  ", text.partition("SUBCOMMANDS:")[2], re.MULTILINE)
        return 1 + sum(check_help(program, *words, command) for command in commands)

    programs = ["foldpost", "foldpost-work", "foldpost-collect", "foldpost-client", "foldpost-core"]
    assert sum(map(check_help, programs)) >= 28
    for program in programs:
        assert re.fullmatch(rf"{program} \d+\.\d+\.\d+\n", run(program, "--version").stdout)


def test_a_command_waits_for_a_server_that_is_starting(network):
    server = network.add("origin", "work")
    server.launch("foldpost-work", server.folder)
    server.wait_for_log("making a private PostgreSQL")
    assert server.status()["name"] == "origin"


def test_sigterm_stops_the_private_postgres_cleanly(alone):
    assert alone.sql("SHOW fsync").stdout == "on\n"
    assert "another server is running" in error_of("foldpost-work", alone.folder)
    alone.stop()
    assert processes_in(alone.folder) == []
    assert (alone.folder / "postgres.log").read_text().endswith("database system is shut down\n")


def test_a_receipt_survives_killing_the_server_and_its_postgres(alone, argon, host):
    alone.add_project(argon, gens=3)
    host.deliver(alone, host.work(alone))
    os.kill(alone.postgres_id(), signal.SIGKILL)
    alone.wait_for_log("starting it again")
    wait_for(alone.is_healthy, "the database to come back")

    host.deliver(alone, host.work(alone))
    os.kill(alone.postgres_id(), signal.SIGKILL)
    alone.kill()
    alone.start()
    assert alone.stats() == [["ada", "2000", "2", "7"]]
    assert wire.fields(host.take(alone))["unit"]["gen"] == 2
    alone.network.audit()


def test_a_server_runs_in_a_private_folder_with_a_long_odd_path(tmp_path, argon, host):
    folder = tmp_path / ("l'été, déjà " * 12)
    folder.mkdir(mode=0o700)
    network = Network(folder)
    try:
        server = network.add("origin", "work")
        server.start()
        server.add_project(argon)
        network.client().run(units=1)
        wait_for(lambda: server.project()["complete"], "the project to complete")
    finally:
        network.close()


@pytest.mark.usefixtures("full_postgres")
def test_a_server_can_use_a_database_that_it_is_given(alone, argon, host):
    network = alone.network
    alone.sql("CREATE DATABASE given")
    given = f"host=/proc/{alone.postgres_id()}/cwd user=foldpost dbname=given"
    tenant, squatter = network.add("tenant", "work"), network.add("squatter", "collect")
    tenant.configure(database=given)
    tenant.start()
    tenant.add_project(argon)
    assert host.deliver(tenant, host.work(tenant))["points"] == 1000
    assert not (tenant.folder / "postgres").exists()
    tenant.stop()

    squatter.configure(database=given)
    assert "belongs to the server tenant" in error_of("foldpost-collect", squatter.folder)


def test_a_newer_schema_is_refused(alone):
    alone.sql("INSERT INTO schema_versions VALUES (999)")
    alone.stop()
    assert "schema version 999" in error_of("foldpost-work", alone.folder)


def test_the_schema_forbids_a_fork_and_a_gap(alone, argon, host):
    alone.add_project(argon, gens=3)
    result = host.work(alone)
    host.deliver(alone, result)
    alone.verdict(result)

    def insert(gen, first_step, start_state):
        return alone.sql(
            "INSERT INTO units (project, run, clone, gen, ticket, manifest, first_step, end_step,"
            f" start_state, end_state) SELECT project, run, clone, {gen}, 'new', manifest,"
            f" {first_step}, 999, {start_state}, 'end' FROM units"
        ).stderr

    assert "duplicate key" in insert(0, 0, "start_state")
    assert "foreign key" in insert(2, 200, "end_state")
    assert "foreign key" in insert(1, 201, "end_state")
    assert "foreign key" in insert(1, 200, "start_state")
    assert insert(1, 200, "end_state") == ""


@pytest.mark.parametrize(
    "damage, finding",
    [
        (lambda server, digest: server.blob(digest).unlink(), "is missing"),
        (lambda server, digest: server.blob(digest).write_bytes(b"rot"), "does not match its hash"),
        (
            lambda server, _: server.sql("DELETE FROM ledger"),
            "its ledger entry is not what its records say",
        ),
        (
            lambda server, _: server.sql("UPDATE name_totals SET score = 5"),
            "the totals of ada in team 7",
        ),
        (lambda server, _: server.sql("DELETE FROM results"), "does not hold its result"),
        (
            lambda server, _: server.sql("UPDATE journal SET signer = hash WHERE position = 2"),
            "journal entry 2",
        ),
        (
            lambda server, _: server.sql("UPDATE trajectories SET step = 1"),
            "not the end of its last unit",
        ),
    ],
    ids=["lost file", "rotten file", "ledger", "totals", "results", "record", "trajectory"],
)
def test_the_audit_fails_when_records_and_files_disagree(alone, argon, host, damage, finding):
    alone.add_project(argon)
    result = host.work(alone)
    host.deliver(alone, result)
    alone.verdict(result)
    assert "they agree" in run("foldpost", "audit", "--server", alone.folder).stdout
    damage(alone, wire.sha256(result.files["frames"]))
    audit = run("foldpost", "audit", "--server", alone.folder, check=False)
    assert audit.returncode == 1
    assert finding in audit.stdout


def test_staff_and_peer_routes_refuse_anyone_else(pair, host):
    origin, collector = pair
    staff_routes = [
        ("GET", "/v1/staff/status"),
        ("GET", "/v1/staff/audit"),
        ("GET", f"/v1/staff/tickets/{'0' * 32}"),
        ("POST", "/v1/staff/projects"),
        ("GET", "/v1/staff/projects/argon"),
        ("GET", "/v1/staff/projects/argon/runs/0/clones/0?gen=0"),
        ("PUT", f"/v1/staff/blobs/{'0' * 64}"),
    ]
    for key in (None, host.key, collector.key):
        assert [wire.call(origin.port, key, *route)[0] for route in staff_routes] == [403] * 7
    for key in (None, host.key):
        assert wire.call(origin.port, key, "POST", "/v1/journal", {})[0] == 403
    assert origin.web("/v1/staff/status")[0] == 404


def test_bad_requests_get_a_reason(alone, argon, host):
    alone.add_project(argon)

    def answer(body, headers=None):
        status, reply = wire.call(alone.port, host.key, "POST", "/v1/tickets", body, headers)
        return status, json.loads(reply)["error"]

    request = host.work_request()
    for body, status, reason in [
        (b"{", 400, "not valid JSON"),
        (b"[" * 100, 400, "too deep"),
        (b" " * 70_000, 413, "over the limit of 65536"),
        (request | {"team": "seven"}, 400, "team: expected a whole number"),
        (request | {"name": "two\nlines"}, 400, "control character"),
        (Host().work_request(), 400, "for another host"),
    ]:
        assert answer(body)[0] == status
        assert reason in answer(body)[1]
    assert answer(request, {"Padding": "x" * 9000})[0] == 431
    assert alone.records("ticket") == []

    old = wire.connect(alone.port, host.key)
    old._context.maximum_version = ssl.TLSVersion.TLSv1_2
    with pytest.raises(ssl.SSLError):
        old.connect()
