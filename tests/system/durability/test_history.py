"""Old records leave the databases for sealed segments, and every answer stays the same."""

import shutil

import pytest

from rig import wire
from rig.forgeries import FORGERIES
from rig.history import count_pruned, number, pass_months, pruning_held_up, totals_of
from rig.host import Host
from rig.processes import DAY, run, wait_for
from rig.schema import GIVE_NAMES_BACK, UNDO_SCHEMA_17


class Past:
    """A work server and its collector, with a ticket of every fate."""

    def __init__(self, pair, argon):
        self.origin, self.collector = origin, collector = pair
        self.network = origin.network
        origin.add_project(argon, clones=2, gens=4)
        self.ada, self.bo = Host("ada", 7), Host("bo", 8)
        self.used = []
        for host, server in ((self.ada, origin), (self.bo, collector)) * 2:
            self.used.append(host.work(origin))
            host.complete(server, self.used[-1])
        self.invalid = FORGERIES["a false energy"](self.bo.work(origin), None)
        self.failed = self.ada.failure(self.ada.take(origin))
        for result in (self.invalid, self.failed):
            result.host.complete(origin, result)
        self.late = self.bo.work(origin)
        self.results = [*self.used, self.invalid, self.failed, self.late]
        origin.wait_for_copies()

    def seal(self, *servers):
        pass_months(self.network)
        for server in servers or self.network.running():
            wait_for(lambda server=server: count_pruned(server) == 7, f"{server.name} to prune")

    def export(self):
        out = self.origin.export()
        files = {each.relative_to(out): each.read_bytes() for each in out.glob("RUN0/CLONE*/*")}
        shutil.rmtree(out)
        return files

    def answers(self, server):
        status = server.status()
        return {
            "totals": totals_of(server),
            "tickets": [server.staff("ticket", each.id) for each in self.results],
            "donors": server.staff("donor", "find", "--name", "bo"),
            "status": [status.get(key) for key in ("accepted", "lost", "second_copies")],
            "whereabouts": self.ada.call(
                server, "POST", "/v1/whereabouts", {"tickets": [self.used[0].id]}
            ),
        }


@pytest.fixture
def past(pair, argon):
    return Past(pair, argon)


def segments_on(server):
    hashes = server.sql("SELECT encode(segment, 'hex') FROM seals").stdout.split()
    return [each for each in hashes if server.stored(each) is not None]


def test_every_answer_is_the_same_once_the_records_have_left_the_database(past):
    servers = origin, collector = past.origin, past.collector
    wait_for(lambda: totals_of(origin) == totals_of(collector), "both to agree")
    before, exported = [past.answers(each) for each in servers], past.export()
    past.seal()

    for server, answers in zip(servers, before, strict=True):
        for table in ("journal", "ledger", "earnings", "results", "units", "second_copies"):
            assert number(server, f"SELECT count(ticket) FROM {table}") == 0
        assert len(segments_on(server)) == number(server, "SELECT count(*) FROM seals") > 0
        wait_for(lambda server=server, answers=answers: past.answers(server) == answers, "the same")
        assert b"Credited" in server.web(f"/unit/{past.used[0].id}")[1]
        assert past.used[0].id.encode() in server.web(f"/search?q={past.used[0].id}")[1]
        assert server.web(f"/unit/{'0' * 28}{past.used[0].id[28:]}")[0] == 404
    assert past.export() == exported
    assert number(origin, "SELECT sum(tickets) FROM expired_counts") == 1
    past.network.audit()

    for _ in range(4):
        assert past.ada.complete(origin)["outcome"] == "used"
    assert origin.project()["complete"]
    assert len(past.export()) >= len(exported)
    past.network.audit()


def test_an_old_result_that_is_sent_again_is_credited_once(past):
    past.seal()
    totals = totals_of(past.origin)
    for server in (past.origin, past.collector):
        for result in past.used:
            assert result.host.deliver(server, result)["points"] == 1000
        assert "refusal" not in past.bo.offer(past.collector, past.late)
    second = past.used[0].changed(seeds=[1])
    for result, code in ((past.late, "late"), (second, "second_manifest")):
        assert wire.fields(result.host.offer(past.origin, result)["refusal"])["code"] == code
    for server in (past.origin, past.collector):
        assert number(server, "SELECT count(ticket) FROM journal") == 0
        assert totals_of(server) == totals


