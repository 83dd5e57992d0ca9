"""Replays by other donors, and what follows from them."""

import csv
import json

import pytest
from openmm import app

from rig import wire
from rig.donors import (
    AUDITED,
    HOUR_MS,
    Calendar,
    Donor,
    is_replay,
    verdict_of,
    wait_for_verdict,
    with_flipped_bit,
)
from rig.processes import run, wait_for
from rig.systems import frame_steps_of
from rig.zoo import water_box


def half(_place):
    return 0.5


def forget_audits(server):
    """As if every donor so far had had its first unit replayed."""
    forgetting = """DELETE FROM audits; DELETE FROM reviewable_results; DELETE FROM donor_trust;
        INSERT INTO donor_trust SELECT donor, 0, true FROM kind_donors"""
    assert server.sql(forgetting).returncode == 0


def known_donors(server, argon, count):
    donors = [Donor(f"donor{number}") for number in range(count)]
    server.add_project(argon, "first", clones=count, **AUDITED)
    for donor in donors:
        donor.complete(server)
    forget_audits(server)
    return donors


def draw_later_stretch(server, donor):
    """The first stretch, which needs no state from its host, is drawn one time in ten."""
    while True:
        result = donor.run_unit(donor.take(server))
        if "wanted_state" in donor.complete(server, result):
            return result
        forget_audits(server)
        server.staff("project", "extend", "argon", "--gens", 1)


def verified_in(export):
    with (export / "RUN0/CLONE0/units.csv").open() as file:
        return [row["verified"] for row in csv.DictReader(file)]


def test_a_new_donors_first_unit_is_replayed_whole_and_the_export_says_so(alone, argon):
    (checker,), newcomer, calendar = known_donors(alone, argon, 1), Donor(), Calendar(alone)
    alone.add_project(argon, **AUDITED)
    result = newcomer.run_unit(newcomer.take(alone))
    assert newcomer.complete(alone, result)["outcome"] == "used"
    assert alone.project()["complete"] and verified_in(alone.export()) == ["checks"]
    assert checker.ask(alone) is None

    calendar.wait(8)
    replay = calendar.replay(checker)
    ticket = json.dumps(wire.fields(replay.ticket))
    assert not any(wire.sha256(data) in ticket for data in result.files.values())
    wait_for_verdict(alone, result, outcome="used", verified="whole")
    assert alone.ledger()[replay.id] == 1000
    assert verified_in(alone.export()) == ["whole"]
    status = run("foldpost", "project", "status", "argon", "--server", alone.folder).stdout
    assert "verified: 100% replayed whole" in status
    assert b"replayed all of it" in alone.web(f"/unit/{result.id}")[1]
    alone.network.audit()


@pytest.mark.parametrize("sends_state", [True, False])
def test_a_stretch_is_replayed_whether_or_not_its_host_stays(alone, argon, sends_state):
    (host, checker), calendar = known_donors(alone, argon, 2), Calendar(alone)
    alone.add_project(argon, **AUDITED)
    host.sends_states = False
    result = draw_later_stretch(alone, host)
    state = host.states[verdict_of(alone, result)["wanted_state"]]
    assert checker.send_state(alone, result, state) == 404
    assert host.send_state(alone, result, result.files["state"]) == 400
    if sends_state:
        assert host.send_state(alone, result, state) == 200

    replay = calendar.replay(checker)
    unit, audited = wire.fields(replay.ticket)["unit"], wire.fields(result.ticket)["unit"]
    assert unit["first_step"] + unit["steps"] == wire.State(state).step + 100
    assert unit["first_step"] == (wire.State(state).step if sends_state else audited["first_step"])
    assert alone.ledger()[replay.id] == unit["steps"]
    wait_for(lambda: verdict_of(alone, result).get("verified") in ("stretch", "whole"), "its proof")
    wait_for(lambda: not alone.blob(wire.sha256(state)).exists(), "the state to be removed")


