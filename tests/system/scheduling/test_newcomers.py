"""New projects start small, new hosts cannot hoard, and staff can free a unit."""

from rig import wire
from rig.host import Host
from rig.processes import DAY, HOUR, wait_for


def take_all(origin, host):
    """With ever more devices, as a hoarder would."""
    tickets = []
    while ticket := host.ask(origin, host.work_request() | {"device": f"gpu{len(tickets)}"}):
        tickets.append(ticket)
    return tickets


def test_a_new_project_starts_on_a_few_hosts_and_widens(alone, argon, host):
    alone.add_project(argon, clones=1000)
    tickets = take_all(alone, host)
    assert len(tickets) == 20
    assert "it is new, so only 20 units" in alone.project()["waiting"]
    host.complete(alone, host.compute(host.fetch(alone, tickets[0])))
    assert len(take_all(alone, host)) == 21

    alone.clock.shift(HOUR)
    wait_for(lambda: "only 40 units" not in alone.project().get("waiting", ""), "it to widen")
    assert len(take_all(alone, host)) == 40


def test_free_keys_cannot_take_a_project_and_staff_can_free_what_they_took(network, argon):
    origin = network.add("origin", "work")
    origin.configure(first_tickets=1000)
    origin.start()
    origin.add_project(argon, clones=1000)
    proven = Host("proven")
    proven.complete(origin)
    hoarders = [Host(f"hoarder{number}") for number in range(8)]
    held = [take_all(origin, each) for each in hoarders]
    assert sum(map(len, held)) == 100
    assert "have not begun" in Host().ask_with(origin)
    assert proven.ask(origin)
    wait_for(lambda: "as hoarders do" in str(origin.status()["warnings"]), "a warning")

    first = wire.fields(held[0][0])["id"]
    assert origin.staff("release", "--ticket", first) == {"units": 1}
    assert origin.staff("release", "--silent") == {"units": 99}
    assert origin.project()["units_out"] == 1
    assert origin.staff("release", "--host", proven.key.public[:8].upper()) == {"units": 1}
    late = proven.work(origin)
    assert origin.staff("release", "--donor", proven.donor.public) == {"units": 1}
    assert proven.complete(origin, late)["outcome"] == "used"
    assert "just one of" in origin.complaint("release")
    assert "is not a key" in origin.complaint("release", "--host", "ada")
    wait_for(lambda: "as hoarders do" not in str(origin.status()["warnings"]), "no warning")


def test_a_classroom_behind_one_address_is_not_held_back(network, argon):
    origin = network.add("origin", "work")
    origin.configure(max_newcomer_tickets=5)
    origin.start()
    origin.add_project(argon, clones=20)
    for pupil in [Host() for _ in range(20)]:
        assert pupil.beat(origin, pupil.ask(origin), 0) is None


def test_a_ticket_whose_reply_was_lost_does_not_count_against_its_donor(alone, argon, host):
    alone.add_project(argon, clones=2)
    lost, abandoned = host.work_request(), host.work_request()
    for request in (lost, abandoned):
        assert host.ask(alone, request)
    alone.clock.shift(3 * DAY)
    expired = "SELECT count(*) FROM open_tickets WHERE expired"
    wait_for(lambda: alone.sql(expired).stdout == "2\n", "both to expire")
    assert host.ask(alone, lost)
    assert alone.sql(expired).stdout == "1\n"