def test_sealed_credit_can_still_be_hidden_cancelled_and_given_back(past):
    past.seal()
    origin, network, bo = past.origin, past.network, past.bo.donor.public
    totals = totals_of(origin)
    origin.staff("donor", "hide", bo)
    network.wait_for_stats([("Anonymous", 2000, 2, 8), ("ada", 2000, 2, 7)])
    origin.staff("donor", "cancel", bo)
    network.wait_for_stats([("ada", 2000, 2, 7)])
    network.audit()
    origin.staff("donor", "unhide", bo)
    origin.staff("donor", "restore", bo)
    assert totals_of(origin) == totals
    network.audit()


def test_a_new_server_starts_from_a_snapshot_and_one_that_was_away_from_the_segments(pair, argon):
    network = pair[0].network
    away = network.add("away", "work")
    network.publish()
    pair[0].set_budget("lab")
    away.start()
    wait_for(lambda: away.status()["records"] > 0, "a first record")
    away.stop()
    past = Past(pair, argon)
    past.seal()
    new = network.add("new", "collect")
    network.publish()
    for server in (new, away):
        server.clock = past.origin.clock
        server.start()
        wait_for(lambda server=server: count_pruned(server) == 7, f"{server.name} to prune")
        assert totals_of(server) == totals_of(past.origin)
        assert server.staff("ticket", past.used[1].id)["name"] == "bo"
        assert segments_on(server) == []
    assert ["from a snapshot" in each.log for each in (new, away)] == [True, False]
    network.wait_for_stats([("ada", 2000, 2, 7), ("bo", 2000, 2, 8)])
    network.audit()


def test_a_rebuilt_origin_gets_its_sealed_trajectories_back(past):
    origin = past.origin
    past.seal()
    assert past.ada.complete(origin)["outcome"] == "used"
    origin.wait_for_copies()
    heads, exported = (
        origin.staff("project", "trajectories", "argon")["trajectories"],
        past.export(),
    )
    totals = totals_of(origin)
    origin.lose_disk()
    origin.rebuild(past.collector)
    origin.start()
    origin.wait_for_status(recovering=0, missing_files=0)
    assert origin.staff("project", "trajectories", "argon")["trajectories"] == heads
    # Only a segment says whether a unit's energy was checked.
    changed = {file.name for file, data in past.export().items() if data != exported[file]}
    assert changed <= {"units.csv", ".progress.json"}
    assert (past.export().keys(), totals_of(origin)) == (exported.keys(), totals)
    assert past.ada.complete(origin)["outcome"] == "used"
    past.network.audit()


def test_an_origin_restored_from_before_a_seal_takes_it_back(pair, argon, tmp_path):
    origin = pair[0]
    origin.staff("backup", tmp_path / "backup")
    past = Past(pair, argon)
    origin.staff("backup", tmp_path / "later")
    past.seal()
    exported, totals = past.export(), totals_of(origin)
    origin.staff("backup", tmp_path / "backup")
    origin.lose_disk()
    origin.staff("restore", tmp_path / "later")
    origin.start()
    wait_for(lambda: count_pruned(origin) == 7, "the seal to come back")
    assert (past.export(), totals_of(origin)) == (exported, totals)
    assert number(origin, "SELECT sum(tickets) FROM seals") == 7
    wait_for(lambda: not origin.audit()["problems"], "its segments to be fetched")
    past.network.audit()


def test_a_server_that_is_killed_while_it_prunes_loses_nothing(past):
    totals = totals_of(past.origin)
    past.collector.configure(history_days=150)
    for server, days in ((past.origin, 120), (past.collector, 180)):
        pass_months(past.network, days - 40)
        with pruning_held_up(server) as is_pruning:
            past.origin.clock.shift(days * DAY)
            past.origin.staff("budget", "set", f"news-{days}")
            past.collector.staff("donor", "unhide" if days > 150 else "hide", past.bo.donor.public)
            wait_for(is_pruning, f"{server.name} to prune")
            server.kill()
        wait_for(
            lambda server=server: not (server.folder / "postgres/postmaster.pid").exists(),
            "the end",
        )
        server.start()
        wait_for(lambda server=server: count_pruned(server) == 7, f"{server.name} to prune")
    assert totals_of(past.origin) == totals_of(past.collector) == totals
    past.network.audit()


