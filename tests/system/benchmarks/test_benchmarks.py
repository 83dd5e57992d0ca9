"""The simulator, and the benchmarks at their quick size."""

import json
import os
import subprocess
import sys

import pytest

from rig.processes import BUILD, ROOT, run

SIMULATOR = BUILD / "tests/simulator"


def simulate(first, seeds):
    return json.loads(run(SIMULATOR, "--seed", first, "--seeds", seeds, timeout=1200).stdout)


def bench(name, tmp_path, *options):
    done = subprocess.run(
        [sys.executable, "-P", "-m", "bench", name, "--quick", "--json", *options],
        env=os.environ | {"PYTHONPATH": f"{ROOT}:{ROOT}/tests/system", "TMPDIR": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


def test_the_credit_benchmark_prices_each_system_by_its_work(tmp_path):
    systems = bench("credit", tmp_path)["systems"]
    pme, cutoff = systems["water-pme-2k"], systems["water-cutoff-2k"]
    assert pme["atoms"] == cutoff["atoms"] and pme["cost_atoms"] > cutoff["cost_atoms"]


def test_forgers_are_caught_and_honest_donors_are_not_accused(tmp_path):
    figures = bench("forgers", tmp_path)
    assert (figures["caught"], figures["honest_accused"], figures["audit_problems"]) == (1, 0, 0)
    assert figures["fleet"]["odds"]["a new key for each unit"]["forged_lasting"] < 0.01


def test_the_outputs_benchmark_exports_what_is_new(tmp_path):
    figures = bench("outputs", tmp_path)
    assert (figures["trajectories"], figures["series_steps"]) == (1000, 25_000)


@pytest.mark.parametrize("seeds", [250, pytest.param(1000, marks=pytest.mark.slow)])
def test_the_invariants_hold_in_the_simulator(seeds):
    tally = simulate(1, seeds)
    assert tally["seeds"] == seeds
    for happening in (
        *("crashes", "crashes before a reply", "partitions", "lost replies", "repeated messages"),
        *("disks lost", "freezes", "outages past the deadline", "second copies"),
        *("wrong clocks", "clock steps", "receipts timed by the origin's clock", "uploads cut"),
        *("requests paced", "uploads put off", "results forwarded", "second manifests", "refusals"),
        *("uploads resumed", "uploads taken over", "bystanders paced"),
    ):
        assert tally[happening] >= 50, happening
    for rarer in (
        "outages past the retention",
        "results sent again",
        "results fetched back",
        "uploads turned away",
    ):
        assert tally[rarer] >= 5, rarer


def test_a_seed_replays_exactly():
    assert simulate(7, 3) == simulate(7, 3) != simulate(8, 3)


@pytest.mark.parametrize("processes", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_nothing_is_lost_in_chaos(tmp_path, processes):
    figures = bench("chaos", tmp_path, f"--processes={processes}")
    assert (figures["processes"], figures["issued_twice"]) == (4 * processes, 0)
    assert (figures["lost"], figures["double_credited"], figures["forks"]) == (0, 0, 0)
    assert figures["acknowledged"] >= 150
    assert figures["kills"] >= 10
    assert min(figures["links_cut"], figures["by_collectors"], figures["timed_out"]) > 0


def test_nothing_is_lost_with_a_disk(tmp_path):
    figures = bench("disks", tmp_path)
    assert (figures["disks_lost"], figures["of_work_servers"], figures["files_spoilt"]) == (2, 1, 8)
    assert (figures["results_lost"], figures["units_rerun"], figures["unhealed"]) == (0, 0, 0)
    assert figures["acknowledged"] >= 40


def test_groups_get_what_they_are_owed_and_simpler_schedulers_fall_short(tmp_path):
    figures = bench("budgets", tmp_path)
    assert figures["delivered"] >= 0.99
    assert all(each["delivered"] < 0.98 for each in figures["baselines"].values())
    assert (figures["decisions"]["ready"], figures["decisions"]["decisions"]) == (10_000, 1000)


def test_nobody_stampedes(tmp_path):
    figures = bench("stampede", tmp_path, "--plot", tmp_path / "plot.svg")
    assert figures["peak_over_mean"] <= 1.5 < figures["baseline_peak_over_mean"]
    assert (figures["results_lost"], figures["slow_drains"]) == (0, 0)
    assert figures["live"][0]["tickets"] == 400
    assert "Un-jittered doubling" in (tmp_path / "plot.svg").read_text()


def test_light_clients_complete_whole_cycles_with_every_check_on(tmp_path):
    figures = bench("cycle", tmp_path)
    assert figures["used"] == figures["receipts"] >= 300
    assert 3900 < figures["result_bytes"] < 4300


def test_a_backlog_reaches_its_origin_while_hosts_go_on(tmp_path):
    figures = bench("drain", tmp_path)
    assert figures["used"] == figures["receipts"] > figures["held"] == 300


def test_heartbeats_cost_no_commit_on_a_server_with_a_past(tmp_path):
    figures = bench("scale", tmp_path)
    assert figures["tickets_out"] == 2000
    assert figures["commits_during_heartbeats"] < figures["heartbeats"] / 10


def test_a_collector_stays_smaller_than_the_result_that_it_takes(tmp_path):
    figures = bench("ingest", tmp_path)
    assert (figures["second_copies"], figures["collector_held"]) == (2, 3)
    if "FOLDPOST_SANITIZE" not in os.environ:
        assert (
            figures["collector_memory_mb_with_largest"]
            < 200
            < figures["collector_largest_result_mb"]
        )


def test_the_stats_can_be_measured_at_two_sizes(tmp_path):
    figures = bench("stats", tmp_path)
    assert (figures["receipts"], figures["tenth"]["receipts"]) == (50_000, 5000)
    assert min(figures["replies_to_readers"], figures["results_per_s_with_readers"]) > 0


def test_every_kind_of_bad_result_is_caught_and_every_kind_of_system_passes(tmp_path):
    figures = bench("validation", tmp_path)
    assert (figures["caught"], figures["false_alarms"]) == (1, 0)
    assert min(figures["kinds_of_bad_result"], figures["kinds_of_system"]) >= 19


@pytest.mark.slow
def test_checks_can_be_timed_on_one_core_and_on_two(tmp_path):
    figures = bench("checks", tmp_path)
    assert (figures["caught"], figures["false_alarms"]) == (1, 0)


def test_totals_outlast_pruning_and_kills_and_each_record_comes_about_once(tmp_path):
    figures = bench("years", tmp_path)
    assert figures["totals_differ"] == 0 < figures["units_sealed"]
    assert figures["records_read_by_newcomer"] < 2 * figures["units"]
    # Five copies would come if every peer relayed every record.
    assert figures["copies_per_record"] < 2.5


def test_the_speed_of_a_unit_can_be_measured(tmp_path):
    figures = bench("core", tmp_path)
    assert figures["steps_done"] == 2 * figures["steps"]
    # Far wider than any load could move it: both sides must count in the same units.
    assert 0.02 < figures["ratio"] < 50


def test_a_gpus_speed_and_gaps_can_be_measured_on_the_stand_in_driver(tmp_path):
    figures = bench("gpu", tmp_path)
    assert len(figures["ratios"]) == len(figures["busy_ratios"]) == 1
    assert figures["gap_s"] == max(figures["gap_same_project_s"], figures["gap_other_project_s"])


def test_a_later_gen_takes_little_of_the_wire_and_loses_no_bit(tmp_path):
    figures = bench("wire", tmp_path)
    assert figures["ratio"] <= 0.6
    assert figures["lossless"]


@pytest.mark.skipif("FOLDPOST_SANITIZE" in os.environ, reason="a sanitizer takes memory of its own")
def test_the_client_stays_small_while_it_uploads_more_than_its_size(tmp_path):
    figures = bench("footprint", tmp_path)
    assert figures["memory_mb"] < 40
    assert figures["viewer_frames"] > 0
    assert figures["upload_memory_mb"] < 64 < figures["uploaded_mb"]
