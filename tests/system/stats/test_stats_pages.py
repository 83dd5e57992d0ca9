"""The pages for visitors and volunteers, in headless Chromium."""

import http.client
import time

from rig.host import Host
from rig.processes import BUILD, DAY, HOUR, wait_for
from rig.readers import AWKWARD_NAMES, earn, wait_for_page, wait_for_stats_to_settle
from rig.site import check_page, check_sound, column, search, visit

HOSTILE = "</title><script>alert(1)</script>"


def steps_shown(browser):
    script = "return [...document.querySelectorAll('.steps li')].map(each => each.className)"
    return list(zip(browser.texts(".steps b"), browser.execute_script(script), strict=True))


def test_any_name_stays_text_and_leads_to_its_own_page(alone, argon, browser):
    alone.add_project(argon, gens=len(AWKWARD_NAMES), description=HOSTILE, cause="<b>")
    alone.network.describe(title=HOSTILE, description=HOSTILE)
    link = "https://example.org/?a='1'&b=2"
    alone.network.client(HOSTILE).command(
        "team", "create", "--name", HOSTILE, "--description", HOSTILE, "--url", link
    )
    for name in AWKWARD_NAMES:
        earn(alone, name, 1)
    wait_for_stats_to_settle(alone)
    wait_for_page(alone, "/project/argon", "Complete")

    visit(browser, alone, "/")
    assert browser.texts("h1, #description, .brief, .tag") == [HOSTILE, HOSTILE, "<b>", HOSTILE]
    browser.follow("argon")
    assert browser.texts("#description, .tag") == ["<b>", HOSTILE]
    assert sorted(column(browser, "donors", "Donor")) == sorted(AWKWARD_NAMES)
    check_sound(browser)
    search(browser, HOSTILE)
    assert browser.texts(".brief") == [HOSTILE]
    browser.follow(HOSTILE, "#teams")
    assert browser.texts("title, h1, #description") == [f"{HOSTILE} · {HOSTILE}", HOSTILE, HOSTILE]
    assert HOSTILE in browser.text_of("#origin")
    assert browser.one("#link").get_dom_attribute("href") == link
    assert sorted(column(browser, "members", "Member")) == sorted(AWKWARD_NAMES)
    check_sound(browser)

    browser.follow("Compare")
    browser.fill("donors", "\n".join(AWKWARD_NAMES[:5] + ['"><img src=x onerror=alert(1)>']))
    browser.one(".fields button").click()
    browser.wait_for_text("#figures", "<script>")
    assert browser.texts(".legend bdi") == [HOSTILE, *AWKWARD_NAMES[:5], AWKWARD_NAMES[6]]
    check_sound(browser)
    visit(browser, alone, f"/challenge?teams=1&from=2020-01-01&to=2020-01-02&title={HOSTILE}")
    assert browser.texts("h1") == column(browser, "standings", "Team") == [HOSTILE]
    check_sound(browser)

    for name in AWKWARD_NAMES:
        search(browser, name)
        assert browser.one("[name=q]").get_property("value") == name
        browser.follow(name, "#donors")
        assert (browser.text_of("h1"), browser.texts(".value")[0]) == (name, "1,000")
        check_sound(browser)
    browser.follow("The certificate")
    assert browser.text_of(".name") == name
    browser.back()
    browser.one("#units tbody a").click()
    assert browser.texts("#donor a") == [name, HOSTILE]
    check_sound(browser)
    visit(browser, alone, "/donor?name=%3Cb%3Enobody")
    assert "under the name <b>nobody" in browser.text_of("#to-come")


def test_a_units_page_says_what_really_became_of_it(alone, argon, browser):
    alone.add_project(argon, clones=6)
    good, cheat = Host("ada"), Host("Ærø cheat")
    issued, accepted = ("Issued", "done"), ("Accepted by origin", "done")
    paid = [accepted, ("Credited", "done"), ("Used", "done")]
    fates = {
        "used": (good.work(alone), paid),
        "failed": (good.failure(good.take(alone)), [("Failed on its host", "bad")]),
        "released": (good.release(good.take(alone)), [("Handed back", "neutral")]),
        "part": (good.compute(good.take(alone), 100), [("Handed back in part", "neutral"), *paid]),
        "invalid": (
            cheat.work(alone).changed({"frames": b"not frames"}),
            [accepted, ("Credit withdrawn", "bad"), ("Invalid", "bad")],
        ),
    }
    for fate, (result, steps) in fates.items():
        result.host.complete(alone, result)
        search_from_front(browser, alone, result.id[:8].upper())
        browser.one("#units tbody a").click()
        assert steps_shown(browser) == [issued, *steps], fate
        if fate == "part":
            assert "did 100 of its 200 steps" in browser.text_of(".steps")
        if fate in ("failed", "part", "invalid"):
            check_page(browser, f"unit-{fate}")
    browser.follow("argon", "#project")
    assert browser.text_of("h1") == "argon"

    for _ in ("as it came", "after a restart"):
        wait_for_stats_to_settle(alone)
        search_from_front(browser, alone, "æro_CHEAT")
        browser.follow("Ærø cheat", "#donors")
        assert column(browser, "units", "State") == ["Invalid"]
        alone.restart()
    check_page(browser, "donor-invalid")
    alone.staff("donor", "hide", cheat.donor.public)
    wait_for_page(alone, "/search?q=cheat", "Nothing was found")
    alone.network.audit()


