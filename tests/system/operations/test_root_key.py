"""The network's root key is replaced, and everyone follows."""

import json
import shutil

import pytest

from rig import wire
from rig.processes import error_of, run, wait_for


def signer_in(folder):
    return wire.signer(json.loads((folder / "directory.json").read_text()))


@pytest.mark.parametrize("reason", ["planned", "leaked", "lost"])
def test_servers_clients_and_staff_follow_a_new_root_key(pair, argon, tmp_path, reason):
    origin, collector = pair
    network = origin.network
    origin.add_project(argon)
    client, sam, old_link = network.client(), network.person("sam"), network.link()
    origin.staff("backup", tmp_path / "backup")
    old_key = signer_in(network.root)
    recovery = shutil.move(network.root / "recovery.key", tmp_path / "in-the-safe.key")
    if reason == "lost":
        (network.root / "root.key").unlink()
        assert "replace-root" in error_of("foldpost", "network", "set", network.root, "--title=x")
    replace = ("foldpost", "network", "replace-root", network.root, "--reason", reason)
    if reason != "planned":
        assert "--recovery-key" in error_of(*replace)
        assert "is not this network's" in error_of(
            *replace, "--recovery-key", origin.folder / "server.key"
        )
    run(*replace, *(["--recovery-key", recovery] if reason != "planned" else []))
    network.publish()

    client.run(units=1)
    assert sam.ask(collector, "status")["name"] == "collector"
    folders = (network.root, origin.folder, collector.folder, client.folder, sam.folder)
    assert old_key != signer_in(network.root) and len(set(map(signer_in, folders))) == 1
    joining = ("foldpost-client", "join", old_link, "--name", "bo", "--dir", tmp_path / "bo")
    assert "this link is out of date" in error_of(*joining)
    network.client("cy")
    origin.restart()
    origin.staff("backup", tmp_path / "backup")
    network.describe(title="Renamed")


@pytest.mark.parametrize("more_versions", [0, 2_000_000])
def test_the_recovery_key_outranks_a_thief_who_has_replaced_the_root_key(
    alone, argon, tmp_path, more_versions
):
    network = alone.network
    alone.add_project(argon)
    client = network.client()
    thief = tmp_path / "thief"
    thief.mkdir()
    for name in ("root.key", "directory.json"):
        shutil.copy(network.root / name, thief)
    assert "has a recovery key already" in error_of("foldpost", "network", "recovery-key", thief)
    run("foldpost", "network", "replace-root", thief, "--reason", "planned")
    stolen = wire.fields(json.loads((thief / "directory.json").read_text()))
    stolen["version"] += more_versions
    signed = wire.Key.load(thief / "root.key").sign("directory", stolen)
    (thief / "directory.json").write_text(json.dumps(signed))
    run("foldpost", "network", "publish", thief)
    shutil.copy(thief / "directory.json", client.folder)
    assert signer_in(alone.folder) == signer_in(thief)

    run("foldpost", "network", "replace-root", network.root, "--reason", "leaked")
    network.publish()
    wait_for(lambda: signer_in(alone.folder) == signer_in(network.root), "the true directory")
    client.run(units=1)
    assert signer_in(client.folder) == signer_in(network.root)
    run("foldpost", "network", "set", thief, "--title", "four")
    run("foldpost", "network", "publish", thief, check=False)
    assert signer_in(alone.folder) == signer_in(network.root)
