"""The page's form for the owner's rules: nothing is lost by a click or by a typo."""

import socket
from urllib.parse import urlsplit

import pytest
from selenium.webdriver.support.select import Select

from rig.processes import error_of, free_port, wait_for

SAVE = "#rules [type=submit]"


@pytest.fixture
def client(busy_client, browser):
    busy_client.set(duty=5)
    browser.get(busy_client.page())
    browser.wait_for_text("#fields", "Monthly data cap")
    return busy_client


def wait_for_note(browser, name, text):
    wait_for(lambda: text in browser.note_of(name), f"'{text}' at {name}")


def test_every_mistake_is_marked_at_its_field_and_hours_are_said_back(client, browser):
    assert "data_cap" not in browser.text_of("#fields")
    typed = {
        "duty": "70",
        "data_cap": "lots",
        "upload_rate": "1",
        "team": "Reds",
        "hours": "9:00-5:00",
        "max_temperature": "70",
    }
    for name, text in typed.items():
        browser.fill(name, text)
    wait_for_note(browser, "hours", "140 hours a week, or 20 a day")
    browser.press(SAVE)
    browser.wait_for_text("#saved", "Nothing was saved")
    marked = "return [...fields.querySelectorAll('[aria-invalid=true]')].map((each) => each.name)"
    assert browser.execute_script(marked) == ["team", "upload_rate", "data_cap"]
    assert "'lots' is not an amount" in browser.note_of("data_cap")
    assert client.command("config", "duty") == "5\n"
    browser.check_looks("mistakes")

    client.command("team", "create", "--name", "Reds")
    for name, text in {"data_cap": "5 GB", "upload_rate": " ", "hours": "always"}.items():
        browser.fill(name, text)
    browser.press(SAVE)
    browser.wait_for_text(".reason", "At 70% duty")
    browser.wait_for_text("#data", "of 5 GB")
    browser.wait_for_text("#donor", "Reds (team 1)")
    wait_for_note(browser, "max_temperature", "It cannot act")
    assert "20 a day" in client.command("config", "network_hours", "9:00-5:00")


def test_edits_outlast_the_device_picker_and_changes_from_elsewhere(client, browser):
    def value_of(name):
        return browser.execute_script(
            f"return document.querySelector('#fields [name={name}]').value"
        )

    browser.fill("cause", "cancer")
    Select(browser.one("#scope")).select_by_value("cpu")
    browser.fill("duty", "20")
    Select(browser.one("#scope")).select_by_value("")
    client.set(duty=35)
    wait_for(lambda: value_of("duty") == "35", "the form to follow the file")
    assert value_of("cause") == "cancer"
    browser.press(SAVE)
    browser.wait_for_text(".reason", "At 20% duty")
    assert "[device.cpu]\nduty = 20\n" in (client.folder / "client.toml").read_text()
    assert client.command("config", "cause") == "cancer\n"


def test_editing_the_proxy_keeps_its_password(client, browser):
    client.set(proxy=f"ada:secret@127.0.0.1:{free_port()}")
    shown = "return document.querySelector('#fields [name=proxy]').value"
    wait_for(lambda: "ada:***@" in browser.execute_script(shown), "the proxy to show")
    port = free_port()
    browser.fill("proxy", f"ada:***@127.0.0.1:{port}")
    browser.press(SAVE)
    browser.wait_for_text("#saved", "Saved.")
    assert f"ada:secret@127.0.0.1:{port}" in (client.folder / "client.toml").read_text()


def test_a_port_that_is_taken_locks_nobody_out(client, browser):
    with socket.create_server(("127.0.0.1", free_port())) as taken:
        port = taken.getsockname()[1]
        browser.fill("page_port", port)
        browser.press(SAVE)
        wait_for_note(browser, "page_port", "is in use")
        client.set(page_port=port)
        browser.wait_for_text("#notices", f"Another program has port {port}")
    port = free_port()
    browser.fill("page_port", port)
    browser.press(SAVE)
    wait_for(lambda: urlsplit(browser.current_url).port == port, "the browser to follow")
    browser.wait_for_text(".state", "running")


@pytest.mark.parametrize("typo", ["data_cap = 20 GB", 'data_cap = "20 GBB"'])
def test_a_typo_takes_away_neither_the_page_nor_status_nor_pause(client, browser, typo):
    file = client.folder / "client.toml"
    file.write_text(f"{typo}\n{file.read_text()}")
    browser.wait_for_text("#notices", "the earlier settings stay in force")
    wait_for_note(browser, "data_cap", "line 1")
    client.command("pause")
    client.wait_for_device("paused", "until you resume")
    browser.press("#all-devices [data-mode=run]")
    client.wait_for_device("running")
    assert file.read_text().startswith(typo)

    client.stop()
    assert "line 1" in client.status()["notices"][0]
    assert "line 1" in error_of("foldpost-client", "run", "--units=1", "--dir", client.folder)
    client.start()
    browser.wait_for_text("#notices", "nothing runs until it is mended")
    browser.wait_for_text(".reason", "client.toml has a mistake")
    browser.fill("data_cap", "20 GB")
    browser.press(SAVE)
    browser.wait_for_text(".state", "running")
    assert browser.text_of("#notices") == ""