def test_two_replays_withdraw_a_forgery_and_all_that_went_on_from_it(pair, argon):
    origin, collector = pair
    (before, after, one, two), calendar = known_donors(origin, argon, 4), Calendar(origin)
    forger = Donor("mallory")
    origin.add_project(argon, gens=3, **AUDITED)
    before.kind = after.kind = None
    before.complete(origin)
    forged = forger.run_in_pieces(forger.take(origin), half)
    assert forger.complete(origin, forged)["outcome"] == "used"
    continued = after.run_unit(after.take(origin))
    after.complete(origin, continued)
    export = origin.export("argon", "--states=0")
    # The audit keeps what it needs.
    origin.staff("project", "archive", "argon", export, "--drop-states")

    calendar.replay(one)
    ticket = calendar.take_replay(two)
    assert verdict_of(origin, forged)["outcome"] == "used"
    two.complete(origin, two.run_unit(ticket))
    assert "withdrawn" in wait_for_verdict(origin, forged, outcome="invalid")["reason"]
    assert verdict_of(origin, continued)["outcome"] == "not_needed"
    for server in pair:
        wait_for(lambda server=server: server.ledger()[forged.id] == 0, "the credit to go")
        assert server.ledger()[continued.id] == 1000
    assert origin.project()["steps_done"] == 1000
    assert "export" in origin.complaint("project", "remove", "argon", "--yes")

    done = run("foldpost", "project", "export", "argon", export, "--server", origin.folder)
    assert "RETRACTED: 20 frames of 1 trajectory" in done.stdout and "from gen 1 on" in done.stderr
    assert frame_steps_of(export / "RUN0/CLONE0") == list(range(100, 1001, 100))
    assert len(list(export.glob("RUN0/retracted-CLONE0-*"))) == 1
    assert (export / "RUN0/CLONE0/state-gen0.xml").exists()

    reply = forger.call(origin, "POST", "/v1/tickets", forger.work_request())
    terms = wire.fields(reply["ticket"])
    assert (
        terms["inputs"] == wire.fields(forged.ticket)["inputs"] and terms["credit"]["on_probation"]
    )
    assert "overclocked" in reply["advice"]
    forger.complete(origin, forger.release(reply["ticket"]))
    for _ in range(2):
        assert after.complete(origin)["outcome"] == "used"
    assert frame_steps_of(origin.export() / "RUN0/CLONE0") == list(range(100, 3001, 100))
    origin.network.audit()


def test_a_restored_server_withdraws_again(pair, argon, tmp_path):
    origin, _ = pair
    (one, two), forger, calendar = known_donors(origin, argon, 2), Donor(), Calendar(origin)
    origin.add_project(argon, **AUDITED)
    forged = forger.run_in_pieces(forger.take(origin), half)
    forger.complete(origin, forged)
    origin.staff("backup", tmp_path / "backup")
    calendar.replay(one)
    calendar.replay(two)
    wait_for(lambda: pair[1].ledger().get(forged.id) == 0, "the collector to hear of it")
    origin.lose_disk()
    origin.staff("restore", tmp_path / "backup")
    origin.start()
    wait_for(lambda: origin.project()["steps_done"] == 0, "the trajectory to go back")
    assert origin.ledger()[forged.id] == 0


def test_a_lying_auditor_is_outvoted_and_the_host_keeps_its_result(alone, argon):
    (liar, checker), host, calendar = known_donors(alone, argon, 2), Donor(), Calendar(alone)
    alone.add_project(argon, **AUDITED)
    result = host.run_unit(host.take(alone))
    host.complete(alone, result)
    lie = with_flipped_bit(liar.run_unit(calendar.take_replay(liar)))
    liar.complete(alone, lie)
    calendar.wait(8)
    assert [liar.ask(alone), host.ask(alone)] == [None, None]
    calendar.replay(checker)
    wait_for_verdict(alone, result, outcome="used", verified="whole")
    assert verdict_of(alone, lie)["outcome"] == "invalid"
    assert alone.project()["units_failed"] == 0


