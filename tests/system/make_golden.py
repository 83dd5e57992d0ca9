"""Adds what this build writes to tests/golden, for every later release to open.

Run it once for each release: ./dev run python tests/system/make_golden.py
"""

import json
import tarfile
import tempfile
import time
from pathlib import Path

from rig.host import Host
from rig.network import Network
from rig.processes import ROOT, run, wait_for
from rig.systems import ENDLESS, ONE_PERCENT, write_argon

# These name the machine that made them, and no later run reads them.
LEFT_OUT = ("local-servers.json", "page.html", "kernels", "activity.json")


def use_what_release_0_1_lacks(origin, client):
    origin.set_budget("lab", shares=3, floor="10%")
    client.command("team", "create", "--name=Golden")
    hidden = Host("hidden")
    hidden.complete(origin)
    origin.staff("donor", "hide", hidden.donor.public)
    origin.network.person("chemist", "lab").ask(origin, "project", "extend", "argon", "--gens=1")


def live_a_little(network, version):
    """Leaves results used, invalid, held and unsent, and a unit part of the way."""
    origin, collector = network.add("origin", "work"), network.add("collector", "collect")
    network.start(origin, collector)
    argon = write_argon(network.folder / "argon")
    origin.add_project(argon, clones=4, gens=2, budget="lab")
    client, host = network.client("Åda"), Host("bo")
    client.run(units=2)
    assert (
        host.complete(origin, host.work(origin).changed({"frames": b"rot"}))["outcome"] == "invalid"
    )
    assert "refusal" in host.send(origin, host.work(origin).changed(steps=999))
    if version != "0.1.0":
        use_what_release_0_1_lacks(origin, client)
    held, unsent = host.work(origin), client.host.work(origin)

    origin.add_project(argon, "long", cause="long", **ENDLESS)
    client.configure(cause="long")
    client.start()
    client.wait_for_steps(ONE_PERCENT)
    client.stop()
    (client.folder / "units" / unsent.id / "work").mkdir(parents=True)
    (client.folder / "units" / unsent.id / "ticket.json").write_text(json.dumps(unsent.ticket))
    client.keep_result(unsent)
    replies = {"status": origin.status(), "project": origin.project(), "client": client.status()}
    wait_for(
        lambda: len(collector.records("ticket")) == len(origin.records("ticket")), "the tickets"
    )
    origin.stop()
    host.deliver(collector, held)
    wait_for(lambda: any(row[0] == "bo" for row in collector.stats()), "the stats")
    records = collector.journal(with_notes=True)
    facts = {"made_at": int(time.time() * 1000), "stats": collector.stats(), "replies": replies}
    for server in (origin, collector):
        server.staff("backup", network.folder / f"{server.name}-backup")
    return facts, records


def main():
    version = run("foldpost", "--version").stdout.split()[1]
    out = ROOT / "tests/golden" / version
    with tempfile.TemporaryDirectory() as scratch:
        with Network(Path(scratch)) as network:
            facts, records = live_a_little(network, version)
        out.mkdir(parents=True)
        (out / "facts.json").write_text(json.dumps(facts, indent=1) + "\n")
        (out / "records.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))
        with tarfile.open(out / "folders.tar.xz", "w:xz") as archive:
            for pattern in ("net", "client0", "*-backup", "staff-*"):
                for folder in network.folder.glob(pattern):
                    archive.add(
                        folder,
                        folder.name,
                        filter=lambda entry: None if entry.name.endswith(LEFT_OUT) else entry,
                    )


if __name__ == "__main__":
    main()
