"""A host that a test drives call by call, so that it can do what the real client never would."""

import contextlib
import json
import secrets
import tempfile
from pathlib import Path

from rig import wire
from rig.processes import run, wait_for

RESULT_FILES = ("state", "frames", "globals", "series", "stretches")


class Result:
    """A real result, with whatever changes a test has asked for."""

    def __init__(self, host, ticket, files, manifest_fields):
        self.host, self.ticket, self.files, self.manifest_fields = (
            host,
            ticket,
            files,
            manifest_fields,
        )
        self.id = wire.fields(ticket)["id"]
        listed = [
            {"name": name, "sha256": wire.sha256(data), "size": len(data)}
            for name, data in files.items()
        ]
        self.manifest = host.key.sign(
            "manifest", {"ticket": self.id, "files": listed} | manifest_fields
        )
        self.hash = wire.record_hash(self.manifest)
        self.stream = b"".join(files.values())

    def changed(self, files=None, **manifest_fields):
        return Result(
            self.host,
            self.ticket,
            self.files | (files or {}),
            self.manifest_fields | manifest_fields,
        )

    def with_state(self, change):
        state = wire.State(self.files["state"])
        change(state)
        return self.changed({"state": state.encode()})


class Host:
    def __init__(self, name="ada", team=7, key=None, donor=None):
        self.name, self.team = name, team
        self.key = key or wire.Key()
        self.donor = donor or wire.Key()
        self.inputs = {}
        # With a kind, its results have stretches, and it keeps their states by hash.
        self.kind, self.states = None, {}

    def call(self, server, method, target, body=None):
        return wire.call_json(server.port, self.key, method, target, body)

    def work_request(self):
        return {
            "id": secrets.token_hex(16),
            "grant": self.donor.sign("host-grant", {"host": self.key.public}),
            "name": self.name,
            "team": self.team,
            "device": "cpu",
            "traits": {"platform": "cpu", "records_series": True},
            "records_globals": True,
        }

    def ask(self, server, request=None):
        """A ticket, or None."""
        return self.call(server, "POST", "/v1/tickets", request or self.work_request()).get(
            "ticket"
        )

    def ask_with(self, server, **fields):
        """The unit that a request with these fields gets, or the reason for none."""
        if "traits" in fields:
            fields["traits"] = {"records_series": True} | fields["traits"]
        reply = self.call(server, "POST", "/v1/tickets", self.work_request() | fields)
        return (
            wire.fields(reply["ticket"])["unit"] if "ticket" in reply else reply["retry"]["reason"]
        )

    def beat(self, server, ticket, steps):
        """Why the unit is asked back, or None."""
        heartbeat = {"ticket": wire.fields(ticket)["id"], "steps": steps}
        return self.call(server, "POST", "/v1/heartbeats", heartbeat).get("hand_back")

    def take(self, server):
        """Waits for a ticket, and downloads its inputs."""
        return self.fetch(
            server, wait_for(lambda: self.ask(server), f"a ticket from {server.name}")
        )

    def fetch(self, server, ticket):
        for file in wire.fields(ticket)["inputs"]:
            if file["sha256"] not in self.inputs:
                _, data = wire.call(server.port, self.key, "GET", f"/v1/blobs/{file['sha256']}")
                assert wire.sha256(data) == file["sha256"]
                self.inputs[file["sha256"]] = data
        return ticket

    def job(self, ticket, folder, steps=None):
        """A line for the core, with the inputs put in `folder`."""
        terms = wire.fields(ticket)
        inputs = {file["name"]: f"{folder}/{file['sha256']}" for file in terms["inputs"]}
        for path in map(Path, inputs.values()):
            path.write_bytes(self.inputs[path.name])
        unit = terms["unit"] | ({"steps": steps} if steps else {})
        job = {"unit": unit, "limits": terms["limits"], "inputs": inputs, "folder": str(folder)}
        return json.dumps(job | {"device": "cpu", "kind": self.kind}) + "\n"

    def compute(self, ticket, steps=None, resumes_at=()):
        """Runs the real core, for the whole unit or its first `steps`, in one process or more."""
        with tempfile.TemporaryDirectory() as folder:
            for until in (*resumes_at, steps):
                output = run("foldpost-core", "run", input=self.job(ticket, folder, until)).stdout
            report = json.loads(output.splitlines()[-1])["result"]
            assert report["resumed_at"] == max(resumes_at, default=0)
            paths = [Path(folder, name) for name in RESULT_FILES]
            files = {path.name: path.read_bytes() for path in paths if path.exists()}
            for path in Path(folder).glob("stretch-*"):
                self.states[path.name.removeprefix("stretch-")] = path.read_bytes()
        return Result(
            self, ticket, files, {key: report[key] for key in ("steps", "energies", "seeds")}
        )

    def failure(self, ticket):
        return Result(self, ticket, {}, {"steps": 0, "failure": "it blew up"})

    def release(self, ticket):
        return Result(self, ticket, {}, {"steps": 0})

    def work(self, server):
        return self.compute(self.take(server))

    def complete(self, server, result=None):
        """Returns a result, or a new one, and gives its verdict."""
        result = result or self.work(server)
        self.send(server, result)
        asked = server.port, server.key, "GET", f"/v1/staff/tickets/{result.id}"
        return wait_for(lambda: wire.call_json(*asked).get("verdict"), "a verdict")

    def offer(self, server, result):
        return self.call(
            server, "POST", "/v1/offers", {"ticket": result.ticket, "manifest": result.manifest}
        )

    def upload(self, server, result, offset, data=None):
        body = result.stream[offset:] if data is None else data
        return self.call(server, "PUT", f"/v1/results/{result.hash}?offset={offset}", body)

    @contextlib.contextmanager
    def midway(self, server, result):
        """Gives an upload of which the server has stored a part, and the bytes still to send."""
        self.offer(server, result)
        unsent = bytearray(result.stream)
        with contextlib.closing(wire.begin_upload(server, self, result)) as connection:
            # It stores what it has when a byte comes after a second or more.
            wait_for(
                lambda: connection.send(bytes([unsent.pop(0)])) or server.uploaded_bytes(),
                "a part to be stored",
            )
            yield connection, unsent

    def send(self, server, result):
        """The server's last reply."""
        reply = self.offer(server, result)
        return self.upload(server, result, reply["send"]["offset"]) if "send" in reply else reply

    def deliver(self, server, result):
        """The receipt's fields."""
        reply = self.send(server, result)
        assert "receipt" in reply, wire.fields(reply["refusal"]) if "refusal" in reply else reply
        assert wire.signer(reply["receipt"]) in server.network.public_keys()
        return wire.fields(reply["receipt"])