def search_from_front(browser, server, text):
    visit(browser, server, "/")
    search(browser, text)


def test_an_empty_network_says_what_will_appear_and_no_link_of_ours_fails(idle, browser):
    for name, target, words in [
        ("front", "/", "There is no project just now"),
        ("projects", "/projects/", "0 projects"),
        ("donors", "/donors/", "0 donors with points"),
        ("newcomer", "/donor?name=Ada", "a few seconds after your first unit comes back"),
        ("team", "/team/7/", "a few seconds after a member's first unit comes back"),
        ("join", "/join?team=7", "check the number before you join"),
        ("search", "/search?q=x", "Nothing was found"),
        ("challenge", "/challenge", "Name the days and the teams"),
        ("budgets", "/budgets/", "None just now"),
    ]:
        visit(browser, idle, target)
        assert words in browser.text_of("main"), target
        check_page(browser, f"empty-{name}")
        links = "return [...document.links].map(each => each.getAttribute('href'))"
        for link in browser.execute_script(links):
            assert not link.startswith("/") or idle.web(link.split("#")[0])[0] == 200, link
    visit(browser, idle, "/")
    assert len(browser.texts("#programs a[href^='/daily_']")) == 4
    visit(browser, idle, "/project/none")
    assert "No project is named none" in browser.text_of("#message")


def test_a_project_has_a_page_from_the_start_on_every_server_and_through_an_outage(
    pair, argon, browser
):
    origin, collector = pair
    to_noon = 36 * HOUR - round(1000 * time.time()) % DAY
    for server in pair:
        server.clock.shift(to_noon)
    origin.network.describe(title="Helix at home", description="We fold.", help_url="https://e.org")
    with origin.debug_run(argon, "--steps=100") as waiting:
        Host("tester").complete(origin)
        assert waiting.wait() == 0
    villin = BUILD / "examples/villin"
    origin.add_project(villin, "villin", steps=50, description="How it folds.", cause="folding")
    origin.staff("project", "pause", "villin")
    origin.add_project(argon, gens=4, budget="physics", description="Why argon freezes.")
    wait_for_page(collector, "/project/villin", "Paused")
    wait_for_page(collector, "/project/argon", "Nobody has returned one of its units yet")
    visit(browser, collector, "/")
    assert browser.texts("h1, #description") == ["Helix at home", "We fold."]
    assert browser.one(".actions a:last-child").get_dom_attribute("href") == "https://e.org"
    assert browser.texts("#projects h3") == ["argon", "villin"]
    check_page(browser, "front-new")
    browser.follow("villin")
    # Its backbone has a piece for each of its 35 residues, and each is outlined.
    assert collector.web(browser.one("#molecule").get_dom_attribute("src"))[1].count(b"<path") == 70
    check_page(browser, "project-new")

    earn(origin, "ada", 1, units=2)
    wait_for_page(collector, "/project/argon", ">50%<")
    for server in pair:
        server.clock.shift(to_noon + DAY)
    earn(origin, "bo", 1)
    wait_for_page(collector, "/project/argon", ">75%<")
    wait_for_page(collector, "/project/argon", "3,000")
    visit(browser, collector, "/project/argon")
    assert browser.texts(".value")[1].endswith(" h") and browser.text_of("#stage") == "Running"
    assert b"the nearest is argon" in collector.web("/project/Argon")[1]
    origin.kill()
    collector.restart()
    visit(browser, collector, "/donor/bo")
    browser.follow("argon", "#projects")
    assert browser.text_of("#description") == "Why argon freezes."
    facts = dict(zip(browser.texts("dt"), browser.texts("dd"), strict=True))
    assert facts["Research group"] == "physics" and "64 atoms" in facts["Simulates"]
    assert facts["A unit pays"].startswith("1,000 points") and "200 steps" in facts["A unit takes"]
    assert browser.texts(".value")[:3] == ["75%", "\N{EN DASH}", "3,000"]
    assert browser.text_of("#stage") == "Waiting for its work server"
    bars = "return [...document.querySelectorAll('#progress i')].map(bar => bar.style.height)"
    assert browser.execute_script(bars)[-3:] == ["0%", "50%", "75%"]
    assert column(browser, "donors", "Donor") == ["ada", "bo"]
    check_page(browser, "project")

    origin.start()
    origin.staff("project", "remove", "argon", "--yes", "--discard")
    origin.add_project(argon, description="Again.")
    wait_for_page(collector, "/project/argon", "Again.")
    wait_for_page(collector, "/project/argon", "Removed")
    visit(browser, collector, "/project/argon")
    assert column(browser, "donors", "Donor") == []
    browser.follow("argon", "#namesakes")
    assert column(browser, "donors", "Donor") == ["ada", "bo"]
    origin.staff("project", "stop", "argon", "0/0")
    wait_for_page(collector, "/project/argon", "Ended, with trajectories cut short")
    assert b"trial" not in collector.web("/projects")[1] + origin.web("/search?q=tria")[1]
    origin.network.audit()


