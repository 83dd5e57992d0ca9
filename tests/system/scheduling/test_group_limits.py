"""What a key that is limited to a group can store and pay."""

import pytest

from rig import wire
from rig.host import Host
from rig.processes import run, wait_for

SHORT = ("--bonus-k=0", "--steps=200", "--frame-steps=50", "--gens=50", "--budget=lab")


@pytest.fixture
def chemist(alone):
    alone.set_budget("lab")
    return alone.network.person("chemist", "lab")


def test_a_limited_key_pays_no_more_than_its_groups_ceiling(alone, chemist, argon):
    adding = ("project", "add", argon, "--name=argon", *SHORT)
    for greedy in ("--credit=100000", "--bonus-cap=1000"):
        assert "the ceiling is 10" in chemist.complaint(alone, *adding, greedy)
    fair = chemist.ask(alone, *adding)["settings"]["credit"]
    assert "the ceiling is 10" in chemist.complaint(
        alone, "project", "set", "argon", f"--credit={11 * fair}"
    )
    chemist.ask(alone, "project", "set", "argon", f"--credit={9 * fair}")
    subgroup = ("budget", "set", "lab.a", "--parent=lab")
    for limit in ("--credit-ceiling=99", "--disk-quota=1TB"):
        assert "only staff with no limit" in chemist.complaint(alone, *subgroup, limit)

    bonus = ("--name=bonus", "--steps=250000", "--budget=lab", "--credit=10000", "--bonus-k=100")
    assert "the ceiling is 10" in chemist.complaint(alone, "project", "add", argon, *bonus)
    chemist.ask(alone, "project", "add", argon, *bonus[:-1], "--bonus-k=0")

    alone.set_budget("lab", credit_ceiling=20)
    chemist.ask(alone, "project", "set", "argon", f"--credit={19 * fair}")
    alone.set_budget("lab", credit_ceiling="default")
    assert chemist.ask(alone, "project", "pause", "argon")["settings"]["credit"] == 19 * fair


def test_a_group_at_its_disk_quota_stores_no_more_until_it_has_made_room(
    alone, chemist, argon, host
):
    assert alone.status()["disk_by_group"][0]["quota"] > 0
    chemist.ask(alone, "project", "add", argon, "--name=argon", *SHORT)
    inputs = alone.status()["disk_by_project"][0]["bytes"]
    results = [host.complete(alone, result := host.work(alone)) and result for _ in range(3)]
    used = inputs + sum(len(each.stream) for each in results)
    assert alone.status()["disk_by_project"] == [
        {"project": "argon", "group": "lab", "bytes": used}
    ]

    alone.set_budget("lab", disk_quota=f"{used}B")
    wait_for(lambda: "disk quota" in alone.project().get("waiting", ""), "the project to wait")
    assert host.ask(alone) is None
    assert (
        "so its projects issue no units"
        in run("foldpost", "status", "--server", alone.folder).stdout
    )
    junk = b"junk" * 100
    status, said = wire.call(
        alone.port, chemist.key, "PUT", f"/v1/staff/blobs/{wire.sha256(junk)}", junk
    )
    assert (status, b"disk quota" in said) == (403, True)
    assert "disk quota" in chemist.complaint(alone, "project", "add", argon, "--name=more", *SHORT)
    alone.add_project(argon, "other")
    assert wire.fields(Host().take(alone))["unit"]["project_name"] == "other"
    assert [each["project"] for each in chemist.ask(alone, "status")["disk_by_project"]] == [
        "argon"
    ]

    alone.staff("project", "archive", "argon", alone.export())
    assert host.complete(alone)["outcome"] == "used"


def test_uploads_that_no_project_has_count_against_the_quota(alone, chemist):
    alone.set_budget("lab", disk_quota="2500B")
    files = [bytes([each]) * 1000 for each in (1, 1, 2, 3)]
    statuses = [
        wire.call(alone.port, chemist.key, "PUT", f"/v1/staff/blobs/{wire.sha256(each)}", each)[0]
        for each in files
    ]
    assert statuses == [200, 200, 200, 403]
