"""People and tools that read a server's stats."""

import contextlib
import http.client
import json
import random
import re
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import quote

PATIENCE_S = 600
FILES = [f"/daily_{kind}_summary.txt{form}" for kind in ("user", "team") for form in ("", ".bz2")]
SORTS = ["name", "points", "today", "pace", "trend", "units", "last"]

type Routes = dict[str, Callable[[], str]]


class Reader:
    def __init__(self, port: int) -> None:
        self.connection = http.client.HTTPConnection("127.0.0.1", port, PATIENCE_S)

    def close(self) -> None:
        self.connection.close()

    def ask(self, target: str) -> tuple[int, bytes]:
        self.connection.request("GET", target)
        reply = self.connection.getresponse()
        return reply.status, reply.read()

    def get(self, target: str) -> bytes:
        status, body = self.ask(target)
        if status != 200:
            raise SystemExit(f"{target} gave {status}: {body[:300]!r}")
        return body

    def get_json(self, target: str) -> Any:
        return json.loads(self.get(target))

    def seconds_for(self, target: str) -> float:
        began = time.perf_counter()
        self.get(target)
        return time.perf_counter() - began


def page_routes(reader: Reader, donors: int, teams: int, chance: random.Random) -> Routes:
    """Each gives a new target every time: the largest names and teams, and any others alike."""

    def place(count: int) -> int:
        return (
            int(count ** chance.random()) - 1 if chance.random() < 0.5 else chance.randrange(count)
        )

    names = [
        reader.get_json(f"/api/user?limit=1&offset={place(donors)}")[0]["name"] for _ in range(2000)
    ]

    def name() -> str:
        return quote(chance.choice(names))

    def part() -> str:
        return quote(chance.choice(names).lower()[chance.randrange(4) : chance.randrange(5, 20)])

    def period() -> str:
        return chance.choice(["day", "week", "month", "all"])

    def some_teams(count: int) -> str:
        return ",".join(str(place(teams)) for _ in range(count))

    def challenge() -> str:
        today = datetime.now(UTC).date()
        return f"/challenge?teams={some_teams(20)}&from={today - timedelta(90)}&to={today}"

    ids = [reader.get_json(f"/api/user/{name()}")["id"] for _ in range(200)]
    projects = [str(each["id"]) for each in reader.get_json("/api/project")]
    pictures = re.findall(r"/molecule/\w+", reader.get("/projects").decode())

    return {
        "donors": lambda: f"/donors?period={period()}&page={1 + place(donors) // 50}",
        "teams": lambda: f"/teams?period={period()}&page={1 + place(teams) // 50}",
        "donor search": lambda: f"/donors?period={period()}&q={part()}",
        "team search": lambda: f"/teams?period={period()}&q={part()}",
        "donor": lambda: f"/donor?name={name()}",
        "team": lambda: f"/team/{place(teams)}?page={1 + place(donors) // 50}",
        "sorted team": lambda: (
            f"/team/{place(teams)}?sort={chance.choice(SORTS)}&page={1 + place(donors) // 50}"
        ),
        "search": lambda: f"/search?q={part()}",
        "compare": lambda: f"/compare?teams={some_teams(4)}&donors={name()}%0A{name()}",
        "challenge": challenge,
        "feed": lambda: f"/team/{place(teams)}/feed",
        "projects": lambda: "/projects",
        "project": lambda: f"/project/{chance.choice(projects)}",
        "molecule": lambda: chance.choice(pictures),
        "badge": lambda: f"/badge.svg?name={name()}",
        "status": lambda: "/status",
        "API donor by id": lambda: f"/api/uid/{chance.choice(ids)}/teams",
        "API team search": lambda: f"/api/team?q={part()}",
        "API leaderboards": lambda: (
            chance.choice(["/api/user", "/api/team"])
            + chance.choice(["", "/monthly"])
            + f"?offset={place(teams)}"
        ),
        "API donor": lambda: f"/api/user/{name()}",
        "API team": lambda: f"/api/team/{place(teams)}",
    }


@contextlib.contextmanager
def crowd(port: int, routes: Routes, size: int) -> Iterator[list[int]]:
    """Readers that never pause, some after the longest answers. Gives the sizes of the replies."""
    done = threading.Event()
    replies: list[int] = []
    pages = list(routes.values())
    others = [FILES, ["/donors?csv=board", "/api/team/0/members"], ["/"], ["/healthz", "/nothing"]]

    def read(number: int) -> None:
        with contextlib.closing(Reader(port)) as reader:
            while not done.is_set():
                wanted = random.choice(others[number]) if number < len(others) else None
                replies.append(len(reader.ask(wanted or random.choice(pages)())[1]))

    with ThreadPoolExecutor(max(1, size)) as pool:
        readers = [pool.submit(read, number) for number in range(size)]
        try:
            yield replies
        finally:
            done.set()
    for each in readers:
        each.result()
