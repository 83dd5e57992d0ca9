"""Groups get their shares, and the books survive what a server does."""

import shutil

import pytest

from rig import wire
from rig.host import Host
from rig.processes import DAY, HOUR, run, wait_for
from rig.schema import UNDO_SCHEMA_12
from rig.systems import write_argon

# Of the reference GPU, for 64 atoms.
# Its 64 atoms have no PME and few neighbours, and cost as much as 23 ordinary ones.
ARGON_STEP_S = 50e-6 + 23 * 8e-9

UNDO_SCHEMA_5 = f"""{UNDO_SCHEMA_12};
    DROP TABLE budget_groups, budget_hours, budget_progress, charges, project_costs, project_queues,
      devices, drains;
    DROP FUNCTION count_queues, count_changed_queues CASCADE; ALTER TABLE runs DROP system;
    DROP TABLE lead;
    ALTER TABLE failing_devices DROP project, DROP donor, ADD PRIMARY KEY (host, device);
    ALTER INDEX invalid_by_donor RENAME TO excused_by_donor;
    ALTER TABLE open_tickets DROP device; DELETE FROM schema_versions WHERE version IN (5, 9, 11)"""


def three_to_one(server, big, small):
    """The group with the larger share has the shorter units.

    A group is owed nothing while all its trajectories await verdicts, so each has one for every
    unit that a test takes.
    """
    server.set_budget("big", shares=3)
    server.add_project(big, "short", budget="big", clones=400, gens=9, steps=100)
    server.add_project(small, "long", budget="small", clones=400, gens=9, steps=150)


def delivered(server):
    return {each["name"]: each["delivered_s"] for each in server.budgets()["groups"]}


def relay(host, origin, server, units):
    for _ in range(units):
        result = host.work(origin)
        host.deliver(server, result)
    origin.verdict(result)


def test_real_clients_give_two_groups_three_to_one_with_units_of_different_sizes(alone, argon):
    larger = write_argon(alone.network.folder / "larger", side=5)
    three_to_one(alone, argon, larger)
    clients = [alone.network.client(name) for name in ("ada", "bo")]
    for client in clients:
        client.start(units=120)
    assert [client.wait(600) for client in clients] == [0, 0]
    alone.wait_for_status(awaiting_verdict=0)

    got = delivered(alone)
    print(got, got["big"] / got["small"])
    assert got["big"] / got["small"] == pytest.approx(3, rel=0.05)
    for group, name in (("big", "short"), ("small", "long")):
        project = alone.project(name)
        assert project["step_cost_evidence"] > 0
        assert got[group] == pytest.approx(project["steps_done"] * project["step_cost_s"], rel=0.05)
    report = alone.budgets()
    assert report["useful"] == 1
    assert report["delivery"] > 0.95
    alone.network.audit()


def test_shares_survive_a_restart_and_a_restore_and_count_what_a_collector_took(pair, argon, host):
    origin, collector = pair
    three_to_one(origin, argon, argon)
    origin.set_budget("top", floor="10%", cap=500)
    origin.set_budget("big", parent="top")
    origin.set_budget("top", shares=3)

    def tree():
        keys = ("name", "parent", "shares", "floor", "cap")
        return [[each.get(key) for key in keys] for each in origin.budgets()["groups"]]

    def check_books():
        origin.wait_for_status(recovering=0, awaiting_verdict=0)
        steps = {"big": origin.project("short"), "small": origin.project("long")}
        for group, project in steps.items():
            expected = project["steps_done"] * ARGON_STEP_S
            assert delivered(origin)[group] == pytest.approx(expected, rel=1e-3)

    planted = tree()
    relay(host, origin, origin, 10)
    out = host.work(origin)
    owed = origin.group("big")["owed_s"]
    origin.stop()
    host.deliver(collector, out)
    origin.start()
    origin.verdict(out)
    check_books()
    assert origin.group("big")["owed_s"] >= owed > 0

    backup = origin.network.folder / "backup"
    origin.staff("backup", backup)
    relay(host, origin, collector, 12)
    before = delivered(origin)
    origin.kill()
    wait_for(lambda: not (origin.folder / "postgres/postmaster.pid").exists(), "PostgreSQL to stop")
    shutil.rmtree(origin.folder)
    origin.staff("restore", backup)
    origin.start()
    wait_for(lambda: origin.count_records("verdict") == 23, "the records to come back")
    wait_for(
        lambda: delivered(origin) == pytest.approx(before, rel=1e-3), "the books to be as they were"
    )
    assert tree() == planted

    relay(host, origin, collector, 34)
    after = delivered(origin)
    check_books()
    assert (after["big"] - before["big"]) / (after["small"] - before["small"]) == pytest.approx(
        3, rel=0.05
    )
    origin.network.audit()


