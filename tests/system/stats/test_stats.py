"""The stats files and the tables, on real servers."""

import bz2
import contextlib
import http.client
import re
from urllib.parse import quote
from xml.etree import ElementTree

import pytest

from rig.host import Host
from rig.processes import DAY, HOUR, wait_for
from rig.readers import (
    AWKWARD_NAMES,
    MONDAY,
    api,
    columns,
    earn,
    table,
    wait_for_api,
    wait_for_page,
    wait_for_stats_to_settle,
)
from rig.schema import GIVE_NAMES_BACK, UNDO_SCHEMA_16

UNDO_SCHEMA_6 = f"""{UNDO_SCHEMA_16}
    DROP TABLE teams, donor_flags, project_notes, stats_progress, earnings, stale_earnings,
      name_days, name_hosts, name_projects, team_days, project_days;
    ALTER TABLE name_totals DROP first_at, DROP last_at;
    DELETE FROM schema_versions WHERE version = 6"""


def rows_of_files(server):
    return [
        server.web(f"/daily_{kind}_summary.txt")[1].split(b"\n", 1)[1] for kind in ("user", "team")
    ]


def steps_of(server, result):
    return [
        (row["Step"], bool(row["Time"])) for row in table(server, f"/unit/{result.id}", "steps")
    ]


def test_a_collector_shows_the_points_while_the_origin_is_down_and_all_agree_after(network, argon):
    origin, east, west = (
        network.add(*each)
        for each in [("origin", "work"), ("east", "collect"), ("west", "collect")]
    )
    network.start(origin, east, west)
    origin.add_project(argon, clones=4, description="Why argon <freezes>", cause="physics")
    earn(origin, "bo", 2)
    for server in (east, west):
        wait_for_page(server, "/project/argon", "physics")
    hosts = [Host("ada", 1), Host("Ada", 1), Host("李雷", 2)]
    good, other, bad = (host.work(origin) for host in hosts)
    bad = bad.changed({"frames": b"not frames"})
    network.wait_for_stats([("bo", 1000, 1, 2)])
    origin.kill()
    for server, result in [(east, good), (west, good), (west, other), (east, bad)]:
        result.host.deliver(server, result)

    wait_for_api(network, "/team/1", score=2000, wus=2, rank=1)
    wait_for_api(network, "/team/2", score=2000, wus=2, rank=1)
    for server in (east, west):
        wait_for(
            lambda server=server: (
                columns(
                    sorted(table(server, "/", "servers"), key=lambda row: row["Server"]),
                    "State",
                    "Results held",
                )
                == [("Up", "2"), ("Out of reach", ""), ("Up", "1")]
            ),
            "the servers' health",
        )
        assert columns(table(server, "/", "projects"), "Cause", "What it is for", "Points") == [
            ("physics", "Why argon <freezes>", "4000")
        ]
    assert columns(table(east, "/donor", "units", name="Ada"), "State") == [
        ("Credited; held by west",)
    ]
    issued = [("Issued", True), ("Accepted by west", True), ("Credited", True)]
    assert steps_of(east, other) == [*issued, ("Forwarded", False), ("Verdict", False)]

    origin.start()
    network.wait_for_stats([("Ada", 1000, 1, 1), ("ada", 1000, 1, 1), ("bo", 1000, 1, 2)])
    assert rows_of_files(origin) == rows_of_files(east) == rows_of_files(west)
    east.verdict(other)
    assert steps_of(east, other) == [*issued, ("Forwarded to origin", True), ("Used", True)]
    assert steps_of(east, bad)[-1] == ("Invalid", True)
    assert columns(table(east, "/donor", "units", name="李雷"), "Points", "State") == [
        ("0", "Invalid")
    ]
    wait_for(
        lambda: {row["Results held"] for row in table(east, "/", "servers")} == {"", "0"},
        "none held",
    )
    network.audit()


