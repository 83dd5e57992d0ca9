"""What the site says of the network's health, and of why a project waits."""

import re

from rig.host import Host
from rig.processes import DAY, HOUR, wait_for
from rig.readers import wait_for_page
from rig.site import check_page, visit


def wait_for_problems(browser, server, *expected):
    def shown():
        visit(browser, server, "/status")
        problems = browser.texts("#problems b")
        return len(problems) == len(expected) and all(map(str.__contains__, problems, expected))

    wait_for(shown, f"{expected} on {server.name}")
    main = browser.text_of("main")
    assert not re.search(r"127\.0|/tmp|/dev/shm|MiB|[0-9a-f]{16}|\d\.\d\.\d", main), main
    for link in browser.execute_script("return [...document.links].map(each => each.href)"):
        if "/runbooks#" in link:
            assert f'id="{link.split("#")[1]}"'.encode() in server.web("/runbooks")[1], link


def test_the_status_page_and_the_banner_follow_an_outage(pair, argon, browser):
    origin, collector = pair
    origin.add_project(argon, clones=3)
    wait_for_problems(browser, collector)
    assert browser.text_of("h2") == "All is well" and browser.texts(".warning") == []
    check_page(browser, "status-well")

    origin.staff("drain")
    wait_for_problems(browser, collector, "origin is drained")
    origin.staff("drain", "--cancel")
    result = Host().work(origin)
    origin.kill()
    result.host.deliver(collector, result)
    wait_for_problems(browser, collector, "origin is down")
    for page in ("/", "/teams", "/donor/ada", "/join", "/nothing"):
        wait_for(
            lambda page=page: (
                visit(browser, collector, page)
                or "have credited 1 result, and hold it until origin" in browser.text_of(".warning")
            ),
            f"the banner on {page}",
        )
    browser.get_log("browser")
    browser.follow("See the status.")
    browser.follow("What staff should do")
    assert browser.text_of(":target") == "An outage"
    check_page(browser, "runbooks")

    origin.start()
    wait_for_problems(browser, collector)
    wait_for(lambda: b'class="warning"' not in collector.web("/")[1], "the banner to go")
    collector.restart(keep_free_mb=10**9)
    Host().complete(origin)
    origin.clock.shift(8 * DAY)
    wait_for_problems(
        browser,
        origin,
        "collector cannot store results",
        "origin has no healthy collector",
        "Some results on origin have only one copy",
        "The clock of collector",
        "The clock of origin",
        "origin is due for a backup",
    )
    check_page(browser, "status")
    assert "it has no backup on record: run 'foldpost backup'" in origin.status()["warnings"]


def test_the_status_page_has_stuck_checks_a_held_project_and_an_old_backup(
    alone, argon, browser, other_disk
):
    alone.add_project(argon, "broken", clones=9)
    while ticket := (host := Host()).ask(alone):
        host.complete(alone, host.failure(ticket))
    alone.add_project(argon)
    result = host.work(alone)
    alone.staff("backup", other_disk / "backup")
    alone.spoil_start_of(result)
    host.deliver(alone, result)
    alone.clock.shift(7 * DAY - HOUR)
    problems = [
        "no healthy collector",
        "origin lacks a good copy of a file",
        "Checks of results are stuck on origin",
        "The project broken is held",
    ]
    wait_for_problems(browser, alone, *problems)
    alone.clock.shift(7 * DAY + HOUR)
    wait_for_problems(browser, alone, *problems, "origin is due for a backup")
    assert any("its last backup is from" in each for each in alone.status()["warnings"])

    alone.sql("ALTER TABLE missing_files RENAME TO broken")
    wait_for_problems(
        browser, alone, "origin cannot reach its database", problems[0], *problems[2:]
    )


def test_every_report_gives_the_real_reason_why_a_project_waits(pair, argon, browser):
    origin, _ = pair
    origin.add_project(argon)

    def wait_for_reason(words):
        wait_for(lambda: words in origin.project()["waiting"], words)
        assert words in origin.budgets()["projects"][0]["waiting"]
        wait_for_page(origin, "/budgets", words)

    wait_for_reason("no host is asking for work")
    origin.staff("drain")
    wait_for_reason("the server issues no units, as it is drained")
    visit(browser, origin, "/budgets")
    check_page(browser, "budgets")
    origin.restart(keep_free_mb=10**9)
    wait_for_reason("the server issues no units, as its disk is full")
    origin.restart(keep_free_mb=1)

    host = Host()
    origin.network.describe(oldest_client="9.0.0")
    wait_for(lambda: "needs a client of version" in host.ask_with(origin), "a refusal")
    wait_for_reason("the last host that asked has a client that is too old")
    origin.staff("host", "drain", host.key.public)
    assert isinstance(host.ask_with(origin, traits={"platform": "cpu", "version": "9.0.0"}), str)
    wait_for_reason("the last host that asked is drained")
