"""What a team's leader reads: members, comparisons, challenges and the feed."""

from datetime import UTC, datetime, timedelta

import feedparser
import pytest

from rig.network import Network
from rig.processes import BUILD, DAY, run
from rig.readers import MONDAY, columns, earn, table, wait_for_stats_to_settle
from rig.site import check_page, column, search, visit

NOW = datetime.fromtimestamp(MONDAY // 1000, UTC).replace(tzinfo=None)


@pytest.fixture(scope="module")
def crowded(tmp_path_factory, blank_postgres):
    """A server with made-up volunteers, which tests only read."""
    with Network(tmp_path_factory.mktemp("crowded"), blank_postgres) as network:
        server = network.add("origin", "work")
        sizes = ("--donors=900", "--teams=70", "--receipts=20000")
        server.clock.stop_at(MONDAY)
        # Only a program with such a name gets the server's clock.
        engine = network.folder / "foldpost-stats-engine"
        engine.symlink_to(BUILD / "bench/stats-engine")
        run(engine, "populate", server.folder, *sizes, env=server.full_environment())
        server.start()
        yield server


def figures(browser, section, heading):
    return [int(each.replace(",", "")) for each in column(browser, section, heading)]


def test_every_page_of_a_busy_network_is_whole_and_accessible(crowded, browser):
    visit(browser, crowded, "/donors")
    browser.follow("Next →")
    assert "Page 2 of 18" in browser.text_of(".paging")
    assert figures(browser, "board", "Rank") == list(range(51, 101))
    browser.follow("This week")
    assert browser.texts("nav [aria-current]") == ["Donors", "This week"]
    assert figures(browser, "board", "Rank")[0] == 1
    for name, target in {
        "front": "/",
        "teams": "/teams?period=month",
        "team": "/team/1",
        "donor": "/donor/QuietOtter",
        "project-busy": "/project/dhfr",
        "search": "/search?q=ot",
        "certificate": "/certificate?team=1",
    }.items():
        visit(browser, crowded, target)
        check_page(browser, name)


def test_a_search_covers_all_time_however_it_is_typed(crowded, browser):
    visit(browser, crowded, "/donors?period=day")
    search(browser, "  “ELAN” otter ")
    assert "ÉlanOtter" in column(browser, "donors", "Donor")
    search(browser, "amber")
    assert len(column(browser, "teams", "Team")) == 6
    browser.follow("More donors")
    assert "70 donors found" in browser.text_of("#board")
    search(browser, "Team 69")
    assert len(column(browser, "teams", "Team")) == 1
    search(browser, "protease")
    assert browser.texts("#projects h3") == ["18201"]


def test_members_sort_by_any_column_on_a_phone_and_gone_quiet_is_whole(crowded, browser):
    everyone = table(crowded, "/team/0", "members")
    keys = {"Member": str.lower, "Last unit": str, "Share": lambda text: float(text[:-1])}
    keys["Trend"] = lambda text: int(text[:-1])
    phone = {"width": 360, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    visit(browser, crowded, "/team/0?sort=last")
    for heading in everyone[0]:
        orders = set()
        for _ in range(2):
            browser.follow(heading, "#members thead")
            assert browser.texts("[aria-sort]") == [heading]
            order = browser.one("[aria-sort]").get_dom_attribute("aria-sort")
            orders.add(order)
            sort = browser.current_url.split("sort=")[1].split("#")[0]
            rows = table(crowded, "/team/0", "members", sort=sort, order=order)
            assert column(browser, "members", "Member") == [row["Member"] for row in rows[:50]]
            values = [keys.get(heading, int)(row[heading]) for row in rows if row[heading]]
            if heading == "Member":
                values = [value for value in values if value.isascii()]
            assert len(rows) == len(everyone) and len(set(values)) > 1
            assert values == sorted(values, reverse=order == "descending"), heading
        assert len(orders) == 2

    ages = {row["Member"]: NOW - datetime.fromisoformat(row["Last unit"]) for row in everyone}
    quiet = sorted(name for name, age in ages.items() if timedelta(7) <= age <= timedelta(60))
    shown = column(browser, "quiet", "Member")
    while browser.texts("#quiet [rel=next]"):
        browser.follow("Next →", "#quiet")
        shown += column(browser, "quiet", "Member")
    assert len(quiet) > 50 and sorted(shown) == quiet


def test_teams_and_donors_are_compared_on_one_chart(crowded, browser):
    visit(browser, crowded, "/team/1")
    browser.follow("Compare")
    assert browser.texts(".legend bdi")[0] == "Amber Collective"
    browser.fill("teams", "amber collective\n2, 1\n")
    browser.fill("donors", "quietotter\nNobody")
    browser.one(".fields button").click()
    browser.wait_for_text("#mistake", "No donor is named 'Nobody'")
    assert browser.one("[name=donors]").get_property("value") == "quietotter\nNobody"
    assert len(browser.get_log("browser")) == 1
    browser.fill("donors", "quietotter")
    browser.one(".fields button").click()
    browser.wait_for_text("#figures", "QuietOtter")
    assert browser.texts("#chart title") == ["Amber Collective", "Rapid Overclockers", "QuietOtter"]
    days = table(crowded, "/team/2", "days")
    first = str(NOW.date() - timedelta(59))
    assert figures(browser, "figures", "Last 60 days")[1] == sum(
        int(row["Points"]) for row in days if row["Day"] >= first
    )
    check_page(browser, "compare")
    assert crowded.web("/compare?teams=1,2,3,4,5,6,7,8")[0] == 400


def test_a_challenge_counts_just_its_days_and_a_feed_tells_what_happened(alone, argon, browser):
    alone.add_project(argon, gens=20)
    alone.network.client().command("team", "create", "--name", "R&D <b>\uffff")
    for days_ago, name, team, units in [
        (-4, "old", 2, 3),
        (-3, "ada", 1, 1),
        (-2, "<i>bo", 1, 3),
        (-2, "cy", 3, 1),
        (-1, "old", 2, 2),
        (0, "ada", 1, 1),
    ]:
        alone.clock.stop_at(MONDAY + days_ago * DAY)
        earn(alone, name, team, units)
    wait_for_stats_to_settle(alone)

    alone.network.client().command("team", "create", "--name", "2600")
    wait_for_stats_to_settle(alone)
    named = table(alone, "/compare", "figures", teams="2600\nteam 1")
    assert columns(named, "Name") == [("'2600",), ("R&D <b>\uffff",)]
    visit(browser, alone, "/team/2")
    browser.follow("Run a challenge")
    browser.fill("title", "August sprint")
    browser.fill("teams", "2\nTeam 3\n1")
    for field, day in (("from", "2026-07-31"), ("to", "2026-08-02")):
        browser.execute_script(f"arguments[0].value = '{day}'", browser.one(f"[name={field}]"))
    browser.one(".fields button").click()
    browser.wait_for_text("#state", "It has ended. R&D <b>")
    browser.get(browser.one("#link input").get_property("value"))
    assert browser.text_of("h1") == "August sprint"
    assert figures(browser, "standings", "Points") == [4000, 2000, 1000]
    assert figures(browser, "standings", "Behind") == [0, 2000, 3000]
    check_page(browser, "challenge")
    level = {"teams": "2,1,3", "from": "2026-07-01", "to": "2026-08-31"}
    assert columns(table(alone, "/challenge", "standings", **level), "Rank", "Points") == [
        ("1", "5000"),
        ("1", "5000"),
        ("3", "1000"),
    ]
    for query, status, words in [
        ("from=2026-08-03&to=2026-08-09&teams=1,2", 200, b"This is day 1 of 7."),
        ("from=2026-08-05&to=2026-08-09&teams=1,2", 200, b"It begins in 2 days."),
        ("from=2026-08-09&to=2026-08-05&teams=1", 400, b"The last day is before the first"),
        ("from=3/8/2026&to=2026-08-05&teams=1", 400, b"must be a date such as"),
        ("from=2026-02-30&to=2026-08-05&teams=1", 400, b"must be a date such as"),
        ("from=2025-01-01&to=2026-08-05&teams=1", 400, b"366"),
        ("from=2026-08-01&to=2026-08-05&teams=1,9", 400, b"There is no team 9"),
    ]:
        answer = alone.web(f"/challenge?{query}")
        assert answer[0] == status and words in answer[1], query

    visit(browser, alone, "/team/1")
    feed = feedparser.parse(browser.one("link[rel=alternate]").get_property("href"))
    us = "R&D <b>\ufffd"
    assert (feed.bozo, feed.version, feed.feed.title) == (False, "atom10", us)
    assert [(entry.updated[5:10], entry.title) for entry in feed.entries] == [
        ("08-03", f"{us} reached 5,000 points"),
        ("08-03", f"Team 2 overtook {us}"),
        ("08-02", f"{us} overtook Team 2"),
        ("08-01", f"<i>bo returned a first unit for {us}"),
        ("08-01", f"{us} reached 2,000 points"),
        ("07-31", f"ada returned a first unit for {us}"),
        ("07-31", f"{us} reached 1,000 points"),
    ]
    assert len({entry.id for entry in feed.entries}) == len(feed.entries)
    browser.get(feed.entries[3].link)
    assert browser.text_of("h1") == "<i>bo"
