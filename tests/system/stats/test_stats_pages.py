"""The stats pages in headless Chromium."""

from selenium.webdriver.common.by import By

from rig.processes import BUILD, run, wait_for
from rig.readers import AWKWARD_NAMES, earn, wait_for_stats_to_settle


def visit(browser, server, target):
    browser.get(f"http://127.0.0.1:{server.web_port}{target}")


def click(browser, text, within="body"):
    browser.one(within).find_element(By.LINK_TEXT, text).click()


def texts(browser, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map(each => each.textContent)"
    return browser.execute_script(script, selector)


def check_sound(browser):
    """Nothing failed, ran or came from elsewhere, and nothing makes the page scroll sideways."""
    assert browser.get_log("browser") == []
    assert texts(browser, "script, img[onerror]") == []
    assert browser.execute_script(
        "return performance.getEntriesByType('resource').every(it => it.name.startsWith(origin))"
    )
    assert browser.execute_script(
        "return document.documentElement.scrollWidth <= document.documentElement.clientWidth"
    ), browser.current_url


def test_any_name_stays_text_and_leads_to_its_own_page(alone, argon, browser):
    hostile = "</title><script>alert(1)</script>"
    alone.add_project(argon, gens=len(AWKWARD_NAMES), description=hostile)
    link = "https://example.org/?a='1'&b=2"
    alone.network.client(hostile).command(
        "team", "create", "--name", hostile, "--description", hostile, "--url", link
    )
    for name in AWKWARD_NAMES:
        earn(alone, name, 1)
    wait_for_stats_to_settle(alone)

    visit(browser, alone, "/")
    assert hostile in browser.text_of("#projects")
    click(browser, hostile, "#teams")
    assert texts(browser, "title, h1, #description") == [f"{hostile} · Foldpost", hostile, hostile]
    assert hostile in browser.text_of("#origin")
    assert browser.one("#link").get_dom_attribute("href") == link
    assert sorted(texts(browser, "#members tbody a")) == sorted(AWKWARD_NAMES)
    check_sound(browser)
    for name in AWKWARD_NAMES:
        visit(browser, alone, "/donors")
        browser.fill("q", name + "\n")
        browser.wait_for_text("#board h2", "found")
        assert browser.one("[name=q]").get_property("value") == name
        click(browser, name, "#board")
        assert (browser.text_of("h1"), texts(browser, ".value")[0]) == (name, "1,000")
        assert browser.one("#share img").get_property("naturalWidth") > 0
        check_sound(browser)
        click(browser, "The certificate")
        assert browser.text_of(".name") == name
    browser.back()
    browser.one("#units tbody a").click()
    assert texts(browser, "#donor a") == [name, hostile]
    assert texts(browser, ".steps b") == ["Issued", "Accepted by origin", "Credited", "Used"]
    check_sound(browser)

    visit(browser, alone, "/donor?name=%3Cb%3Enobody")
    assert "under the name <b>nobody" in browser.text_of("#message")


def test_a_leader_finds_their_way_on_a_phone_and_a_desktop_in_light_and_dark(network, browser):
    server = network.add("origin", "work")
    run(
        BUILD / "bench/stats-engine",
        "populate",
        server.folder,
        "--donors=400",
        "--teams=70",
        "--receipts=20000",
    )
    server.start()
    visit(browser, server, "/donors")
    click(browser, "Next →")
    assert "Page 2 of 8" in browser.text_of(".paging")
    assert texts(browser, "#board td:first-child") == [str(rank) for rank in range(51, 101)]
    click(browser, "This week")
    assert texts(browser, "nav [aria-current]") == ["Donors", "This week"]
    assert texts(browser, "#board td:first-child")[0] == "1"

    click(browser, "Teams")
    browser.fill("q", "amber\n")
    browser.wait_for_text("#board h2", "6 teams found")
    click(browser, "Amber Collective")
    assert len(texts(browser, ".days i")) == 60
    assert "At this pace" in browser.text_of("#rivals")
    assert (
        len(texts(browser, "section:has(table)"))
        == len(texts(browser, "section:has(table) header a"))
        >= 4
    )

    backgrounds = set()
    for width, scheme in [(360, "dark"), (1280, "light")]:
        browser.execute_cdp_cmd(
            "Emulation.setDeviceMetricsOverride",
            {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False},
        )
        browser.execute_cdp_cmd(
            "Emulation.setEmulatedMedia",
            {"features": [{"name": "prefers-color-scheme", "value": scheme}]},
        )
        for page in (
            "/certificate?team=1",
            "/",
            "/donors",
            "/teams?period=month",
            "/team/0",
            "/donor/QuietOtter",
            "/budgets",
        ):
            visit(browser, server, page)
            check_sound(browser)
        backgrounds.add(browser.one("body").value_of_css_property("background-color"))
    assert len(backgrounds) == 2


def test_a_page_says_so_when_its_figures_are_old(alone, browser):
    visit(browser, alone, "/teams")
    assert "From origin, as of" in browser.text_of("#as-of") and texts(browser, ".warning") == []
    alone.sql("ALTER TABLE stats_progress RENAME TO broken")
    alone.wait_for_log("the stats stand still")
    alone.clock.shift(300_000)
    browser.refresh()
    assert "These figures are 5 min old" in browser.text_of(".warning")
    alone.sql("ALTER TABLE broken RENAME TO stats_progress")
    wait_for(lambda: b'class="warning"' not in alone.web("/teams")[1], "fresh figures")