def test_a_replay_is_compared_though_it_has_a_second_manifest_and_is_past_its_retention(
    pair, argon
):
    origin, collector = pair
    (liar, checker), host, calendar = known_donors(origin, argon, 2), Donor(), Calendar(origin)
    origin.add_project(argon, **AUDITED)
    host.complete(origin)
    honest = liar.run_unit(calendar.take_replay(liar))
    lie = with_flipped_bit(honest)
    collector.clock.shift(calendar.hours * HOUR_MS)
    origin.stop()
    liar.deliver(collector, honest)
    collector.stop()
    origin.start()
    liar.complete(origin, lie)
    collector.start()
    wait_for(lambda: origin.count_records("verdict") == 5, "a verdict on the second manifest")
    calendar.wait(8 * 24)
    origin.restart()
    origin.wait_for_log("invalid or unneeded result")
    calendar.replay(checker)
    wait_for(lambda: origin.ledger()[lie.id] == 0, "the lie to lose its credit")


def test_a_caught_donors_earlier_results_are_audited_too(alone, argon):
    (one, two, forger), calendar = known_donors(alone, argon, 3), Calendar(alone)
    alone.add_project(argon, clones=3, **AUDITED)
    forged = [forger.run_in_pieces(forger.take(alone), half) for _ in range(3)]
    for result in forged:
        forger.complete(alone, result)
    alone.sql(f"DELETE FROM audits WHERE ticket <> '\\x{forged[1].id}'")

    def are_all_withdrawn():
        calendar.wait(1)
        for donor in (one, two):
            if ticket := donor.ask(alone):
                donor.complete(alone, donor.run_unit(donor.fetch(alone, ticket)))
        return all(verdict_of(alone, each)["outcome"] == "invalid" for each in forged)

    wait_for(are_all_withdrawn, "three results to be withdrawn")
    assert [alone.ledger()[each.id] for each in forged] == [0, 0, 0]


def test_a_kind_whose_replays_all_differ_accuses_nobody_and_is_audited_no_more(alone, argon):
    donors, calendar = known_donors(alone, argon, 5), Calendar(alone)
    host, *others = donors
    alone.add_project(argon, clones=2, replay="whole", **AUDITED)
    results = [host.run_unit(host.take(alone)) for _ in range(2)]
    for result in results:
        host.complete(alone, result)
    for donor in others:
        for _ in results:
            donor.complete(alone, with_flipped_bit(donor.run_unit(calendar.take_replay(donor))))
    wait_for(lambda: alone.sql("SELECT count(*) FROM audits").stdout == "0\n", "the audits to end")
    assert "invalid" not in {each["outcome"] for each in alone.records("verdict")}
    alone.staff("project", "extend", "argon", "--gens", 1)
    host.complete(alone)
    assert alone.sql("SELECT count(*) FROM audits").stdout == "0\n"


def test_asking_often_wins_no_more_replays(alone, argon):
    (host, eager), calendar = known_donors(alone, argon, 2), Calendar(alone)
    assert eager.ask(alone) is None
    alone.add_project(argon, clones=2, replay="whole", **AUDITED)
    host.complete(alone)
    calendar.wait(2)
    own = eager.take(alone)
    assert not is_replay(own) and eager.ask(alone) is None
    eager.complete(alone, eager.run_unit(own))
    assert is_replay(eager.ask(alone))