def test_any_name_stays_text_in_files_json_csv_svg_and_links(alone, argon):
    alone.add_project(argon, gens=len(AWKWARD_NAMES))
    for name in AWKWARD_NAMES:
        earn(alone, name, 7)
    in_order = sorted(AWKWARD_NAMES, key=str.encode)
    assert alone.stats() == [[name, "1000", "1", "7"] for name in in_order]
    assert bz2.decompress(alone.web("/daily_user_summary.txt.bz2")[1]).count(b"\n") == 2 + len(
        in_order
    )
    assert [row[0] for row in api(alone, "/team/7/members")[1:]] == in_order

    for page, name, heading in [("/donors", "board", "Donor"), ("/team/7", "members", "Member")]:
        cells = [row[heading] for row in table(alone, page, name)]
        assert sorted(cell.removeprefix("'") for cell in cells) == in_order
        assert not [cell for cell in cells if re.match(r"[=+@-]|\d+$", cell)]
    for name in AWKWARD_NAMES:
        escaped = quote(name, safe="")
        assert api(alone, f"/user?name={escaped}")["name"] == name
        assert name == "monthly" or api(alone, f"/user/{escaped}")["name"] == name
        assert name in [row["name"] for row in api(alone, f"/search/user?query={escaped}")]
        badge = ElementTree.fromstring(alone.web(f"/badge.svg?name={escaped}")[1])
        assert [each.text for each in badge.findall(".//{*}text")][:2] == [name, "1,000 points"]


def test_boards_follow_the_calendar_and_a_leader_sees_who_came_and_went(alone, argon):
    alone.add_project(argon, gens=20)
    history = [
        (-40, "gone", 1, 2),
        (-10, "old", 2, 5),
        (-1, "ada", 1, 1),
        (-1, "bo", 2, 1),
        (-1, "cy", 3, 2),
        (0, "ada", 1, 3),
        (0, "cy", 3, 1),
    ]
    for days_ago, name, team, units in history:
        alone.clock.stop_at(MONDAY + days_ago * DAY)
        earn(alone, name, team, units)

    def board(period, **query):
        return columns(
            table(alone, "/donors", "board", period=period, **query),
            "Rank",
            "Change",
            "Donor",
            "Points",
        )

    for _ in ("as they came", "after a restart"):
        wait_for_stats_to_settle(alone)
        assert board("day") == [("1", "1", "ada", "3000"), ("2", "-1", "cy", "1000")]
        assert board("week") == board("day")
        assert board("month") == [
            ("1", "", "ada", "4000"),
            ("2", "", "cy", "3000"),
            ("3", "", "bo", "1000"),
        ]
        assert board("all")[:4] == [
            ("1", "0", "old", "5000"),
            ("2", "2", "ada", "4000"),
            ("3", "-1", "cy", "3000"),
            ("4", "-2", "gone", "2000"),
        ]
        assert board("all", q="O") == [board("all")[place] for place in (0, 3, 4)]
        alone.restart()
    assert [
        (row["name"], row["credit"])
        for month in (6, 7)
        for row in api(alone, f"/user/monthly?month={month}")
    ] == [("gone", 2000), ("old", 5000)]

    assert columns(table(alone, "/team/1", "days"), "Day", "Points") == [
        ("2026-06-24", "2000"),
        ("2026-08-02", "1000"),
        ("2026-08-03", "3000"),
    ]
    assert columns(
        table(alone, "/team/2", "members"), "Member", "Share", "Points a day", "Trend"
    ) == [("old", "83.333%", "0", "-100%"), ("bo", "16.667%", "133", "")]
    assert columns(table(alone, "/team/1", "joined"), "Member") == [("ada",)]
    assert columns(table(alone, "/team/1", "quiet"), "Member") == [("gone",)]
    # Team 3 is 3,000 points behind team 2, and gains 2,000 in 7.5 days.
    assert b"overtakes Team 2 in 11 days" in alone.web("/team/3")[1]
    assert b"is overtaken by Team 3 in 11 days" in alone.web("/team/2")[1]
    assert columns(table(alone, "/donor", "bonus", name="old"), "Good units", "Standing") == [
        ("5", "Needs 5 more good units")
    ]
    assert [api(alone, "/user/gone")[key] for key in ("active_7", "active_50")] == [0, 1]

    alone.clock.stop_at(MONDAY + 12 * HOUR)
    wait_for(lambda: board("day") == [], "the new day")
    alone.network.audit()


