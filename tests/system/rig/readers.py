"""Reading a server's public stats, as tools and spreadsheets do."""

import csv
import io
import json
from urllib.parse import urlencode

from rig.host import Host
from rig.processes import wait_for

# Monday 3 August 2026, at noon.
MONDAY = 1_785_758_400_000
AWKWARD_NAMES = [
    *("<script>", "=SUM(A1)", "O'Brien [FR]", "100%/day", "12345", "李雷"),
    *('"><img src=x onerror=alert(1)>', "{{ 7 * 7 }}", "a+b &c=#?", "..", "monthly", "'; --"),
]


def api(server, target):
    """The answer, or the failure's object."""
    return json.loads(server.web("/api" + target)[1])


def wait_for_api(network, target, **expected):
    for server in network.running():
        wait_for(
            lambda server=server: expected.items() <= api(server, target).items(),
            f"{expected} at {target} on {server.name}",
        )


def table(server, page, name, /, **query):
    """A table's rows, from its CSV, by heading."""
    status, body = server.web(f"{page}?{urlencode(query | {'csv': name})}")
    assert status == 200, body
    return list(csv.DictReader(io.StringIO(body.decode("utf-8-sig"), newline="")))


def columns(rows, *headings):
    return [tuple(row[heading] for heading in headings) for row in rows]


def earn(origin, name, team, units=1):
    """A new donor returns real units. Gives its host."""
    host = Host(name, team)
    for _ in range(units):
        result = host.work(origin)
        host.deliver(origin, result)
        origin.verdict(result)
    return host


def wait_for_stats_to_settle(server):
    """A short stats file is made only once the server has taken all its records in."""
    server.stats()


def wait_for_page(server, target, text):
    wait_for(lambda: text in server.web(target)[1].decode(), f"'{text}' at {target}")
