"""Sealing and pruning, as the tests and the benchmarks watch it."""

import contextlib

from rig.processes import DAY, wait_for

SUMS = ("name_totals", "name_days", "name_hosts", "name_projects", "team_days", "project_days")


def number(server, query):
    done = server.sql(query)
    assert done.returncode == 0, done.stderr
    return int(done.stdout)


def count_pruned(server):
    return number(server, "SELECT coalesce(sum(tickets), 0) FROM seals WHERE is_pruned")


def pass_months(network, days=120):
    """For all servers. They start again, so that each hears the others' new time at once."""
    servers = network.running()
    for server in servers:
        server.stop()
        server.clock = servers[0].clock
    servers[0].clock.shift(days * DAY)
    network.start(*servers)


def totals_of(server):
    """Every row of the stats' sums and of the donors' standing, once the stats have caught up."""
    is_behind = """SELECT (position < (SELECT max(position) FROM whole_journal)
        OR EXISTS (SELECT FROM stale_earnings) OR EXISTS (SELECT FROM renamed_donors)
        OR EXISTS (SELECT FROM sealed_earnings WHERE is_stale))::int FROM stats_progress"""
    wait_for(lambda: number(server, is_behind) == 0, f"the stats of {server.name}")
    return {
        (table, row)
        for table in (*SUMS, "donor_totals")
        for row in server.sql(f"TABLE {table}").stdout.splitlines()
    }


@contextlib.contextmanager
def pruning_held_up(server):
    """Stops a pruning late in its transaction. Gives a test for whether one has got there."""
    with server.psql() as session:
        print("BEGIN; LOCK journal_gaps IN SHARE MODE;", file=session.stdin, flush=True)
        while session.stdout.readline() not in ("LOCK TABLE\n", ""):
            pass
        waiting = "SELECT count(*) FROM pg_locks "
        waiting += "WHERE relation = 'journal_gaps'::regclass AND NOT granted"
        try:
            yield lambda: number(server, waiting) > 0
        finally:
            session.stdin.close()
