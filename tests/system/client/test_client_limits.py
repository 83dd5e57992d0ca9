"""What the client takes of the owner's line and disk."""

import os
import socket
import subprocess
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from rig.client import Client
from rig.processes import DAY, error_of, free_port, wait_for, with_mounts
from rig.stand_ins import Line, Proxy
from rig.systems import ENDLESS, write_argon

# Its result is about 300 kB, and may be up to 1.2 MB.
MANY_FRAMES = {"steps": 1000, "frame_steps": 1, "series_steps": 1000, "bonus_k": 0}


@pytest.fixture
def line(network):
    """To a running work server, `line.server`."""
    server = network.add("origin", "work", behind_proxy=True)
    with Line(server) as line:
        line.server = server
        server.start()
        yield line
        network.close()


def rate_of(count, first, last):
    """In bytes a second, while `count` goes from `first` to `last`."""

    def passing(mark):
        wait_for(lambda: count() >= mark, f"{mark} bytes")
        return count(), time.monotonic()

    (bytes_before, began), (bytes_after, ended) = passing(first), passing(last)
    return (bytes_after - bytes_before) / (ended - began)


def folder_bytes(folder):
    report = subprocess.run(["du", "-sB1", folder], capture_output=True, text=True).stdout
    return int(report.split()[0])


@pytest.mark.paced
def test_uploads_to_two_servers_together_keep_to_the_rate(network, argon):
    servers = [network.add(name, "work", behind_proxy=True) for name in ("one", "two")]
    with Line(servers[0]) as one, Line(servers[1]) as two:
        network.start(*servers)
        client = network.client()
        for server in servers:
            server.add_project(argon, steps=2500, frame_steps=1)
            client.hold_result(server)
        client.set(upload_rate="0.8 Mbit/s")
        client.start(units=0)
        wait_for(lambda: len(client.status()["transfers"]) == 2, "both uploads to show")
        rate = rate_of(lambda: one.carried["up"] + two.carried["up"], 300_000, 1_300_000)
        assert 90_000 < rate < 110_000
        client.set(upload_rate=None)
        assert client.wait() == 0
        network.close()


@pytest.mark.paced
def test_a_download_keeps_to_the_rate(alone, tmp_path):
    alone.add_project(write_argon(tmp_path / "large", side=26), steps=1, frame_steps=1)
    client = alone.network.client()
    client.set(download_rate="40 kB/s")
    client.start(units=1)

    def downloaded():
        return sum(each["bytes_done"] for each in client.activity().get("transfers", []))

    wait_for(downloaded, "the download to show")

    def on_disk():
        return sum(file.stat().st_size for file in client.folder.glob("cache/*.part"))

    assert 36_000 < rate_of(on_disk, 80_000, 380_000) < 44_000
    assert client.wait() == 0


def test_the_data_cap_counts_everything_and_no_unit_is_fetched_that_could_break_it(line, argon):
    # A busy machine repeats a few packets, which count. Those of loopback would be 64 kB each.
    line.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 8000)
    line.server.add_project(argon, clones=20, **MANY_FRAMES)
    client = line.server.network.client()
    client.set(data_cap="2.5 MB")
    client.start()
    client.wait_for_receipts(1)
    largest = line.server.records("ticket")[0]["limits"]["max_bytes"] * 1.1 + 48 * 1024
    wait_for(lambda: client.status()["data"]["used"] > 2_490_000 - largest, "the room to run out")
    client.wait_for_device("waiting", "and the data cap leaves")
    wait_for(lambda: not client.status()["waiting"], "the last result to be returned")
    client.stop()
    status, carried = client.status(), sum(line.carried.values())
    assert status["receipts"] == line.server.count_records("ticket") >= 3
    assert all(unit["points"] == 1000 for unit in status["units"])
    # The line sees TLS, but not the headers of TCP and IP.
    assert carried < status["data"]["used"] < min(carried * 1.1, 2_500_000)
    assert status["data"]["projected"] >= status["data"]["used"]

    client.clock.shift(32 * DAY)
    client.start()
    client.wait_for_receipts(status["receipts"] + 1)


def test_a_smaller_project_is_given_when_a_larger_does_not_fit(alone, argon):
    alone.add_project(argon, "large", clones=5, **MANY_FRAMES)
    alone.add_project(argon, "small", clones=3)
    client = alone.network.client()
    client.set(data_cap="1 MB")
    client.run(units=3)
    assert {ticket["unit"]["project_name"] for ticket in alone.records("ticket")} == {"small"}


