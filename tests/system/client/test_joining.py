"""Getting in: the site's Join page, the downloads, joining on the client's page, and versions."""

import hashlib
import subprocess
import urllib.request
from pathlib import Path
from urllib.parse import quote

import pytest
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select

from rig.host import Host
from rig.processes import error_of, run, wait_for
from rig.tools import require_tool

JOIN = "#join [type=submit]"


def release(network, folder, version):
    folder.mkdir(exist_ok=True)
    names = [f"foldpost-client_{version}_amd64.deb", f"foldpost-client-{version}.tar.gz"]
    for name in names:
        (folder / name).write_text(name * 1000)
    run("foldpost", "network", "release", network.root, folder)
    return [folder / name for name in names]


def download(server, name):
    with urllib.request.urlopen(f"http://127.0.0.1:{server.web_port}/download/{name}") as reply:
        return reply.read()


def test_one_command_puts_the_downloads_on_every_servers_join_page(pair, tmp_path, browser):
    origin, collector = pair
    origin.network.describe(title="Folding at <Example>", description="We study how proteins fold.")
    old, _ = release(origin.network, tmp_path / "dist", "0.9.0")
    collector.stop()
    files = release(origin.network, tmp_path / "dist", "0.10.0")
    collector.start()
    for server in pair:
        hashes = [hashlib.sha256(file.read_bytes()).hexdigest() for file in files]
        wait_for(lambda server=server, hashes=hashes: all(map(server.stored, hashes)), "the files")
        assert [download(server, file.name) for file in files] == [
            file.read_bytes() for file in files
        ]
        wait_for(
            lambda server=server: not server.stored(hashlib.sha256(old.read_bytes()).hexdigest()),
            "the old to go",
        )
    with pytest.raises(urllib.error.HTTPError, match="404"):
        download(origin, old.name)
    origin.network.audit()

    browser.get(f"http://127.0.0.1:{collector.web_port}/")
    browser.press("a.button")
    browser.wait_for_text("#downloads", hashes[0])
    assert (
        browser.title == "Join · Folding at <Example>"
        and "how proteins fold" in browser.text_of("main")
    )
    assert origin.network.link() in browser.text_of("#link")
    browser.check_looks("site-join")


def test_a_client_joins_on_its_page_and_a_second_with_the_passkey(alone, argon, browser):
    network = alone.network
    alone.add_project(argon, clones=2)
    network.describe(title="Folding at Example", description="We study how proteins fold.")
    network.client("Lea", 0).command("team", "create", "--name", "Red Pandas")
    client = network.unjoined_client()
    client.start()
    browser.get(client.page())
    browser.wait_for_text("#join", "Join link")
    browser.type(network.link()[:-9], Keys.TAB)
    wait_for(lambda: "not a whole join link" in browser.note_of("link"), "a complaint")
    browser.fill("link", network.link())
    browser.wait_for_text("#network", "You are about to trust Folding at Example")
    assert network.link().split("/")[3][:16] in browser.text_of("#network")
    browser.fill("team", "panda")
    browser.press(JOIN)
    wait_for(lambda: "Is it Red Pandas (team 1)?" in browser.note_of("team"), "a suggestion")
    browser.fill("team", "red pandas")
    browser.fill("passkey", "abc")
    browser.press(JOIN)
    wait_for(lambda: browser.note_of("name") and browser.note_of("passkey"), "two mistakes")
    browser.check_looks("join")
    browser.fill("passkey", " ")
    browser.fill("name", "Ada")
    browser.type(Keys.ENTER)
    browser.wait_for_text("#donor", "Ada, Red Pandas (team 1)")
    passkey = (client.folder / "passkey").read_text()
    browser.wait_for_text("#passkey", passkey.strip())
    assert browser.one("#save-passkey").get_attribute("href") == f"data:text/plain,{quote(passkey)}"
    browser.check_looks("joined")
    entry = Path(client.environment["XDG_CONFIG_HOME"], "autostart/foldpost-client.desktop")
    wait_for(entry.exists, "the entry")
    assert f'run --dir "{client.folder}"' in entry.read_text()
    Select(browser.one("#autostart")).select_by_value("never")
    wait_for(lambda: not entry.exists(), "the entry to go")

    browser.get(f"http://127.0.0.1:{alone.web_port}/team/1")
    browser.press("a.button")
    browser.wait_for_text("h1", "for Red Pandas")
    teams_link = browser.one("#launch").get_attribute("href")
    second = network.unjoined_client()
    second.start()
    browser.get(f"{second.page()}&join={quote(teams_link)}")
    browser.wait_for_text("#network", "Folding at Example")
    browser.type("Ada", Keys.TAB, Keys.TAB, passkey.strip())
    wait_for(lambda: "Red Pandas" in browser.one("[name=team]").get_attribute("value"), "the team")
    browser.type(Keys.ENTER)
    browser.wait_for_text("#donor", "Ada, Red Pandas")
    assert (second.folder / "passkey").read_text() == passkey


def test_a_teams_link_is_only_proposed_to_a_client_that_has_joined(alone, browser):
    client = alone.network.client()
    client.command("team", "create", "--name", "Reds")
    client.start()
    browser.get(f"{client.page()}&join={quote(alone.network.link())}/team/1")
    browser.wait_for_text("#saved", "Save to work for Reds (team 1)")
    assert client.status()["team"] == 7
    browser.type(Keys.ENTER)
    browser.wait_for_text("#donor", "Reds")
    browser.get(f"{client.page()}&join=foldpost:127.0.0.1:1/{'0' * 64}/1")
    browser.wait_for_text("dialog", "another network")


def test_starting_at_boot_is_a_service_of_the_users_own(idle, tmp_path):
    client = idle.network.client()
    loginctl = tmp_path / "loginctl"
    loginctl.write_text(f'#!/bin/sh\necho "$@" >{tmp_path}/asked\n')
    loginctl.chmod(0o755)
    client.environment["PATH"] = str(tmp_path)
    assert client.command("autostart", "boot") == "The client starts at boot.\n"
    units = Path(client.environment["XDG_CONFIG_HOME"], "systemd/user")
    assert (tmp_path / "asked").read_text() == "enable-linger\n"
    service = (units / "default.target.wants/foldpost-client.service").resolve(strict=True)
    subprocess.run([require_tool("systemd-analyze"), "verify", service], check=True)


def test_clients_hear_of_an_update_and_staff_see_which_are_out_there(
    alone, argon, tmp_path, browser
):
    network = alone.network
    client = network.client()
    client.start()
    client.wait_for_device("waiting", "no work")
    Host().ask(alone)
    own = run("foldpost", "--version").stdout.split()[1]
    assert alone.staff("host", "list")["versions"] == {own: 1, "0.2.0 or older": 1}
    assert "update" not in client.status()

    release(network, tmp_path / "dist", "10.0.0")
    browser.get(client.page())
    where = f"get version 10.0.0 at http://127.0.0.1:{alone.web_port}/join"
    browser.wait_for_text("#notices a", f"has an update: {where}")
    assert where in client.command("status")

    assert "would refuse every client" in error_of(
        "foldpost", "network", "set", network.root, "--oldest-client=11.0.0"
    )
    network.describe(oldest_client="9.0.0")
    alone.add_project(argon)
    assert "version 9.0.0 or later" in Host().ask_with(alone)
    client.command("resume")
    browser.wait_for_text("#notices", "is too old to be given units")
    assert Host().ask_with(alone, traits={"version": "10.0.0"})["project_name"] == "argon"
