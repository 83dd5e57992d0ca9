"""Donors whose results can be audited: honest ones, faulty ones and forgers."""

import functools
import itertools
import json
import struct
import tempfile
from pathlib import Path

import numpy

from rig import wire
from rig.forgeries import CHANCE, with_frames
from rig.host import Host, Result
from rig.processes import run, wait_for

HOUR_MS = 3_600_000
# So that two faulty devices do not make the same error.
FLIPS = itertools.count()
# Ten stretches, each with one frame.
AUDITED = {"steps": 1000, "frame_steps": 100, "stretch_steps": 100, "bonus_k": 0}


@functools.cache
def cpu_kind():
    answer = run("foldpost-core", "self-test", input='{"device": "cpu"}\n').stdout
    return json.loads(answer)["result"]["kind"]


def is_replay(ticket):
    return "replay" in wire.fields(ticket)["unit"]


class Donor(Host):
    """It takes replays, and sends a stretch's state when a verdict asks for it."""

    def __init__(self, name="ada", repeats=True):
        super().__init__(name)
        self.kind = cpu_kind() if repeats else None
        self.sends_states = True
        self.steps_computed = 0

    def work_request(self):
        request = super().work_request()
        request["traits"] |= {"replays": True, "kind": self.kind}
        return request

    def run_unit(self, ticket, **options):
        result = self.compute(ticket, **options)
        self.steps_computed += result.manifest_fields["steps"]
        return result

    def complete(self, server, result=None):
        result = result or self.run_unit(self.take(server))
        verdict = super().complete(server, result)
        if self.sends_states and verdict.get("wanted_state") in self.states:
            self.send_state(server, result, self.states[verdict["wanted_state"]])
        return verdict

    def send_state(self, server, result, state):
        return wire.call(server.port, self.key, "PUT", f"/v1/stretch-states/{result.id}", state)[0]

    def run_in_pieces(self, ticket, share_of=lambda place: 1, spoil=lambda place, piece: piece):
        """From each frame to the next it runs a share of the steps, and then rewrites the clock.
        `spoil` may change each piece, which is a Result."""
        terms = wire.fields(ticket)
        unit, listed = terms["unit"], {each["name"]: each["sha256"] for each in terms["inputs"]}
        state, files, stretches, pieces = self.inputs[listed["state"]], {}, [], []
        for place in range(unit["steps"] // unit["frame_steps"]):
            first_step = unit["first_step"] + place * unit["frame_steps"]
            piece = spoil(place, self._run_piece(ticket, state, first_step, share_of(place)))
            stretch = {"first_step": first_step, "seed": piece.manifest_fields["seeds"][0]}
            if pieces:
                self.states[wire.sha256(state)] = state
                stretch["start"] = {
                    "name": "state",
                    "sha256": wire.sha256(state),
                    "size": len(state),
                }
                stretch["offsets"] = {name: len(data) for name, data in files.items()}
            stretches.append(stretch)
            pieces.append(piece)
            state = piece.files["state"]
            files = {
                name: files.get(name, b"") + piece.files[name] for name in ("frames", "series")
            }
        if self.kind and not is_replay(ticket):
            files["stretches"] = json.dumps({"kind": self.kind, "stretches": stretches}).encode()
        first, last = (pieces[place].manifest_fields["energies"] for place in (0, -1))
        fields = {
            "steps": unit["steps"],
            "energies": last | {"start_potential": first["start_potential"]},
        }
        return Result(self, ticket, {"state": state} | files, fields)

    def _run_piece(self, ticket, start, first_step, share):
        with tempfile.TemporaryDirectory() as folder:
            job = json.loads(self.job(ticket, folder))
            unit, due = job["unit"], job["unit"]["frame_steps"]
            steps = round(share * due)
            if first_step > unit["first_step"]:
                unit.pop("draw_velocities_at", None)
            unit.pop("replay", None)
            unit |= {"first_step": first_step, "steps": steps, "stretch_steps": due}
            began = wire.State(start)
            if steps < due:
                unit |= {"first_step": 0, "frame_steps": steps, "series_steps": steps}
                start = wire.State(start)
                start.step = 0
                start = start.encode()
            Path(job["inputs"]["state"]).write_bytes(start)
            output = run("foldpost-core", "run", input=json.dumps(job) + "\n").stdout
            files = {
                name: Path(folder, name).read_bytes() for name in ("state", "frames", "series")
            }
        self.steps_computed += steps
        piece = Result(self, ticket, files, json.loads(output.splitlines()[-1])["result"])
        return with_clock(piece, began, due, steps) if steps < due else piece


def with_clock(piece, began, due, steps):
    """As if it had taken `due` steps from `began`."""
    end = wire.State(piece.files["state"])
    end.step, end.time = began.step + due, began.time + (end.time - began.time) * due / steps
    frame, row = piece.files["frames"], piece.files["series"]
    return piece.changed(
        {
            "state": end.encode(),
            "frames": frame[:8] + struct.pack(">if", end.step, end.time) + frame[16:],
            "series": struct.pack("<d", end.time) + row[8:],
        }
    )


def with_invented_frame(place, piece):
    def invent(frames):
        frames["xyz"] += CHANCE.normal(0, 0.02, frames["xyz"].shape).astype(numpy.float32)

    # The last frame is checked against the end state.
    return with_frames(piece, invent) if place < 9 else piece


def with_flipped_bit(piece):
    def flip(state):
        components = state.velocities.view(numpy.uint64).reshape(-1)
        components[next(FLIPS) % len(components)] ^= 1 << 30

    return piece.with_state(flip)


class Calendar:
    """Moves a server's clock on, so that audits come due."""

    def __init__(self, server):
        self.server, self.hours = server, 0

    def wait(self, hours):
        """Once the server has judged the replays that are back."""
        count = "SELECT count(*) FROM audits WHERE due_at = 0"
        wait_for(lambda: self.server.sql(count).stdout == "0\n", "the audits to be judged")
        self.hours += hours
        self.server.clock.shift(self.hours * HOUR_MS)

    def take_replay(self, donor):
        """For a server that has no other work."""
        self.wait(8)
        ticket = donor.take(self.server)
        assert is_replay(ticket)
        return ticket

    def replay(self, donor):
        result = donor.run_unit(self.take_replay(donor))
        donor.complete(self.server, result)
        return result


def verdict_of(server, result):
    """The one that stands."""
    return wire.call_json(server.port, server.key, "GET", f"/v1/staff/tickets/{result.id}")[
        "verdict"
    ]


def wait_for_verdict(server, result, **expected):
    def find():
        verdict = verdict_of(server, result)
        return expected.items() <= verdict.items() and verdict

    return wait_for(find, f"a verdict with {expected}")
