"""A transfer that is cut goes on from where it stopped."""

import time

import pytest

from rig import wire
from rig.processes import wait_for
from rig.stand_ins import Line
from rig.systems import write_argon

# TLS handshakes, headers, offers and the record that each cut tears.
OVERHEAD_BYTES = 100_000


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """13,824 atoms: a state of over half a megabyte."""
    return write_argon(tmp_path_factory.mktemp("large"), side=24)


def test_an_upload_cut_at_any_byte_resumes_there(alone, argon, host):
    alone.add_project(argon)
    result = host.work(alone)
    boundary, end = len(result.files["state"]), len(result.stream)
    offset = host.offer(alone, result)["send"]["offset"]
    for cut in [1, 2, 1000, boundary - 1, boundary, boundary + 1, end - 1]:
        connection = wire.begin_upload(alone, host, result, offset)
        connection.send(result.stream[offset:cut])
        connection.close()
        wait_for(lambda cut=cut: alone.uploaded_bytes() == cut, f"{cut} bytes to be stored")
        if cut == 1000:
            alone.kill()
            alone.start()
        offset = host.offer(alone, result)["send"]["offset"]
        assert offset == cut
    assert host.upload(alone, result, 5, b"misplaced") == {"send": {"offset": end - 1}}
    assert "receipt" in host.upload(alone, result, offset)
    assert alone.verdict(result)["outcome"] == "used"
    assert list((alone.folder / "uploads").iterdir()) == []


def test_a_download_resumes_at_any_byte(alone, argon, host):
    alone.add_project(argon)
    host.take(alone)
    for digest, data in host.inputs.items():

        def fetch(start, digest=digest):
            return wire.call(
                alone.port,
                host.key,
                "GET",
                f"/v1/blobs/{digest}",
                None,
                {"Range": f"bytes={start}-"},
            )

        for start in (1, len(data) // 2, len(data) - 1):
            assert fetch(start) == (206, data[start:])
        assert fetch(len(data))[0] == 416


def test_only_lack_of_progress_ends_an_upload(network, argon, host):
    server = network.add("origin", "work")
    server.configure(stall_seconds=2)
    server.start()
    server.add_project(argon)
    result = host.work(server)
    host.offer(server, result)

    silent = wire.begin_upload(server, host, result, 0)
    silent.send(result.stream[:100])
    with pytest.raises(OSError):
        silent.getresponse()

    slow = wire.begin_upload(server, host, result, host.offer(server, result)["send"]["offset"])
    for at in range(100, 125):
        slow.send(result.stream[at : at + 1])
        time.sleep(0.2)  # The slow line under test: 5 s in all.
    slow.send(result.stream[125:])
    assert b"receipt" in slow.getresponse().read()
    slow.close()


def test_the_client_resumes_its_downloads_and_uploads(network, large):
    origin = network.add("origin", "work", behind_proxy=True)
    origin.start()
    origin.add_project(large, steps=10, frame_steps=5)
    with Line(origin) as line:
        client = network.client()
        line.cuts = [150_000, 100_000]
        client.start(units=1)
        wait_for(lambda: not line.cuts, "both cuts in the download")
        line.cuts = [400_000, 150_000]
        assert client.wait() == 0
    assert line.cuts == []
    assert (client.log.count("cannot download"), client.log.count("cannot return")) == (2, 2)

    inputs = sum(file["size"] for file in origin.records("ticket")[0]["inputs"])
    outputs = sum(file["size"] for file in origin.records("manifest")[0]["files"])
    assert inputs < line.carried["down"] < inputs + OVERHEAD_BYTES
    assert outputs < line.carried["up"] < outputs + OVERHEAD_BYTES
    assert client.status()["points"] == 1000


def test_a_runs_system_and_a_hosts_own_result_are_not_downloaded_again(network, large):
    origin = network.add("origin", "work", behind_proxy=True)
    origin.start()
    origin.add_project(large, gens=3, steps=10, frame_steps=10)
    with Line(origin) as line:
        network.client().run(units=3)
    first_inputs = sum(file["size"] for file in origin.records("ticket")[0]["inputs"])
    assert line.carried["down"] < first_inputs + OVERHEAD_BYTES
