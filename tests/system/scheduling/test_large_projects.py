"""A large project is added and extended in steps, with other work between them."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from rig.processes import run, wait_for


def count_trajectories(server, where="true"):
    return int(server.sql(f"SELECT count(*) FROM trajectories WHERE {where}").stdout)


def staff(server, *arguments):
    return run(
        "foldpost", "project", *arguments, "--server", server.folder, check=False, timeout=900
    )


@pytest.mark.parametrize("clones", [100_000, pytest.param(2_000_000, marks=pytest.mark.slow)])
def test_tickets_and_heartbeats_are_answered_while_it_is_added(alone, argon, host, clones):
    alone.add_project(argon, clones=3)
    with ThreadPoolExecutor() as pool:
        adding = pool.submit(staff, alone, "add", argon, "--name=large", f"--clones={clones}")
        wait_for(lambda: count_trajectories(alone) > 3, "the first step")
        assert host.beat(alone, host.ask(alone), 1) is None
        assert alone.sql("SELECT count(*) FROM trajectory_changes").stdout == "1\n"
        assert adding.result().returncode == 0
    assert alone.project("large")["trajectories"] == clones


def test_an_extension_that_a_crash_cuts_short_is_finished_once(alone, argon):
    alone.add_project(argon, clones=30_000)
    with ThreadPoolExecutor() as pool:
        pool.submit(staff, alone, "extend", "argon", "--gens=1")
        alone.wait_for_log("extended the project")
        alone.kill()
    alone.start()
    wait_for(lambda: count_trajectories(alone, "last_step = 400") == 30_000, "all to be extended")
    assert alone.project()["steps_total"] == 30_000 * 400
    alone.network.audit()


def test_a_ticket_of_a_large_project_reads_few_of_its_trajectories(alone, argon, host):
    def count_reads():
        # PostgreSQL's sessions hand their counts in as they end.
        alone.restart()
        reads = "seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables"
        return int(alone.sql(f"SELECT {reads} WHERE relname = 'trajectories'").stdout)

    # This stops the notes for the project's page, which read every trajectory now and then.
    alone.sql("ALTER TABLE project_notes RENAME TO no_notes")
    alone.add_project(argon, clones=20_000)
    alone.sql("ANALYZE trajectories")
    before = count_reads()
    host.take(alone)
    assert 0 < count_reads() - before < 200
