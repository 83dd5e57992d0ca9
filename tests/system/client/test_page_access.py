"""The page's address: the owner can keep it, and nobody else gets in by it."""

import contextlib
import ctypes
import http.client
import json
import os
import socket
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from rig.processes import error_of, free_port, wait_for


def status_of(link, method, target, body=None, **headers):
    port = urlsplit(link).port
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        connection.request(method, target, json.dumps(body) if body else None, headers)
        return connection.getresponse().status


def test_the_address_in_the_bar_works_in_another_tab_and_after_a_restart(busy_client, browser):
    busy_client.set(duty=5)
    first = busy_client.page()
    browser.get((busy_client.folder / "page.html").as_uri())
    wait_for(lambda: browser.current_url == busy_client.page("bookmark"), "the lasting address")
    bookmark = browser.current_url
    busy_client.stop()
    busy_client.start()
    assert busy_client.page("bookmark") == bookmark
    browser.switch_to.new_window("tab")
    browser.get(bookmark)
    browser.wait_for_text(".state", "running")
    browser.get(first)
    browser.wait_for_text("#trouble", "This link does not open the page")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
def test_another_user_gets_in_by_the_link_of_this_start_but_not_by_the_bookmark(idle):
    client = idle.network.client()
    client.start()

    def ask_as_nobody(link):
        # A socket is its maker's, and Linux keeps this id for each thread.
        libc = ctypes.CDLL(None)
        libc.setfsuid(65534)
        with socket.socket() as line:
            libc.setfsuid(0)
            line.connect(("127.0.0.1", urlsplit(link).port))
            heading = f"Host: localhost\r\nAuthorization: Bearer {urlsplit(link).fragment}"
            line.sendall(f"POST /api/address HTTP/1.0\r\n{heading}\r\n\r\n".encode())
            return line.makefile().read()

    assert " 403 " in ask_as_nobody(client.page("bookmark"))
    reply = ask_as_nobody(client.page())
    assert " 200 " in reply and "lasting_secret" not in reply


def test_another_site_in_the_owners_browser_can_neither_read_nor_steer(busy_client, alone, browser):
    link = busy_client.page()
    browser.get(link)
    browser.wait_for_text(".state", "running")
    browser.get(f"http://127.0.0.1:{alone.web_port}/")
    outcomes = browser.execute_script(
        """const [page, secret] = arguments[0].split('#');
        const pause = {method: 'POST', body: '{"mode": "pause"}'};
        const tries = [
          fetch(page + 'api/view', {method: 'POST', body: '{}'}),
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
    link = client.page()
    secret = urlsplit(link).fragment
    key = {"Authorization": f"Bearer {secret}"}
    pause = ("POST", "/api/mode", {"mode": "pause"})
    for request in (("POST", "/api/view"), ("POST", "/api/passkey"), pause):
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
    assert urlsplit(client.page()).port == port
    client.set(page_port="off")
    wait_for(lambda: "is off" in (client.folder / "page.html").read_text(), "the page to close")
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))