@pytest.mark.parametrize(
    ("rule", "notice"),
    [
        ({"data_cap": "1 kB"}, "the data cap of 1 kB is used up"),
        ({"network_hours": "01:00-07:00"}, "outside the network hours, until Tue 01:00"),
    ],
)
def test_a_closed_line_cuts_an_upload_which_goes_on_when_it_opens(line, argon, rule, notice):
    line.server.add_project(argon, clones=2, **MANY_FRAMES)
    client = line.server.network.client()
    size = len(client.hold_result(line.server).stream)
    client.environment["TZ"] = "UTC"
    client.clock.stop_at(int(datetime(2029, 1, 1, 12, tzinfo=UTC).timestamp() * 1000))
    client.set(upload_rate="30 kB/s")
    client.start(units=1)
    wait_for(lambda: line.carried["up"] > size / 3, "a third of the upload")
    client.set(**rule)
    client.wait_for_log(notice)
    wait_for(lambda: not client.status()["transfers"], "the upload to stop")
    assert notice in client.status()["notices"][0]
    client.stop()

    carried = dict(line.carried)
    client.start(units=2)
    client.wait_for_device("waiting", notice)
    assert (line.carried, client.waits()) == (carried, {})
    client.set(upload_rate=None, **dict.fromkeys(rule))
    assert client.wait() == 0
    assert line.carried["up"] < 2.25 * size


def test_a_whole_cycle_works_through_a_proxy_with_no_local_dns(network, argon):
    server = network.add("origin", "work", url="https://origin.invalid:443")
    server.start()
    server.add_project(argon, gens=2)
    port = free_port()
    with Proxy(port, {"origin.invalid:443": server.port}, "ada:p@ss") as proxy:
        client = Client(network.folder / "client")
        network.clients.append(client)
        client.join(network.link(), "ada", 7, "--proxy", f"http://ada:p%40ss@127.0.0.1:{port}")
        client.run(units=1)
        assert client.status()["points"] == 1000
        assert len(proxy.tunnels) >= 4

        client.set(proxy=f"127.0.0.1:{port}")
        client.start(units=1)
        client.wait_for_device("waiting", "407")
        client.set(proxy=f"ada:p%40ss@127.0.0.1:{port}")
        assert client.wait() == 0
    assert "p%40ss" not in client.log


def test_a_proxy_may_ask_for_digest_and_a_login_may_have_a_domain(network, argon):
    server = network.add("origin", "work", url="https://origin.invalid:443")
    server.start()
    server.add_project(argon)
    port, login = free_port(), "corp\\ada:p@ss/1"
    with Proxy(port, {"origin.invalid:443": server.port}, login, "Digest"):
        client = network.client("ada", 7, "--proxy", f"{login}@127.0.0.1:{port}")
        client.run(units=1)
    assert client.status()["points"] == 1000


def test_the_folder_stays_under_its_cap_while_results_cannot_leave(alone, argon):
    alone.add_project(argon, clones=30, **MANY_FRAMES)
    client = alone.network.client()
    (client.folder / "cache").mkdir()
    (client.folder / "cache" / ("0" * 64)).write_bytes(os.urandom(1_500_000))
    client.set(disk_cap="2.5 MB", upload_rate="8 kB/s")
    client.start()

    def is_full():
        assert folder_bytes(client.folder) <= 2_500_000
        return "the disk or its cap leaves" in client.device().get("reason", "")

    wait_for(lambda: is_full() and client.status()["waiting"] >= 3, "the cap to be reached")
    waiting = client.status()["waiting"]
    assert waiting <= 5
    client.set(upload_rate=None)
    wait_for(lambda: is_full() + client.status()["receipts"] > waiting + 2, "it to go on")


@pytest.mark.parametrize("keep_free", ["2 MB", "none"])
def test_a_full_disk_pauses_the_unit_and_loses_nothing(alone, argon, keep_free):
    alone.add_project(argon, checkpoint_steps=2000, **ENDLESS)
    client = alone.network.client()
    client.set(keep_free=keep_free)
    folder = client.folder
    onto_small_disk = 'cd "$1" && mount -t tmpfs -o size=12m none "$1" && cp -a . "$1" && cd /'
    client.launcher = with_mounts(onto_small_disk, folder)
    client.start()
    client.wait_for_log("to see the page")
    # As the client sees it.
    client.folder = Path(f"/proc/{client.process.pid}/root{folder}")
    wait_for(lambda: client.checkpointed() >= 4000, "two checkpoints")
    before = client.checkpointed()

    filler = client.folder / "filler"
    with filler.open("wb", buffering=0) as output:

        def is_stopped():
            try:
                output.write(bytes(1_000_000))
            except OSError:
                return "No space left" in client.log or "the disk has under 2 MB" in client.log

        wait_for(is_stopped, "the client to notice")
        if keep_free == "none":
            tries = "trying again in"
            wait_for(lambda: is_stopped() and client.log.count(tries) > 3, "more than three tries")
    filler.unlink()
    wait_for(lambda: client.checkpointed() > before + 4000, "the unit to go on")
    assert "giving it up" not in client.log
    assert "from the last checkpoint" not in client.log
    assert alone.count_records("ticket") == 1


def test_a_bad_proxy_is_refused_before_anything_is_saved(idle):
    folder = idle.network.folder / "new"
    join = ["join", idle.network.link(), "--name", "ada", "--dir", folder]
    assert "http://host:3128" in error_of("foldpost-client", *join, "--proxy", "ftp://x")
    assert not folder.exists()