def test_a_unit_that_is_out_can_be_tracked_until_it_expires(alone, argon, host):
    alone.add_project(argon, timeout="1h", deadline="2h")
    out = host.failure(host.take(alone))
    assert [done for _, done in steps_of(alone, out)] == [True, False, False, False]
    alone.clock.shift(3 * HOUR)
    assert steps_of(alone, out) == [("Issued", True), ("Expired", True)]


def test_a_hosts_own_words_stay_off_the_public_page(alone, argon, host):
    alone.add_project(argon)
    failed = host.failure(host.take(alone)).changed(failure="cannot write /home/ada/state")
    host.deliver(alone, failed)
    assert "/home/ada" in alone.verdict(failed)["reason"]
    assert steps_of(alone, failed)[-1] == ("Failed on its host", True)
    assert b"/home/ada" not in alone.web(f"/unit/{failed.id}")[1]


def test_a_database_of_schema_5_opens_with_its_stats_and_what_newer_peers_sent(alone, argon):
    alone.add_project(argon, gens=3, description="Cold")
    client = alone.network.client()
    client.command("team", "create", "--name", "Helix")
    earn(alone, "ada", 1, units=2)
    alone.staff("donor", "hide", earn(alone, "bo", 0).donor.public)
    wait_for_page(alone, "/project/argon", "Cold")
    before = rows_of_files(alone)
    assert before[0].endswith(b"ada\t2000\t2\t1\nAnonymous\t1000\t1\t0\n")
    alone.stop()
    with alone.postgres_alone():
        assert alone.sql(UNDO_SCHEMA_6).returncode == 0
    alone.start()
    alone.sql(GIVE_NAMES_BACK)
    wait_for(lambda: rows_of_files(alone) == before, "the same stats")
    assert columns(table(alone, "/", "projects"), "What it is for") == [("Cold",)]
    alone.network.audit()


def test_a_database_of_schema_15_opens_with_each_projects_donors(alone, argon):
    alone.add_project(argon, gens=2)
    earn(alone, "a\\b", 1, units=2)
    wait_for_stats_to_settle(alone)
    alone.stop()
    with alone.postgres_alone():
        assert alone.sql(UNDO_SCHEMA_16 + "ALTER TABLE name_projects DROP project").returncode == 0
    alone.start()
    alone.sql(GIVE_NAMES_BACK)
    assert columns(table(alone, "/project/argon", "donors"), "Donor", "Units") == [("a\\b", "2")]
    assert api(alone, f"/uid/{api(alone, '/user')[0]['id']}")["name"] == "a\\b"
    alone.network.audit()


def test_the_audit_rebuilds_every_figure(alone, argon):
    alone.add_project(argon)
    alone.network.client().command("team", "create", "--name", "Helix")
    earn(alone, "ada", 1)
    alone.network.audit()
    for damage, finding in [
        ("UPDATE team_days SET units = 5", "the ranks in memory are not"),
        ("UPDATE name_days SET score = 5", "the days of ada are not"),
        ("DELETE FROM name_hosts", "the hosts of ada are not"),
        ("UPDATE name_projects SET units = 2", "the projects of ada are not"),
        ("UPDATE project_days SET day = 1", "the days of project argon are not"),
        ("UPDATE earnings SET name = 'bo'", "its line in the stats is not"),
        ("DELETE FROM teams", "the entry of team 1 is not"),
    ]:
        assert finding not in str(alone.audit())
        assert alone.sql(damage).returncode == 0
        assert finding in str(alone.audit()["problems"]), damage


@pytest.mark.parametrize("method", ["POST", "DELETE"])
def test_the_public_listener_changes_nothing(idle, method):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", idle.web_port)) as connection:
        connection.request(method, "/team/0")
        assert connection.getresponse().status == 405