def test_a_list_of_stretches_that_does_not_fit_makes_a_result_invalid(alone, argon):
    alone.add_project(argon, **AUDITED)
    spoilers = [
        lambda stretches: stretches.pop(0),
        lambda stretches: stretches[3].update(first_step=10**6),
        lambda stretches: stretches[3]["offsets"].update(frames=10**9),
        lambda stretches: stretches[3]["offsets"].clear(),
        lambda stretches: stretches[3].pop("start"),
        lambda stretches: stretches[3].update(seed=0),
    ]
    for spoil in spoilers:
        donor = Donor()
        result = donor.run_unit(donor.take(alone))
        chain = json.loads(result.files["stretches"])
        spoil(chain["stretches"])
        verdict = donor.complete(alone, result.changed({"stretches": json.dumps(chain).encode()}))
        assert verdict["outcome"] == "invalid" and "list of stretches" in verdict["reason"]


def test_water_that_has_moved_too_little_is_run_again_before_it_is_withdrawn(alone, tmp_path):
    # With half as much water, chance would sometimes bring a rerun close to the forger.
    project = water_box(tmp_path / "water", 3600, app.CutoffPeriodic, 0.7)
    one, two, forger = (Donor(name, repeats=False) for name in ("one", "two", "mallory"))
    calendar = Calendar(alone)
    alone.add_project(project, clones=4, steps=800, frame_steps=400)
    assert [each.complete(alone).get("verified") for each in (one, two, Donor())] == [
        None,
        None,
        "diffusion",
    ]
    forged = forger.run_in_pieces(forger.take(alone), half)
    verdict = forger.complete(alone, forged)
    assert (verdict["outcome"], verdict["verified"]) == ("used", "suspect")
    assert alone.project()["units_verified"] == {"diffusion": 1, "suspect": 1}
    calendar.replay(one)
    calendar.replay(two)
    assert "water" in wait_for_verdict(alone, forged, outcome="invalid")["reason"]
    assert alone.project()["units_verified"] == {"diffusion": 1}


def test_real_clients_send_and_replay_a_stretch_of_a_result_that_went_to_a_collector(pair, argon):
    origin, collector = pair
    host, checker = origin.network.client("ada"), origin.network.client("bob")
    origin.add_project(argon, "first", clones=2, **AUDITED)
    for client in (host, checker):
        client.run(1)
    origin.wait_for_status(awaiting_verdict=0)
    forget_audits(origin)
    # Of six lots, one at least is all but sure to fall on a stretch after the first.
    origin.add_project(argon, clones=6, **AUDITED)
    same_host = Donor()
    same_host.key, same_host.donor = host.host.key, host.host.donor
    host.host = same_host
    for _ in range(6):
        host.hold_unit(origin)
    origin.stop()
    host.start()
    host.wait_for_receipts(7)
    assert len(list(host.folder.glob("stretches/*/stretch-*"))) == 6 * 9
    origin.start()
    host.wait_for_log("sent the start of a stretch")
    wait_for(lambda: not list(host.folder.glob("stretches/*")), "the states to go")
    host.stop()

    Calendar(origin).wait(8)
    checker.start()
    wait_for(lambda: origin.project()["units_verified"] == {"stretch": 6}, "six replays")
    replays = [each for each in checker.status()["units"] if "replay" in each["unit"]]
    assert [(each["unit"]["steps"], each["points"]) for each in replays] == 6 * [(100, 100)]


def test_an_owner_is_told_on_the_page_that_a_device_errs(alone, argon, browser):
    (one, two), client, calendar = (
        known_donors(alone, argon, 2),
        alone.network.client(),
        Calendar(alone),
    )
    alone.add_project(argon, **AUDITED)
    faulty = Donor()
    faulty.key, faulty.donor = client.host.key, client.host.donor
    result = faulty.run_in_pieces(
        faulty.take(alone),
        spoil=lambda place, piece: with_flipped_bit(piece) if place == 4 else piece,
    )
    faulty.complete(alone, result)
    calendar.replay(one)
    calendar.replay(two)
    wait_for_verdict(alone, result, outcome="invalid")
    client.start()
    browser.get(client.page())
    browser.wait_for_text(".advice", "could not reproduce 1 recent result")
    assert "stock clocks" in client.command("status")
