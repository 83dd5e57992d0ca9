"""Founding and leading teams, and hiding or cancelling a donor, with the real commands."""

import json

import pytest

from rig import wire
from rig.host import Host
from rig.processes import error_of, run, wait_for
from rig.readers import api, columns, earn, table, wait_for_api


def found(client, name, *options):
    return json.loads(client.command("team", "create", "--name", name, "--json", *options))


def refusal(client, *arguments):
    return error_of("foldpost-client", *arguments, "--dir", client.folder)


def post(server, caller, target, record):
    def answer():
        reply = wire.call(server.port, caller, "POST", target, record)
        return reply[0] != 503 and reply

    status, body = wait_for(answer, "the server to hear from its peers")
    return status, json.loads(body).get("error")


def test_a_team_is_founded_edited_and_handed_over_on_every_server(pair, argon):
    origin, collector = pair
    network = origin.network
    origin.add_project(argon)
    ada, bo = network.client("ada", 0), network.client("bo", 1)
    said = ada.command(
        "team", "create", "--name", " Ada & <friends> ", "--url", "https://example.org/é?a=1"
    )
    assert "Team 1: Ada & <friends>" in said and "config team 1" in said
    wait_for_api(
        network,
        "/team/1",
        name="Ada & <friends>",
        founder="ada",
        url="https://example.org/é?a=1",
        score=0,
    )

    ada.command(
        "team", "edit", 1, "--name", "Helix", "--url", "", "--description", "One.\r\nTwo.\n"
    )
    wait_for_api(network, "/team/find?name=HELIX", id=1, url="")
    assert "Description: One. Two.\n" in bo.command("team", "show")
    assert "only the leader of team 1" in refusal(bo, "team", "edit", "--name", "Mine")

    heir = json.loads(bo.command("donor", "--json"))["donor"]
    assert "has returned a unit" in refusal(ada, "team", "hand-over", 1, "--to", heir)
    assert "not the passkey" in refusal(ada, "team", "hand-over", 1, "--to", heir[:32])
    bo.host.deliver(origin, bo.host.work(origin))
    ada.command("team", "hand-over", 1, "--to", heir)
    assert "only the leader of team 1" in refusal(ada, "team", "edit", 1, "--name", "Back")
    assert "You lead it" in bo.command("team", "edit", "--name", "Bo's")
    assert "Leads team: 1" in bo.command("donor")
    wait_for_api(network, "/team/1", name="Bo's", founder="ada", score=1000)
    assert collector.stats("team") == [["1", "Bo's", "1000", "1"]]
    network.audit()

    origin.stop()
    assert "Team 1: Bo's" in ada.command("team", "show", 1)
    assert "keeps teams did not answer" in refusal(bo, "team", "edit", "--name", "Later")


def test_join_names_the_team_or_warns(alone):
    network = alone.network
    found(network.client(), "Helix")

    def join(team):
        options = ("--name", "bo", "--team", team, "--dir", network.folder / "bo")
        return run("foldpost-client", "join", network.link(), *options).stdout

    assert "Joined as bo, team 1.\n" in join(1) and "Team 1 is Helix." in join(1)
    assert "Warning: there is no team 11 yet" in join(11)
    assert "Warning" not in join(0)


def test_a_new_team_gets_neither_a_name_nor_a_number_that_is_in_use(alone, argon):
    alone.add_project(argon)
    earn(alone, "early", 2)
    ada, bo = alone.network.client(), alone.network.client()
    assert [found(ada, name)["number"] for name in ("Équipe", "Équipe", "Second")] == [1, 1, 3]
    for name, reason in [
        ("ÉQUIPE", "team 1 is named Équipe already"),
        ("team 2", "keep the name team 2 for team 2"),
        ("Default", "for team 0"),
        ("a\tb", "control character"),
        ("x" * 101, "must have 1 to 100"),
    ]:
        assert reason in refusal(bo, "team", "create", "--name", name)
    for link in ("javascript:alert(1)", "example.org", 'https://a/"><b>', "https://bank@evil/"):
        assert "must be a web address" in refusal(
            bo, "team", "create", "--name", "B", "--url", link
        )
    assert "there is no team 2" in refusal(bo, "team", "edit", 2, "--name", "Taken")
    assert alone.count_records("team") == 2
    assert found(bo, "Wordy", "--description", "é" * 500)["description"] == "é" * 500
    assert "must have 1 to 1000" in refusal(bo, "team", "edit", 4, "--description", "x" * 1001)


def test_a_founder_is_not_given_a_number_whose_points_were_only_just_earned(alone, argon):
    alone.add_project(argon, gens=3)
    founder = wire.Key()
    for number in (1, 3, 5):
        host = Host("early", number)
        host.deliver(alone, host.work(alone))
        change = founder.sign("team-change", {"after": 0, "name": f"After {number}"})
        status, reply = wire.call(alone.port, founder, "POST", "/v1/teams", change)
        assert (status, json.loads(reply)["team"]["number"]) == (200, number + 1)


