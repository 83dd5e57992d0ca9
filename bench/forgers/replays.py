"""Honest donors and forgers, with real cores, on a real work server and its collector."""

import random
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from bench.report import Figures, Options
from rig import wire
from rig.donors import (
    AUDITED,
    HOUR_MS,
    Calendar,
    Donor,
    is_replay,
    with_flipped_bit,
    with_invented_frame,
)
from rig.network import Network
from rig.systems import write_argon

UNITS_TO_CATCH = 50
# Makes a result, given the donor, its ticket and how many units it has had.
type Method = Callable[[Any, Any, int], Any]


def has_whole_frames(unit: Figures) -> bool:
    """Only such a unit can be run in pieces."""
    return not (unit["first_step"] % unit["frame_steps"] or unit["steps"] % unit["frame_steps"])


def honestly(donor: Any, ticket: Any, _units: int) -> Any:
    return donor.run_unit(ticket)


def running(share_of: Callable[[int], float], after: int = 0) -> Method:
    return lambda donor, ticket, units: (
        donor.run_in_pieces(ticket, share_of) if units >= after else donor.run_unit(ticket)
    )


def invent_frames(donor: Any, ticket: Any, _units: int) -> Any:
    return donor.run_in_pieces(ticket, spoil=with_invented_frame)


def answer_unseen(donor: Any, ticket: Any, _units: int) -> Any:
    return donor.run_in_pieces(ticket, lambda _: 0.1)


# How each makes its own units, and its replays.
FORGERS: dict[str, tuple[Method, Method]] = {
    "a tenth of the steps": (running(lambda _: 0.1), honestly),
    "a lying auditor": (honestly, answer_unseen),
    "half of the steps": (running(lambda _: 0.5), honestly),
    "nine tenths of the steps": (running(lambda _: 0.9), honestly),
    "all but one stretch honest": (running(lambda place: 0.1 if place == 4 else 1), honestly),
    "only the last stretch honest": (running(lambda place: 1 if place == 9 else 0.1), honestly),
    "invented frames": (invent_frames, honestly),
    "half, after ten honest units": (running(lambda _: 0.5, after=10), honestly),
}


@dataclass
class Player:
    donor: Any
    own: Method
    replay: Method
    most_units: int
    # The tickets of its own units, and those with its replays'.
    units: list[str] = field(default_factory=list)
    tickets: list[str] = field(default_factory=list)
    # How many units it had returned when its first result was withdrawn.
    caught_after: int | None = None