def test_a_badge_fits_any_name_and_comes_with_code_to_paste(alone, argon, browser):
    names = ["W" * 100, "i", "星" * 33, "﷽" * 30, '🧬 x]) "y']
    alone.add_project(argon, gens=len(names))
    for name in names:
        earn(alone, name, 1)
    wait_for_stats_to_settle(alone)
    visit(browser, alone, "/team/1")
    check_page(browser, "team-long-names")
    site = f"http://127.0.0.1:{alone.web_port}"
    for name in names:
        visit(browser, alone, "/team/1")
        browser.follow(name, "#members")
        page, badge = browser.current_url, browser.one("#share img").get_property("src")
        assert page.startswith(site) and badge.startswith(site)
        assert [
            browser.one(f"#{kind}").get_property("value") for kind in ("bbcode", "markdown")
        ] == [
            f"[url={page}][img]{badge}[/img][/url]",
            f"[![Points and rank]({badge})]({page})",
        ]
        if name == names[0]:
            check_page(browser, "donor-long-name")
        browser.get(badge)
        assert browser.texts("text")[0] == name
        assert browser.execute_script(
            """return [...document.querySelectorAll('text')].every(each =>
              each.getBoundingClientRect().right < document.documentElement.width.baseVal.value)"""
        ), name


def test_csv_files_are_named_for_what_they_hold(alone, argon):
    alone.add_project(argon)
    earn(alone, 'Zoë "../x"', 7)
    wait_for_stats_to_settle(alone)

    def disposition(target):
        connection = http.client.HTTPConnection("127.0.0.1", alone.web_port)
        connection.request("GET", target)
        header = connection.getresponse().getheader("Content-Disposition")
        connection.close()
        return header

    for target, name in [
        ("/team/7?csv=quiet", "team-7-gone-quiet"),
        ("/donors?period=week&csv=board", "donors-this-week"),
        ("/teams?csv=board", "teams-all-time"),
        ("/project/argon?csv=days", "project-argon-points-a-day"),
    ]:
        assert f'filename="foldpost-{name}.csv"' in disposition(target)
    assert disposition("/donor?name=Zo%C3%AB+%22../x%22&csv=units") == (
        'attachment; filename="foldpost-donor-zo-x-latest-units.csv"; '
        "filename*=UTF-8''foldpost-donor-zo%C3%AB-x-latest-units.csv"
    )


def test_a_page_says_so_when_its_figures_are_old(alone, browser):
    visit(browser, alone, "/teams")
    assert "From origin, as of" in browser.text_of("#as-of") and browser.texts(".warning") == []
    alone.sql("ALTER TABLE stats_progress RENAME TO broken")
    alone.wait_for_log("the stats stand still")
    alone.clock.shift(300_000)
    browser.refresh()
    assert "These figures are 5 min old" in browser.text_of(".warning")
    browser.follow("See the status.")
    assert "origin is behind" in browser.text_of("#problems")
    alone.sql("ALTER TABLE broken RENAME TO stats_progress")
    wait_for(lambda: b'class="warning"' not in alone.web("/teams")[1], "fresh figures")