def test_a_change_of_shares_holds_from_the_next_request(alone, argon):
    three_to_one(alone, argon, argon)
    alone.set_budget("big", cap=0)
    assert {Host().ask_with(alone)["project_name"] for _ in range(4)} == {"long"}
    assert alone.project("short")["waiting"] == "the group big is paused, with a cap of 0"
    alone.set_budget("big", cap="none")
    assert {Host().ask_with(alone)["project_name"] for _ in range(4)} == {"short"}


def test_only_accepted_work_is_charged_and_it_leaves_the_window(alone, argon, host):
    alone.add_project(argon, budget="lab", clones=3, timeout="30d", deadline="60d")
    good, bad, vanished = host.work(alone), host.work(alone), host.take(alone)
    bad = bad.changed({"frames": b"not frames"})
    for result in (good, bad):
        host.deliver(alone, result)
    assert [alone.verdict(each)["outcome"] for each in (good, bad)] == ["used", "invalid"]
    host.beat(alone, vanished, 100)
    assert alone.group("lab")["in_progress_s"] == pytest.approx(100 * ARGON_STEP_S)

    alone.clock.shift(HOUR)
    wait_for(lambda: alone.group("lab")["running"] == 0, "the host to be missed")
    lab = alone.group("lab")
    assert lab["delivered_s"] == pytest.approx(200 * ARGON_STEP_S)
    assert (lab["in_progress_s"], lab["debt_s"]) == pytest.approx((0, 0), abs=1e-9)
    assert lab["useful"] == pytest.approx(0.5)
    alone.clock.shift(8 * DAY)
    assert alone.group("lab")["delivered_s"] == 0


def test_a_tree_is_edited_with_care(pair, argon):
    origin, collector = pair
    origin.set_budget("physics")
    origin.set_budget("hep", parent="physics")
    added = run(
        "foldpost", "project", "add", argon, "--name=p", "--budget=hepp", "--server", origin.folder
    )
    assert "Made the group hepp" in added.stderr
    for words, complaint in {
        "budget set physics --parent hep": "itself",
        "budget set lep --parent nobody": "nobody",
        "budget set hep --shares 0": "shares",
        "budget set hep --cap 101%": "100",
        "budget set hep --floor lots": "--floor",
        "budget set a/b": "name",
        "budget remove physics": "has the subgroup hep",
        "budget remove hepp": "unfinished project p",
        "budget remove lep": "there is no group lep",
        "project set p": "say what to change",
        "project set p --min-runtime 9h": "8 h",
        "project set p --platforms cuda,metal": "'metal' is none of",
        "project set p --budget hep --unbudgeted": "not both",
    }.items():
        assert complaint in origin.complaint(*words.split())
    assert "8 h" in origin.complaint("project", "add", argon, "--name=q", "--min-runtime=481m")
    assert "collector" in collector.complaint("budget", "show")
    assert wire.call(origin.port, Host().key, "PATCH", "/v1/staff/budgets/hep", b"{}")[0] == 403

    origin.staff("project", "set", "p", "--budget=hep")
    origin.staff("budget", "remove", "hepp")
    shown = run("foldpost", "budget", "show", "--server", origin.folder).stdout
    assert "\nphysics " in shown and "\n  hep " in shown and "hepp" not in shown
    assert "p (hep), 1 ready: no host is asking for work" in shown