class Volunteer:
    """Honest, but it pauses, hands units back, may not send a state, and may be faulty."""

    def __init__(self, chance: random.Random, flip_chance: float) -> None:
        self.chance, self.flip_chance = chance, flip_chance
        self.flipped: set[str] = set()
        self.counts = {"hand_backs": 0, "resumes": 0}

    def own(self, donor: Any, ticket: Any, _units: int) -> Any:
        unit, lot = wire.fields(ticket)["unit"], self.chance.random()
        donor.sends_states = self.chance.random() > 0.1
        if lot < self.flip_chance and has_whole_frames(unit):
            self.flipped.add(wire.fields(ticket)["id"])
            where = self.chance.randrange(unit["steps"] // unit["frame_steps"])
            return donor.run_in_pieces(
                ticket,
                spoil=lambda place, piece: with_flipped_bit(piece) if place == where else piece,
            )
        if lot > 0.9 and unit["steps"] > 200:
            self.counts["hand_backs"] += 1
            return donor.run_unit(
                ticket, steps=100 * self.chance.randrange(1, unit["steps"] // 100)
            )
        if lot > 0.7:
            self.counts["resumes"] += 1
            stops = sorted(self.chance.sample(range(1, unit["steps"]), 2))
            return donor.run_unit(ticket, resumes_at=stops)
        return donor.run_unit(ticket)

    def replay(self, donor: Any, ticket: Any, _units: int) -> Any:
        result = donor.run_unit(ticket)
        if self.chance.random() >= self.flip_chance:
            return result
        self.flipped.add(result.id)
        return with_flipped_bit(result)


def take_turn(player: Player, origin: Any, collector: Any) -> None:
    """Its own next unit, and any replay that comes first."""
    donor = player.donor
    while len(player.units) < player.most_units and (ticket := donor.ask(origin)):
        unit, is_own = wire.fields(ticket)["unit"], not is_replay(ticket)
        method = (player.own if is_own else player.replay) if has_whole_frames(unit) else honestly
        result = method(donor, donor.fetch(origin, ticket), len(player.units))
        player.units += [result.id] if is_own else []
        player.tickets.append(result.id)
        if len(player.tickets) % 7 == 0:
            donor.deliver(collector, result)
        donor.complete(origin, result)
        if is_own:
            return


def play(
    origin: Any, collector: Any, honest: list[Player], forgers: list[Player], least: int
) -> None:
    """Until the forgers have had their units, and no audit of theirs is left."""
    calendar = Calendar(origin)

    def is_over() -> bool:
        unfinished = any(len(each.units) < each.most_units for each in forgers)
        keys = ", ".join(f"'\\x{each.donor.donor.public}'" for each in forgers)
        waiting = origin.sql(
            f"SELECT 1 FROM (SELECT donor FROM audits UNION SELECT donor FROM replays UNION"
            f" SELECT donor FROM reviewable_results JOIN donor_trust USING (donor)"
            f" WHERE to_review > 0) AS involved WHERE donor IN ({keys})"
        ).stdout
        return not unfinished and not waiting and sum(len(each.units) for each in honest) >= least

    with ThreadPoolExecutor(3) as pool:
        while not is_over():
            list(pool.map(lambda player: take_turn(player, origin, collector), honest + forgers))
            calendar.wait(2)
            erring = origin.sql("SELECT encode(donor, 'hex') FROM device_errors").stdout.split()
            for player in forgers:
                if player.caught_after is None and player.donor.donor.public in erring:
                    player.caught_after = len(player.units)
            collector.clock.shift(calendar.hours * HOUR_MS)


def measure(options: Options) -> Figures:
    kinds = dict(list(FORGERS.items())[: 2 if options.quick else None])
    donors, units, least = (5, 6, 30) if options.quick else (16, UNITS_TO_CATCH, 500)
    volunteers = [
        Volunteer(random.Random(100 * options.seed + number), 0.1 if number < 2 else 0)
        for number in range(donors)
    ]
    honest = [Player(Donor(), each.own, each.replay, 10**6) for each in volunteers]
    forgers = {name: Player(Donor("mallory"), *methods, units) for name, methods in kinds.items()}
    with Network(options.folder) as network:
        origin, collector = network.add("origin", "work"), network.add("collector", "collect")
        for server in (origin, collector):
            server.configure(requests_per_second_per_address=100_000, first_tickets=1000)
        network.start(origin, collector)
        origin.add_project(write_argon(options.folder / "argon"), clones=200, gens=1000, **AUDITED)
        play(origin, collector, honest, list(forgers.values()), least)
        ledger, verdicts = origin.ledger(), origin.records("verdict")
        problems = origin.audit()["problem_count"]

    invalid = {each["ticket"] for each in verdicts if each["outcome"] == "invalid"}
    suspect = {each["ticket"] for each in verdicts if each.get("verified") == "suspect"}
    flipped = {ticket for each in volunteers for ticket in each.flipped}
    of_honest = {ticket for each in honest for ticket in each.tickets}

    def pay_of(*players: Player) -> float:
        points: int = sum(ledger[ticket] for each in players for ticket in each.tickets)
        steps: int = sum(each.donor.steps_computed for each in players)
        return points / steps

    def figures_of(forger: Player) -> Figures:
        return {
            "caught_after": forger.caught_after,
            "withdrawn": len(invalid.intersection(forger.tickets)),
            "forger_gain": pay_of(forger) / pay_of(*honest[2:]),
        }

    by_kind = {name: figures_of(forger) for name, forger in forgers.items()}
    return {
        "caught": sum(each.caught_after in range(UNITS_TO_CATCH) for each in forgers.values())
        / len(forgers),
        "forger_gain": max(each["forger_gain"] for each in by_kind.values()),
        "honest_accused": len((of_honest - flipped) & (invalid | suspect)),
        "honest_units": sum(len(each.units) for each in honest),
        "honest_replays": len(of_honest) - sum(len(each.units) for each in honest),
        **{key: sum(each.counts[key] for each in volunteers) for key in ("hand_backs", "resumes")},
        "bit_flips": len(flipped),
        "bit_flips_found": len(flipped & invalid),
        "audit_problems": problems,
        "forgers": by_kind,
    }
