"""Erasing a donor takes their name and machines off every server, and leaves the science."""

import base64
import subprocess

from rig import wire
from rig.history import count_pruned, pass_months
from rig.host import Host
from rig.processes import error_of, wait_for

NAME = "Zebedee Quokka"
PAGES = ("/", "/donors", "/team/1", "/search?q=Quok", "/daily_user_summary.txt", "/project/argon")


def tables_of(server):
    """As text, with every binary value as it is stored."""
    names = server.sql("SELECT relname FROM pg_stat_user_tables").stdout.split()
    return "".join(server.sql(f"SET bytea_output = escape; TABLE {name}").stdout for name in names)


def places_with(text, origin, tickets):
    """Where on any server the text is, plain, packed or in base64."""
    seen = {"hosts": str(origin.staff("host", "list"))}
    seen |= {file: file.read_bytes() for file in origin.export().rglob("*") if file.is_file()}
    for server in origin.network.running():
        seen[server.name, "database"], seen[server.name, "log"] = tables_of(server), server.log
        seen[server.name, "journal"] = str(
            [(each, base64.b64decode(each["payload"])) for each in server.journal()]
        )
        for file in server.folder.rglob("*"):
            if file.is_file() and "postgres" not in file.parts and file.name != "reserve":
                unpacked = subprocess.run(["zstd", "-dc", file], capture_output=True).stdout
                seen[file] = file.read_bytes() + unpacked
        for page in (*PAGES, *(f"/unit/{each}" for each in tickets)):
            seen[server.name, page] = server.web(page)[1]
        seen[server.name, "tickets"] = str([server.staff("ticket", each) for each in tickets])
    return {
        place
        for place, its in seen.items()
        if (text if isinstance(its, str) else text.encode()) in its
    }


def test_a_donor_erases_a_name_from_every_server_and_the_team_keeps_its_points(pair, argon):
    origin, collector = pair
    network = origin.network
    origin.add_project(argon, gens=4)
    client = network.client(NAME, 1)
    client.command("team", "create", "--name", "Wombats")
    client.run(units=1)
    origin.wait_for_status(awaiting_verdict=0)
    origin.wait_for_copies()
    tickets = [each["id"] for each in origin.records("ticket")]
    pass_months(network)
    client.clock = origin.clock
    wait_for(lambda: count_pruned(collector) == len(tickets), "the first unit to be sealed")
    client.run(units=1)
    tickets += [each["id"] for each in origin.records("ticket")]
    network.wait_for_stats([(NAME, 2000, 2, 1)])
    found = places_with(NAME, origin, tickets)
    assert {
        "hosts",
        ("collector", "database"),
        ("origin", "/team/1"),
        ("origin", "tickets"),
    } < found
    assert not any(place[1] == "log" for place in found if isinstance(place, tuple))

    assert "cannot be undone" in error_of("foldpost-client", "erase", "--dir", client.folder)
    client.command("erase", "--yes")
    network.wait_for_stats([("Anonymous", 2000, 2, 1)])
    client.run(units=1)
    network.wait_for_stats([("Anonymous", 3000, 3, 1)])
    origin.wait_for_status(awaiting_verdict=0)
    subprocess.run(["rm", "-r", network.folder / "export-argon"], check=True)
    wait_for(lambda: not places_with("Quokka", origin, tickets), "no trace of the name")
    assert origin.project()["units_used"] == 3
    network.audit()


def test_staff_erase_a_donor_and_an_old_ticket_does_not_bring_the_name_back(pair, argon):
    origin, collector = pair
    origin.add_project(argon, clones=3)
    host = Host(NAME)
    request = host.work_request()
    request["traits"] |= {"model": "Quokka 9000", "nickname": "Quokka's den"}
    first = host.compute(host.fetch(origin, wait_for(lambda: host.ask(origin, request), "a unit")))
    host.complete(origin, first)
    host.complete(origin, host.failure(host.take(origin)))
    out = host.work(origin)
    assert out.ticket["donor_name"]["name"] == NAME not in str(wire.fields(out.ticket))
    wait_for(lambda: "Quokka" in origin.sql("TABLE devices").stdout, "the device to be saved")

    limited = origin.network.person("lim", "default")
    assert "limited" in limited.complaint(origin, "donor", "erase", host.donor.public)
    assert collector.staff("donor", "erase", host.donor.public)["flags"]["erased"]
    origin.network.wait_for_stats([("Anonymous", 1000, 1, 7)])
    host.complete(collector, out)
    origin.network.wait_for_stats([("Anonymous", 2000, 2, 7)])
    assert places_with("Quokka", origin, [first.id, out.id]) == set()
    assert host.key.public not in (origin.export() / "RUN0/CLONE0/units.csv").read_text()
    assert origin.staff("donor", "find", "--name", NAME)["donors"] == []


def test_a_name_that_comes_after_its_credit_takes_that_credit(pair, argon, host):
    origin, collector = pair
    origin.add_project(argon)
    collector.stop()
    result = host.work(origin)
    origin.stop()
    collector.start()
    # As a client of release 0.2.0 offers it.
    name = result.ticket.pop("donor_name")
    result.ticket["donor_name"] = name | {"name": "mallory"}
    host.deliver(collector, result)
    origin.network.wait_for_stats([("Anonymous", 1000, 1, 7)])
    origin.start()
    origin.network.wait_for_stats([("ada", 1000, 1, 7)])
    origin.network.audit()
