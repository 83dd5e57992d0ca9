"""Holds what the servers say against the receipts that the clients kept."""

import json
import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

from bench.report import Figures
from rig import wire


@dataclass
class Acknowledged:
    ticket: Figures
    manifest: Figures
    receipt: Figures

    @property
    def place(self) -> tuple[str, int, int, int]:
        return place_of(self.ticket)


def place_of(ticket: Figures) -> tuple[str, int, int, int]:
    unit = ticket["unit"]
    return unit["project"], unit["run"], unit["clone"], unit["gen"]


def state_in(files: list[Figures]) -> str:
    return str(next(file["sha256"] for file in files if file["name"] == "state"))


def count_forks(used: list[Acknowledged]) -> int:
    """Two units in one place, or one that does not start where the one before it ended."""
    ends = {each.place: state_in(each.manifest["files"]) for each in used}
    breaks = sum(
        ends.get((*each.place[:3], each.place[3] - 1)) != state_in(each.ticket["inputs"])
        for each in used
        if each.place[3] > 0
    )
    return len(used) - len(ends) + breaks


def count_reissues(server: Any) -> tuple[int, int]:
    """Tickets for a unit whose last ticket had timed out, and for one whose last still had it."""
    endings = [
        *((each["ticket"], each["judged_at"]) for each in server.records("verdict")),
        *((each["ticket"], each["noticed_at"]) for each in server.records("loss")),
        *(
            (each["ticket"], each["accepted_at"])
            for each in server.records("receipt")
            if not each["steps"]
        ),
    ]
    ended_at = dict(sorted(endings, key=lambda each: each[1], reverse=True))
    last: dict[tuple[object, ...], Figures] = {}
    timed_out = early = 0
    for ticket in sorted(server.records("ticket"), key=lambda each: each["issued_at"]):
        before, now = last.get(place_of(ticket)), ticket["issued_at"]
        if before and now < ended_at.get(before["id"], math.inf):
            has_timed_out = now >= before["issued_at"] + before["timeout"]
            timed_out += has_timed_out
            early += not has_timed_out
        last[place_of(ticket)] = ticket
    return timed_out, early


def count_credit_errors(results: list[Acknowledged], server: Any) -> tuple[int, int]:
    """The units that a server's public stats lack, and those that they have too many of."""
    rows = server.stats()
    shown = Counter({name: int(units) for name, _, units, _ in rows})
    scores = Counter({name: int(score) for name, score, _, _ in rows})
    earned = Counter(each.ticket["name"] for each in results)
    ledger = server.ledger()
    due: Counter[str] = Counter()
    for each in results:
        due[each.ticket["name"]] += ledger.get(each.ticket["id"], 0)
    # An earlier receipt, whose reply was lost, may be worth more than the client's, but never less.
    short = sum(ledger.get(each.ticket["id"], -1) < each.receipt["points"] for each in results)
    lacking = max(short, (earned - shown).total(), len(due - scores))
    return lacking, max((shown - earned).total(), len(scores - due))


def read_outcomes(network: Any) -> tuple[list[Acknowledged], int]:
    """The results that the clients have receipts for, and how many were refused."""
    kept = [
        json.loads(file.read_text())
        for client in network.clients
        for file in client.folder.glob("receipts/*.json")
    ]
    answered = [
        Acknowledged(*(wire.named_fields(each[part]) for part in ("ticket", "manifest", "receipt")))
        for each in kept
        if "receipt" in each
    ]
    return [each for each in answered if each.receipt["steps"] > 0], len(kept) - len(answered)


def reckon(network: Any, is_past_retention: bool) -> Figures:
    results, refused = read_outcomes(network)
    servers = {server.name: server for server in network.servers}
    verdicts = sorted(network.servers[0].records("verdict"), key=lambda each: each["judged_at"])
    outcomes = {each["manifest"]: each["outcome"] for each in verdicts}

    def is_safe_at_origin(result: Acknowledged) -> bool:
        origin = servers[result.ticket["origin"]]
        hashes = [each["sha256"] for each in result.manifest["files"]]
        outcome = outcomes.get(result.receipt["manifest"])
        if outcome == "not_needed" and is_past_retention:
            return True
        return outcome in ("used", "not_needed") and all(
            (data := origin.stored(each)) is not None and wire.sha256(data) == each
            for each in hashes
        )

    used = [each for each in results if outcomes.get(each.receipt["manifest"]) == "used"]
    errors = [count_credit_errors(results, server) for server in network.servers]
    stats = [(server.stats("user"), server.stats("team")) for server in network.servers]
    timed_out, issued_twice = count_reissues(network.servers[0])
    return {
        "acknowledged": len(results),
        "by_collectors": sum(each.receipt["server"] != each.ticket["origin"] for each in results),
        "used": len(used),
        "lost": sum(not is_safe_at_origin(each) for each in results)
        + max(lack for lack, _ in errors),
        "double_credited": max(excess for _, excess in errors),
        "forks": count_forks(used),
        "timed_out": timed_out,
        "issued_twice": issued_twice,
        "refused": refused,
        "audit_problems": sum(server.audit()["problem_count"] for server in network.servers),
        "stats_identical": all(each == stats[0] for each in stats),
    }
