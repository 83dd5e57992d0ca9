"""Results whose check hangs, or lacks what it needs, and the files of those that were of no use."""

from rig import wire
from rig.forgeries import FORGERIES
from rig.host import Host, Result
from rig.processes import DAY, HOUR, find_child, frozen, has_unread_message, wait_for


def warnings_of(server):
    return [each for each in server.status()["warnings"] if "cannot check" in each]


def test_a_hung_check_holds_up_no_other_project_and_is_given_up_and_made_again(alone, argon, host):
    alone.restart(checkers=1)
    alone.add_project(argon, "stuck", clones=6)
    host.complete(alone)
    stuck = [host.work(alone) for _ in range(5)]
    alone.add_project(argon, gens=5)
    core = find_child(alone.process.pid, "checker")
    with frozen(core):
        for result in stuck:
            host.deliver(alone, result)
        wait_for(lambda: has_unread_message(core), "the frozen core to be given a check")
        assert [host.complete(alone)["outcome"] for _ in range(5)] == ["used"] * 5
        assert (alone.project("stuck")["units_used"], alone.status()["awaiting_verdict"]) == (1, 5)
        alone.wait_for_log(f"{stuck[0].id}: cannot check its result yet: the core hung", 1, 150)
    alone.clock.shift(HOUR)
    assert [alone.verdict(each)["outcome"] for each in stuck] == ["used"] * 5
    alone.network.audit()


def test_staff_are_told_of_a_result_that_cannot_be_checked_until_it_has_been(pair, argon, host):
    origin, collector = pair
    origin.add_project(argon)
    result = host.work(origin)
    start = origin.spoil_start_of(result)
    collector.spoil_start_of(result)
    host.deliver(origin, result)
    origin.wait_for_status(unchecked=1)
    assert [result.id in each and "is damaged" in each for each in warnings_of(origin)] == [True]
    wait_for(lambda: "cannot check 1 result" in str(collector.status()), "the peer to hear")

    origin.blob(start).write_bytes(host.inputs[start])
    for server in pair:
        server.clock.shift(HOUR)
    assert origin.verdict(result)["outcome"] == "used"
    assert (origin.status()["unchecked"], warnings_of(origin)) == (0, [])


def test_a_result_that_is_not_needed_sends_only_its_state_and_is_paid_if_that_passes(alone, argon):
    alone.add_project(argon, timeout="1h", steps=10_000, frame_steps=1000)
    client = alone.network.client()
    late = client.hold_result(alone)
    alone.clock.shift(2 * HOUR)
    cheat = Host("cheat")
    ticket = cheat.take(alone)
    alone.clock.shift(4 * HOUR)
    first = Host("first")
    assert first.complete(alone, used := first.work(alone))["outcome"] == "used"
    forged = Result(cheat, ticket, used.files | {"frames": b"unknown"}, used.manifest_fields)

    client.run(units=0)
    assert alone.verdict(late)["outcome"] == "not_needed"
    assert [name for name, data in late.files.items() if alone.stored(wire.sha256(data))] == [
        "state"
    ]
    offer = {"ticket": forged.ticket, "manifest": forged.manifest, "can_send_part": True}
    state = forged.files["state"]
    assert cheat.call(alone, "POST", "/v1/offers", offer)["send"] == {
        "offset": 0,
        "until": len(state),
    }
    assert "receipt" in cheat.upload(alone, forged, 0, state)
    assert "is a copy" in alone.verdict(forged)["reason"]
    alone.network.wait_for_stats([("ada", 1000, 1, 7), ("first", 1000, 1, 7)])
    alone.network.audit()


def test_a_late_result_is_checked_although_its_start_has_been_archived(alone, argon):
    alone.add_project(argon, gens=2, timeout="1h")
    Host("first").complete(alone)
    late = []
    for hours in range(1, 6):
        late.append(Host(f"late{hours}").work(alone))
        alone.clock.shift(2 * hours * HOUR)
    Host("quick").complete(alone)
    alone.staff("project", "archive", "argon", alone.export(), "--drop-states")
    start = next(each for each in wire.fields(late[0].ticket)["inputs"] if each["name"] == "state")
    assert alone.stored(start["sha256"]) is None

    honest, *forged = late
    kinds = ["no frames", "noise on every atom", "a false energy", "a false time"]
    for result, kind in zip(forged, kinds, strict=True):
        assert result.host.complete(alone, FORGERIES[kind](result, None))["outcome"] == "invalid"
    assert honest.host.complete(alone, honest)["outcome"] == "not_needed"
    alone.network.wait_for_stats([(name, 1000, 1, 7) for name in ("first", "late1", "quick")])
    alone.network.audit()


def test_the_files_of_results_that_were_of_no_use_go_after_the_retention(alone, argon, host):
    alone.add_project(argon, timeout="1h")
    invalid = FORGERIES["too hot"](host.work(alone), None)
    host.complete(alone, invalid)
    failed = host.failure(host.take(alone)).changed({"log": b"NaN at step 7\n"})
    host.complete(alone, failed)
    slow = host.work(alone)
    alone.clock.shift(2 * HOUR)
    used = Host("quick").work(alone)
    assert [each.host.complete(alone, each)["outcome"] for each in (used, slow)] == [
        "used",
        "not_needed",
    ]
    stats = alone.stats()

    alone.clock.shift(7 * DAY + HOUR)
    alone.wait_for_log("removed 2 invalid or unneeded results")
    assert [alone.holds(each) for each in (invalid, failed, slow)] == [False, True, True]
    alone.clock.shift(7 * DAY + 3 * HOUR)
    alone.wait_for_log("removed 1 invalid or unneeded result")
    assert [alone.holds(each) for each in (used, slow)] == [True, False]
    assert host.deliver(alone, slow)["points"] == 1000
    assert (alone.stats(), alone.holds(slow)) == (stats, False)
    assert "NaN at step 7" in (alone.export() / "RUN0/CLONE0/failures.log").read_text()
    alone.network.audit()