def test_only_a_teams_leader_or_staff_can_change_it(pair):
    origin, collector = pair
    client = origin.network.client()
    number = found(client, "Ours")["number"]
    leader, stranger = client.host.donor, wire.Key()
    change = {"team": number, "after": 1, "name": "Changed"}
    signed = leader.sign("team-change", change)
    forged = stranger.sign("team-change", change)
    forged["signatures"][0]["keyid"] = leader.public
    for caller, record in [
        (stranger, stranger.sign("team-change", change)),
        (client.host.key, client.host.key.sign("team-change", change)),
        (collector.key, collector.key.sign("team-change", change)),
        (stranger, signed),
        (stranger, forged),
        (None, signed),
    ]:
        assert post(origin, caller, "/v1/teams", record)[0] == 403
    assert post(collector, leader, "/v1/teams", signed) == (
        409,
        "teams are kept by origin: ask that server",
    )
    assert [post(origin, leader, "/v1/teams", signed)[0] for _ in range(2)] == [200, 409]

    origin.staff("team", "edit", number, "--name", "Tamed")
    origin.staff("team", "reassign", number, "--to", stranger.public)
    assert (
        post(origin, leader, "/v1/teams", leader.sign("team-change", change | {"after": 4}))[0]
        == 403
    )
    wait_for_api(origin.network, f"/team/{number}", name="Tamed")
    assert origin.staff("team", "reassign", 224497, "--to", leader.public)["name"] == "Team 224497"
    assert "Team 224497: Moved here" in client.command(
        "team", "edit", 224497, "--name", "Moved here"
    )
    assert found(client, "Next")["number"] == number + 1


def test_points_stay_with_the_team_that_they_were_earned_for(alone, argon, host):
    alone.add_project(argon, gens=3)
    for host.team in (7, 7, 8):
        host.deliver(alone, host.work(alone))
    assert alone.stats() == [["ada", "2000", "2", "7"], ["ada", "1000", "1", "8"]]
    wait_for_api(alone.network, "/user/ada", score=3000, active_7=1)


def test_a_donor_hides_their_own_receipts_and_nobody_elses(pair, argon):
    origin, collector = pair
    network = origin.network
    origin.add_project(argon, gens=4)
    client = network.client("ada", 1)
    found(client, "Helix")
    result = client.host.work(origin)
    client.host.deliver(origin, result)
    namesake = earn(origin, "ada", 9)
    network.wait_for_stats([("ada", 1000, 1, 1), ("ada", 1000, 1, 9)])

    theirs = {"donor": client.host.donor.public, "version": 1}
    for kind, fields in [("hide", {"hidden": True}), ("cancel", {"cancelled": True})]:
        assert (
            post(origin, namesake.donor, "/v1/flags", namesake.donor.sign(kind, theirs | fields))[0]
            == 403
        )
    assert wire.call(origin.port, namesake.donor, "GET", f"/v1/donors/{theirs['donor']}")[0] == 403

    origin.stop()
    assert "name hidden by the donor" in client.command("hide")
    origin.start()
    client.host.deliver(origin, client.host.work(origin))
    network.wait_for_stats([("Anonymous", 2000, 2, 1), ("ada", 1000, 1, 9)])
    for server in pair:
        for page in (
            f"/unit/{result.id}",
            "/team/1",
            "/api/team/1",
            "/api/team/1/members",
            "/api/project/argon/run/0/clone/0/gen/0",
        ):
            text = server.web(page)[1]
            assert b"Anonymous" in text and b">ada<" not in text and b'"ada"' not in text, page
    client.command("unhide")
    network.wait_for_stats([("ada", 2000, 2, 1), ("ada", 1000, 1, 9)])
    assert "error" in api(collector, "/user/Anonymous")
    network.audit()


def test_staff_hide_a_name_and_cancel_a_cheat_on_any_server(pair, argon):
    origin, collector = pair
    network = origin.network
    origin.add_project(argon, gens=4)
    cheat = network.client("ada", 7)
    cheat.host.deliver(origin, cheat.host.work(origin))
    earn(origin, "ada", 7, units=2)
    network.wait_for_stats([("ada", 3000, 3, 7)])
    donors = collector.staff("donor", "find", "--name", "ada")["donors"]
    assert [each["points"] for each in donors] == [2000, 1000]
    key = donors[1]["donor"]
    assert "no donor with the key" in collector.complaint("donor", "cancel", cheat.host.key.public)

    collector.staff("donor", "hide", key, "--reason", "rude")
    network.wait_for_stats([("ada", 2000, 2, 7), ("Anonymous", 1000, 1, 7)])
    assert "name hidden by staff (rude)" in cheat.command("unhide")
    network.wait_for_stats([("ada", 2000, 2, 7), ("Anonymous", 1000, 1, 7)])
    origin.staff("donor", "unhide", key)
    origin.staff("donor", "cancel", key, "--reason", "forged results")
    late = cheat.host.work(origin)
    cheat.host.deliver(origin, late)
    network.wait_for_stats([("ada", 2000, 2, 7)])
    assert ("Credit cancelled",) in columns(table(origin, f"/unit/{late.id}", "steps"), "Step")
    listed = run("foldpost", "donor", "find", "--key", key, "--server", origin.folder).stdout
    assert "credit cancelled by staff (forged results)" in listed
    network.audit()
    collector.staff("donor", "restore", key)
    network.wait_for_stats([("ada", 4000, 4, 7)])
    network.audit()


def test_one_address_cannot_fill_the_journal(alone):
    def hide():
        key = wire.Key()
        return post(
            alone,
            key,
            "/v1/flags",
            key.sign("hide", {"donor": key.public, "version": 1, "hidden": True}),
        )

    assert [hide()[0] for _ in range(100)] == [200] * 100
    status, reason = hide()
    assert status == 429 and "100 times in an hour" in reason
    assert alone.count_records("hide") == 100


@pytest.mark.parametrize(
    "extra, reason",
    [({"ticket": "0" * 32}, "must not name a ticket"), ({"more": "x" * 5000}, "the record's size")],
)
def test_a_record_cannot_carry_what_peers_would_stumble_on(idle, extra, reason):
    key = Host().donor
    status, said = post(
        idle,
        key,
        "/v1/flags",
        key.sign("hide", {"donor": key.public, "version": 1, "hidden": True} | extra),
    )
    assert status == 400 and reason in said
