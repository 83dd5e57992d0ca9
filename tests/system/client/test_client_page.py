"""The local page, in a real browser and against those who must not reach it."""

import contextlib
import http.client
import json
import socket
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from selenium.webdriver.support.select import Select

from rig.processes import error_of, free_port, wait_for
from rig.systems import ENDLESS, ONE_PERCENT

MARKUP = "<img src=x onerror=alert(1)>"


def links_of(client):
    client.wait_for_log("to see the page")
    return json.loads(client.command("page", "--json"))


def status_of(link, method, target, body=None, **headers):
    port = urlsplit(link).port
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        connection.request(method, target, json.dumps(body) if body else None, headers)
        return connection.getresponse().status


def test_the_page_shows_the_work_and_steers_it(alone, argon, browser):
    alone.add_project(argon, description=f"Cold gas {MARKUP}", cause="physics", **ENDLESS)
    client = alone.network.client(f"Ada {MARKUP}")
    client.start()
    browser.get(links_of(client)["bookmark"])
    browser.wait_for_text("#donor", f"Ada {MARKUP}, team 7")
    browser.wait_for_text(".device dl", "Expected points\n1,000")
    assert browser.text_of(".purpose") == f"Physics. Cold gas {MARKUP}"
    assert browser.text_of(".unit") == "argon run 0 clone 0 gen 0"
    assert "Heading for" in browser.text_of("#data")
    assert "#" not in browser.current_url

    browser.one("#all-devices [data-mode=pause]").click()
    browser.wait_for_text(".reason", "Paused until you resume")
    assert client.cores() == []
    browser.refresh()
    browser.wait_for_text(".state", "paused")
    browser.one("#all-devices [data-mode=run]").click()
    client.wait_for_steps(ONE_PERCENT)
    browser.one("#all-devices [data-mode=hand-back]").click()
    browser.wait_for_text("#units", "Part of its trajectory, on origin")
    assert "handed back at" in browser.text_of("#units")
    assert browser.get_log("browser") == []

    browser.set_window_size(360, 700)
    assert browser.execute_script("return document.documentElement.scrollWidth <= innerWidth")
    client.stop()
    browser.wait_for_text("#trouble", "The client does not answer")


def test_rules_are_set_on_the_page_for_all_devices_or_one(busy_client, browser):
    browser.get(links_of(busy_client)["url"])
    browser.wait_for_text("#fields", "data_cap")
    browser.fill("duty", "70")
    browser.fill("data_cap", "lots")
    browser.one("[type=submit]").click()
    browser.wait_for_text("#saved", "Nothing was saved. data_cap: 'lots' is not an amount")
    assert busy_client.command("config", "duty") == "100\n"
    browser.fill("data_cap", "5 GB")
    browser.one("[type=submit]").click()
    browser.wait_for_text(".reason", "At 70% duty")
    browser.wait_for_text("#data", "of 5 GB")

    Select(browser.one("#scope")).select_by_value("cpu")
    assert browser.one("[name=duty]").get_attribute("placeholder") == "70"
    browser.fill("duty", "20")
    browser.one("[type=submit]").click()
    browser.wait_for_text(".reason", "At 20% duty")
    assert "[device.cpu]\nduty = 20\n" in (busy_client.folder / "client.toml").read_text()
    busy_client.set("--device", "cpu", duty=35)
    script = "return document.querySelector('[name=duty]').value"
    wait_for(lambda: browser.execute_script(script) == "35", "the form to follow the file")


def test_another_site_in_the_owners_browser_can_neither_read_nor_steer(busy_client, alone, browser):
    link = links_of(busy_client)["url"]
    browser.get(link)
    browser.wait_for_text(".state", "running")
    browser.get(f"http://127.0.0.1:{alone.web_port}/")
    outcomes = browser.execute_script(
        """const [page, secret] = arguments[0].split('#');
        const pause = {method: 'POST', body: '{"mode": "pause"}'};
        const tries = [
          fetch(page + 'api/status'),
          fetch(page + 'api/mode', {...pause, mode: 'no-cors', credentials: 'include'}),
          fetch(page + 'api/mode', {...pause, headers: {Authorization: 'Bearer ' + secret}})];
        return (await Promise.allSettled(tries)).map((each) => each.value?.ok ?? false);""",
        link,
    )
    assert outcomes == [False] * 3
    browser.get(link.replace("127.0.0.1", "other.example"))
    assert "answers only to itself" in browser.text_of("body")
    assert busy_client.command("config", "mode") == "run\n"


def test_only_the_holder_of_the_owners_files_gets_in(idle):
    client = idle.network.client()
    assert "not running" in error_of("foldpost-client", "page", "--dir", client.folder)
    client.start()
    link = links_of(client)["url"]
    secret = urlsplit(link).fragment
    key = {"Authorization": f"Bearer {secret}"}
    pause = ("POST", "/api/mode", {"mode": "pause"})
    for request in (("GET", "/api/status"), ("GET", "/api/settings"), pause):
        assert status_of(link, *request) == 403
        assert status_of(link, *request, Authorization="Bearer " + "0" * 32) == 403
        assert status_of(link, *request, **key, Origin="http://127.0.0.1:1") == 403
        assert status_of(link, *request, **key, Host="127.0.0.1.other.example") == 403
    assert client.command("config", "mode") == "run\n"
    assert status_of(link, "POST", "/api/mode", {"mode": "explode"}, **key) == 400
    assert status_of(link, *pause, **key) == 200

    files = [each for each in client.folder.glob("*") if each.is_file() and each.suffix != ".new"]
    holders = [each for each in [*files, client.log_file] if secret in each.read_text()]
    assert [(each.name, each.stat().st_mode & 0o777) for each in holders] == [("page.html", 0o600)]
    listener = f"0100007F:{urlsplit(link).port:04X} 00000000:0000 0A"
    assert listener in Path("/proc/net/tcp").read_text()

    port = free_port()
    client.set(page_port=port)
    client.wait_for_log("to see the page", 2)
    moved = links_of(client)["url"]
    assert (urlsplit(moved).port, status_of(moved, *pause, **key)) == (port, 403)
    client.set(page_port="off")
    wait_for(lambda: "is off" in (client.folder / "page.html").read_text(), "the page to close")
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))
