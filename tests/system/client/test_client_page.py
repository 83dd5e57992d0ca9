"""The local page, in a real browser: what it shows, and that it is true."""

import json

import pytest
from selenium.webdriver import Keys

from rig import wire
from rig.host import Host
from rig.processes import BUILD, wait_for
from rig.systems import ENDLESS, ONE_PERCENT

MARKUP = "<img src=x onerror=alert(1)>"
HAND_BACK = "#all-devices [data-mode=hand-back]"


def test_the_page_shows_the_work_and_steers_it(alone, argon, browser):
    alone.add_project(argon, description=f"Cold gas {MARKUP}", cause="physics", **ENDLESS)
    client = alone.network.client(f"Ada {MARKUP}", 0)
    team = json.loads(client.command("team", "create", "--name", f"Red {MARKUP}", "--json"))
    client.set(team=team["number"])
    client.start()
    browser.get(client.page())
    browser.wait_for_text("#donor", f"Ada {MARKUP}, Red {MARKUP} (team {team['number']})")
    browser.wait_for_text(".device dl", "Expected points\n1,000")
    assert browser.text_of(".purpose") == f"Physics. Cold gas {MARKUP}"
    assert browser.text_of(".unit") == "argon run 0 clone 0 gen 0"
    assert "Heading for" in browser.text_of("#data")

    browser.press("#all-devices [data-mode=pause]")
    browser.wait_for_text(".reason", "Paused until you resume")
    assert client.cores() == []
    browser.refresh()
    browser.wait_for_text(".state", "paused")
    browser.press("#all-devices [data-mode=run]")
    client.wait_for_steps(ONE_PERCENT)
    browser.press(HAND_BACK)
    browser.wait_for_text("#units", "Part of its trajectory, on origin")
    assert "handed back at" in browser.text_of("#units")
    assert browser.text_of("#chart-note").startswith(f"{client.status()['points']} points today")
    assert browser.get_log("browser") == []

    script = "return [...document.querySelectorAll('#donor a, #units a')].map((each) => each.href)"
    links = browser.execute_script(script)
    for link, heading in zip(links, ["Ada <img", "Red <img", "argon run 0"], strict=True):
        wait_for(
            lambda link=link, heading=heading: (
                browser.get(link) or heading in browser.text_of("h1")
            ),
            link,
        )


@pytest.mark.webgl
def test_the_molecule_moves_as_frames_come_and_costs_nothing_unseen(alone, browser):
    purpose = {"description": "How the villin headpiece finds its fold.", "cause": "folding"}
    alone.add_project(BUILD / "examples/villin", "villin", steps=100_000, frame_steps=20, **purpose)
    client = alone.network.client("Ada", 0)
    client.start()
    topology = client.folder / "cache" / client.wait_for_steps(20)["topology"]
    assert not topology.exists()

    def picture():
        return browser.one(".stage").screenshot_as_png

    browser.get(client.page())
    browser.wait_for_text("figcaption", "of this unit")
    caption, first = browser.text_of("figcaption"), picture()
    wait_for(lambda: browser.text_of("figcaption") != caption, "another frame", 180)
    assert topology.exists() and picture() != first and len(first) > 10_000
    browser.check_looks("running")
    browser.tab_to(".stage")
    view = "return document.querySelector('.stage canvas')._3dmol_viewer.getView()"
    before = browser.execute_script(view)
    browser.type(Keys.ARROW_LEFT)
    assert browser.execute_script(view) != before and browser.get_log("browser") == []


def test_a_stopped_client_is_shown_as_stopped_and_the_page_goes_on_with_it(busy_client, browser):
    busy_client.set(duty=5)
    browser.get(busy_client.page())
    browser.wait_for_text(".state", "running")
    browser.press("#quit")
    browser.press("dialog [value=quit]")
    assert busy_client.wait() == 0
    browser.wait_for_text("#trouble", "The client is not running")
    assert browser.text_of(".state") == "stopped" and "running" not in browser.text_of("main")
    browser.check_looks("stopped")
    busy_client.start()
    browser.wait_for_text(".state", "running")