def test_sealed_files_are_healed_archived_and_removed(past):
    origin, collector = past.origin, past.collector
    past.seal()
    first = past.used[0]
    frames = wire.sha256(first.files["frames"])
    origin.blob(frames).write_bytes(b"rot")
    origin.blob(segments_on(origin)[0]).write_bytes(b"rot")
    assert origin.audit()["problem_count"] == 2
    pass_months(past.network, 160)
    wait_for(lambda: origin.audit()["problems"] == [], "the scrub to heal both")
    assert all(origin.holds(each) and collector.holds(each) for each in past.used)

    disk = origin.status()["disk_by_project"][0]["bytes"]
    freed = origin.staff("project", "archive", "argon", origin.export())["bytes"]
    assert origin.status()["disk_by_project"][0]["bytes"] == disk - freed < disk
    wait_for(lambda: origin.stored(frames) is collector.stored(frames) is None, "both to drop it")
    past.network.audit()
    origin.staff("project", "remove", "argon", "--yes")
    state = wire.sha256(first.files["state"])
    wait_for(lambda: origin.stored(state) is collector.stored(state) is None, "both to drop it")
    past.network.audit()


def test_sealed_results_keep_a_second_copy_until_a_backup_has_them(past, other_disk):
    origin, network = past.origin, past.network
    past.seal()
    heir = network.add("heir", "collect")
    heir.clock = origin.clock
    past.collector.stop()
    run("foldpost", "network", "retire", network.root, "collector")
    heir.start()
    network.publish()
    wait_for(lambda: all(map(heir.holds, past.used)) and segments_on(heir), "new second copies")
    heir.wait_for_status(second_copies=4)
    origin.staff("backup", other_disk / "backup")
    wait_for(lambda: not any(map(heir.holds, past.used)), "the copies to go")
    network.audit()


def test_nothing_is_sealed_by_one_wrong_clock_or_while_a_collector_is_away(past):
    origin = past.origin
    origin.clock.shift(365 * DAY)
    origin.restart()
    wait_for(lambda: "are not sealed yet" in str(origin.status()["warnings"]), "a warning")
    past.collector.stop()
    origin.wait_for_log("invalid or unneeded result")
    origin.restart()
    assert count_pruned(origin) == 0
    past.collector.clock = origin.clock
    past.collector.start()
    wait_for(lambda: count_pruned(origin) == 7, "the seal")


def test_the_audit_tells_a_lost_record_from_a_pruned_one(past):
    past.seal()
    past.origin.sql("UPDATE sealed_earnings SET points[1] = points[1] + 1")
    past.origin.sql("DELETE FROM journal WHERE position = 1")
    problems = str(past.origin.audit()["problems"])
    assert "have been pruned" in problems and "the sealed credits are not" in problems


def test_a_rebuilt_origin_runs_again_the_sealed_units_whose_files_are_gone(past):
    origin, network = past.origin, past.network
    past.seal()
    past.collector.blob(wire.sha256(past.used[-1].files["state"])).unlink()
    origin.lose_disk()
    origin.rebuild(past.collector)
    origin.start()
    pass_months(network, 123)
    origin.wait_for_log("so it will be run again")
    assert origin.project()["units_used"] == 3
    for _ in range(5):
        assert past.ada.complete(origin)["outcome"] == "used"
    assert origin.project()["complete"] and origin.audit()["problems"] == []


def test_a_seal_and_an_erasure_that_came_before_an_upgrade_take_effect_after_it(past):
    origin, collector = past.origin, past.collector
    collector.configure(history_days=1000)
    past.seal(origin)
    origin.staff("donor", "erase", past.bo.donor.public)
    wait_for(lambda: totals_of(collector) == totals_of(origin), "the erasure")
    collector.stop()
    with collector.postgres_alone():
        assert collector.sql(UNDO_SCHEMA_17 + "DELETE FROM donor_flags").returncode == 0
    collector.configure(history_days=90)
    collector.start()
    collector.sql(GIVE_NAMES_BACK)
    wait_for(lambda: count_pruned(collector) == 7, "the collector to prune")
    assert totals_of(collector) == totals_of(origin)
    past.network.audit()