def test_a_database_of_schema_4_opens_with_a_group_for_each_budget(alone, argon, host):
    alone.add_project(argon, budget="lab", clones=2, gens=2)
    alone.add_project(argon, "plain")
    out = host.work(alone)
    alone.stop()
    with alone.postgres_alone():
        assert alone.sql(UNDO_SCHEMA_5).returncode == 0
    alone.start()
    assert [each["name"] for each in alone.budgets()["groups"]] == ["default", "lab"]
    host.deliver(alone, out)
    alone.verdict(out)
    relay(host, alone, alone, 4)
    assert alone.project()["complete"] and alone.project("plain")["complete"]
    alone.network.audit()


def test_the_page_shows_the_three_figures_and_each_group(alone, argon, host, browser):
    page = f"http://127.0.0.1:{alone.web_port}/budgets"
    browser.get(page)
    assert "There is no group yet" in browser.text_of("#groups")
    three_to_one(alone, argon, argon)
    alone.add_project(argon, "picky", budget="small", platforms="hip")
    relay(host, alone, alone, 8)
    host.beat(alone, host.take(alone), 50)

    def has_figures():
        browser.get(page)
        return "%" in browser.text_of("#occupancy .value") and "a device on hip" in browser.text_of(
            "#projects"
        )

    wait_for(has_figures, "the page to follow")
    assert browser.text_of("#useful .value") == "100.0%"
    assert "%" in browser.text_of("#delivery .value")
    assert "75.0%" in browser.text_of("#groups tbody tr")
    assert sorted(browser.text_of("#hours .legend").split()) == ["big", "small"]
    assert browser.one("#hours .band").size["height"] > 0
    assert browser.get_log("browser") == []


def test_results_from_before_a_start_leave_no_group_in_debt(pair, argon, host):
    origin, collector = pair
    origin.add_project(argon, "worked", budget="worked", clones=2)
    out = host.work(origin)
    origin.set_budget("floored", floor=20)
    origin.add_project(argon, "waiting", budget="floored")
    origin.stop()
    host.deliver(collector, out)
    origin.start()
    origin.verdict(out)
    assert [each["debt_s"] for each in origin.budgets()["groups"]] == pytest.approx([0, 0])
    assert origin.group("worked")["delivered_s"] > 0


def fail_commits_after(server, change, table):
    trap = server.sql(
        "CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql"
        " AS 'BEGIN RAISE division_by_zero; END';"
        f"CREATE CONSTRAINT TRIGGER fail AFTER {change} ON {table} INITIALLY DEFERRED"
        " FOR EACH ROW EXECUTE FUNCTION fail()"
    )
    assert trap.returncode == 0


def test_a_ticket_that_cannot_be_committed_counts_for_nothing(alone, argon, host):
    alone.restart(max_newcomer_tickets=1)
    alone.add_project(argon, budget="lab", clones=1)
    fail_commits_after(alone, "INSERT", "open_tickets")
    for _ in range(3):
        assert wire.call(alone.port, host.key, "POST", "/v1/tickets", host.work_request())[0] == 503
    assert [alone.group("lab")[key] for key in ("units", "running", "ready")] == [0, 0, 1]
    alone.sql("DROP FUNCTION fail CASCADE")
    assert host.ask(alone)
    assert [alone.group("lab")[key] for key in ("units", "ready")] == [1, 0]


def test_a_change_that_cannot_be_committed_is_undone(alone, argon, host):
    alone.add_project(argon, budget="lab")
    fail_commits_after(alone, "UPDATE", "budget_groups")
    assert alone.complaint("budget", "set", "lab", "--cap=0")
    wait_for(lambda: alone.group("lab")["cap"] == {}, "the cap to go")
    assert host.take(alone)