def test_it_says_handed_back_only_once_a_server_has_the_unit(alone, busy_client, browser):
    browser.get(busy_client.page())
    busy_client.wait_for_steps(ONE_PERCENT)
    alone.stop()
    browser.press(HAND_BACK)
    browser.wait_for_text(".reason", "keep the machine on until a server has taken 1 unit")
    browser.wait_for_text("#servers", "cannot connect")
    browser.check_looks("handing-back")
    alone.start()
    browser.wait_for_text(".reason", "Handed back, and paused")
    assert busy_client.status()["receipts"] == 1


def test_a_server_that_is_back_is_shown_so_even_with_no_reason_to_call_it(alone, browser):
    client = alone.network.client()
    alone.stop()
    client.start()
    wait_for(lambda: client.failures(alone), "a call to fail")
    client.command("pause")
    browser.get(client.page())
    browser.wait_for_text("#servers", "cannot connect")
    alone.start()
    wait_for(lambda: browser.text_of("#servers") == "", "the trouble to go")


def test_a_verdict_shows_while_the_owner_looks_and_an_invalid_result_counts_for_nothing(
    pair, argon, browser
):
    origin, _ = pair
    origin.add_project(argon, clones=2)
    client = origin.network.client()
    client.hold_result(origin, lambda result: result.changed({"frames": b"noise"}))
    origin.stop()
    client.set(mode="pause")
    client.start()
    browser.get(client.page())
    browser.wait_for_text("#donor", "1,000 points from 1 receipt")
    browser.wait_for_text("#units", "Held by collector")
    origin.start()
    browser.wait_for_text("#units", "Judged invalid")
    assert (
        "0 points from 1 receipt" in browser.text_of("#donor")
        and browser.text_of("#units s") == "1,000"
    )
    assert (
        browser.text_of("#chart-note").startswith("0 points today")
        and client.status()["points"] == 0
    )


def test_the_data_forecast_stops_at_the_cap(idle, browser):
    client = idle.network.client()
    # Two days into a month.
    client.clock.stop_at(1_799_000_000_000)
    (client.folder / "traffic.json").write_text(
        '{"days": {"2027-01-01": {"up": 400000000, "down": 0}}}'
    )
    client.set(data_cap="1 GB", mode="pause")
    client.start()
    browser.get(client.page())
    browser.wait_for_text("#data", "That lasts until about 2027-01-07, and renews on 2027-02-01")
    assert client.activity()["data"]["projected"] == 10**9


def test_handing_back_a_unit_that_must_be_whole_asks_first(alone, argon, browser):
    alone.add_project(argon, indivisible=True, **ENDLESS)
    client = alone.network.client()
    client.set(duty=5)
    client.start()
    client.wait_for_steps()
    browser.get(client.page())
    browser.wait_for_text(".state", "running")
    browser.press(HAND_BACK)
    browser.wait_for_text("dialog", "takes only whole units")
    browser.check_looks("question")
    browser.type(Keys.ESCAPE)
    browser.press(HAND_BACK)
    assert client.command("config", "mode") == "run\n"
    browser.type(Keys.ENTER)
    browser.wait_for_text(".reason", "Taking no more units")
    assert client.status()["running"] == 1


def test_a_donor_sees_their_machines_and_nobody_elses(attentive, argon, browser):
    attentive.add_project(argon, clones=3, **ENDLESS)
    Host("ada").take(attentive)
    attic = attentive.network.client()
    attic.set(duty=5, nickname=f"Attic {MARKUP}")
    attic.start()
    attic.wait_for_steps()
    desk = attentive.network.client("ada", 7, "--passkey", (attic.folder / "passkey").read_text())
    desk.set(duty=5)
    desk.start()
    desk.wait_for_steps()
    browser.get(desk.page())
    wait_for(
        lambda: (
            browser.refresh()
            or browser.wait_for_text("#machines", "ago")
            or browser.text_of("#machines").count("% done") == 2
        ),
        "both",
    )
    rows = browser.text_of("#machines")
    assert (
        rows.count("argon, ") == 2 == rows.count(" ago")
        and f"Attic {MARKUP}" in rows
        and "(this one)" in rows
    )
    query = {"grant": attic.host.work_request()["grant"]}
    assert wire.call(attentive.port, Host().key, "POST", "/v1/machines", query)[0] == 403
