"""The site behind Caddy, with the staff guide's Caddyfile."""

import contextlib
import http.client
import re
import socket
import ssl
import subprocess

import feedparser
import pytest

from rig.processes import ROOT, free_port, wait_for
from rig.readers import earn, wait_for_stats_to_settle

NAME = "stats.example.org"


class Proxy:
    def __init__(self, folder):
        self.port = free_port()
        self.url = f"https://{NAME}:{self.port}"
        self.authority = folder / "caddy/pki/authorities/local/root.crt"

    def get(self, target, address="127.0.0.1", headers=None):
        """As a reader at `address`, who checks the certificate."""
        context = ssl.create_default_context(cafile=self.authority)
        with contextlib.closing(http.client.HTTPConnection(NAME, self.port)) as connection:
            plain = socket.create_connection(("127.0.0.1", self.port), source_address=(address, 0))
            connection.sock = context.wrap_socket(plain, server_hostname=NAME)
            connection.request("GET", target, headers=headers or {})
            reply = connection.getresponse()
            return reply.status, reply.read().decode()

    def is_up(self):
        with contextlib.suppress(OSError):
            return self.get("/healthz")[0] == 200


@pytest.fixture
def proxy(alone, tmp_path):
    proxy = Proxy(tmp_path)
    site = re.search(rf"{NAME} {{.*?}}", (ROOT / "docs/staff/guide.md").read_text(), re.DOTALL)[0]
    # Loopback only, and a certificate from Caddy's own authority.
    options = [
        *("admin off", "local_certs", "skip_install_trust", "auto_https disable_redirects"),
        *("default_bind 127.0.0.1", f"https_port {proxy.port}", "servers {\nprotocols h1 h2\n}"),
    ]
    caddyfile = "\n".join(["{", *options, "}", site.replace("8080", str(alone.web_port))])
    (tmp_path / "Caddyfile").write_text(caddyfile)
    homes = dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"), tmp_path)
    with (
        (tmp_path / "caddy.log").open("w") as log,
        subprocess.Popen(
            [ROOT / "build/env/bin/caddy", "run"], cwd=tmp_path, env=homes, stderr=log
        ) as caddy,
    ):
        try:
            wait_for(proxy.is_up, "Caddy to serve")
            yield proxy
        finally:
            caddy.kill()


def test_links_badges_and_feeds_have_the_address_that_readers_see(alone, argon, proxy):
    alone.add_project(argon)
    earn(alone, "ada", 7)
    wait_for_stats_to_settle(alone)

    site = proxy.url
    forged = {"X-Forwarded-Host": "other.example", "X-Forwarded-Proto": "http"}
    pages = ["/donor/ada", "/team/7/", "/team/7/feed", "/api/user/ada/stats", "/"]
    pages.append("/challenge?teams=7&from=2026-01-01&to=2026-01-02")
    text = "".join(proxy.get(page, headers=forged)[1] for page in pages)
    assert set(re.findall(r"https?://[\w.:]+", text)) == {site, "http://www.w3.org"}
    (badge,) = re.findall(r"\[img\](.*?)\[", proxy.get("/team/7")[1])
    assert "1,000 points" in proxy.get(badge.removeprefix(site))[1]
    feed = feedparser.parse(proxy.get("/team/7/feed")[1])
    assert [link.href for link in feed.feed.links] == [f"{site}/team/7", f"{site}/team/7/feed"]


def test_one_reader_who_is_limited_shuts_no_other_out(alone, proxy):
    alone.restart(pages_per_second_per_address=1)
    statuses = [
        proxy.get("/status", "127.0.0.2", {"X-Forwarded-For": f"192.0.2.{number}"})[0]
        for number in range(60)
    ]
    assert statuses[:10] == [200] * 10 and 429 in statuses
    assert [proxy.get("/status", "127.0.0.3")[0] for _ in range(10)] == [200] * 10
    assert {alone.web("/healthz")[0] for _ in range(30)} == {200}
