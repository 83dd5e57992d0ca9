"""Networks of real servers and clients, set up with the commands that people use."""

import contextlib
import http.client
import json
import subprocess

from rig import wire
from rig.host import Host
from rig.processes import (
    BUILD,
    Daemon,
    find_child,
    free_port,
    processes_in,
    run,
    run_json,
    wait_for,
)


class Server(Daemon):
    def __init__(self, network, name, role, behind_proxy):
        super().__init__(network.folder / name)
        self.network, self.name, self.role = network, name, role
        self.port, self.web_port = free_port(), free_port()
        self.public_port = free_port() if behind_proxy else self.port
        run(
            "foldpost",
            *("server", "init", self.folder, "--role", role, "--name", name),
            *(
                "--url",
                f"https://127.0.0.1:{self.public_port}",
                "--listen",
                f"127.0.0.1:{self.port}",
            ),
            *("--web", f"127.0.0.1:{self.web_port}"),
        )
        self.key = wire.Key.load(self.folder / "server.key")

    def configure(self, **settings):
        with (self.folder / "server.toml").open("a") as file:
            file.writelines(f"{name} = {json.dumps(value)}\n" for name, value in settings.items())

    def start(self):
        self.network.start(self)

    def is_healthy(self):
        assert self.process.poll() is None, self.log
        with contextlib.suppress(OSError):
            return self.web("/healthz")[0] == 200

    def web(self, target):
        with contextlib.closing(
            http.client.HTTPConnection("127.0.0.1", self.web_port)
        ) as connection:
            connection.request("GET", target)
            reply = connection.getresponse()
            return reply.status, reply.read()

    def stats(self, kind="user"):
        """The rows of a stats file, without its two heading lines."""
        status, body = self.web(f"/daily_{kind}_summary.txt")
        assert status == 200
        return [line.split("\t") for line in body.decode().split("\n")[2:-1]]

    def staff(self, *arguments):
        return run_json("foldpost", *arguments, "--server", self.folder)

    def status(self):
        return self.staff("status")

    def add_project(self, path, name="argon", **options):
        options = {"steps": 200, "frame_steps": 50, "credit": 1000} | options
        flags = [
            f"--{key.replace('_', '-')}" + ("" if value is True else f"={value}")
            for key, value in options.items()
        ]
        return self.staff("project", "add", path, "--name", name, *flags)

    def project(self, name="argon"):
        return self.staff("project", "status", name)

    def export(self, name="argon"):
        out = self.network.folder / f"export-{name}"
        self.staff("project", "export", name, out)
        return out

    def journal(self):
        """All of it, read as a peer would."""
        envelopes, query = {}, {}
        while True:
            page = wire.call_json(self.port, self.key, "POST", "/v1/journal", query)
            envelopes |= {wire.record_hash(each): each for each in page["records"]}
            if page["at_end"]:
                return list(envelopes.values())
            query = {"after": page["next"]}

    def records(self, kind):
        return [
            wire.fields(each)
            for each in self.journal()
            if each["payloadType"].endswith(f".{kind}+json")
        ]

    def verdict(self, result):
        def find():
            return [each for each in self.records("verdict") if each["manifest"] == result.hash]

        return wait_for(find, f"a verdict on {self.name}")[0]

    def blob(self, digest):
        return self.folder / "blobs" / digest[:2] / digest

    def postgres_id(self):
        return int((self.folder / "postgres/postmaster.pid").read_text().split()[0])

    def sql(self, statement):
        command = [
            BUILD / "libexec/postgresql/psql",
            "-XAt",
            "-h/proc/self/cwd",
            "-Ufoldpost",
            "postgres",
        ]
        return subprocess.run(
            [*command, "-c", statement],
            cwd=self.folder / "postgres",
            capture_output=True,
            text=True,
        )


class Client(Daemon):
    def join(self, link, name, team, *options):
        run(
            "foldpost-client",
            "join",
            link,
            "--name",
            name,
            "--team",
            team,
            "--dir",
            self.folder,
            *options,
        )
        donor = wire.Key.of_passkey((self.folder / "passkey").read_text())
        self.host = Host(name, team, wire.Key.load(self.folder / "host.key"), donor)

    def start(self, units=None):
        limit = [] if units is None else ["--units", units]
        self.launch("foldpost-client", "run", "--device", "cpu", "--dir", self.folder, *limit)

    def run(self, units):
        self.start(units)
        assert self.wait() == 0, self.log

    def status(self):
        return run_json("foldpost-client", "status", "--dir", self.folder)

    def waits(self):
        file = self.folder / "waits.json"
        return json.loads(file.read_text()) if file.exists() else {}

    def failures(self, server):
        return self.waits().get(server.name, {}).get("wait", {}).get("failures", 0)

    def hold_unit(self, server):
        """Leaves the folder as if the client had fetched a unit and been stopped."""
        ticket = self.host.take(server)
        unit = self.folder / "units" / wire.fields(ticket)["id"]
        (unit / "work").mkdir(parents=True)
        (unit / "ticket.json").write_text(json.dumps(ticket))
        (self.folder / "cache").mkdir(exist_ok=True)
        for digest, data in self.host.inputs.items():
            (self.folder / "cache" / digest).write_bytes(data)
        return ticket

    def hold_result(self, server):
        """Leaves the folder as if the client had finished a unit and been stopped."""
        result = self.host.compute(self.hold_unit(server))
        unit = self.folder / "units" / result.id
        for name, data in result.files.items():
            (unit / "work" / name).write_bytes(data)
        (unit / "manifest.json").write_text(json.dumps(result.manifest))
        return result

    def core_id(self):
        """Waits for a core that is running a unit."""
        return wait_for(lambda: find_child(self.process.pid, "core\0run"), "the core to start")


class Network:
    def __init__(self, folder):
        self.folder = folder
        self.root = folder / "net"
        self.servers, self.clients = [], []
        run("foldpost", "network", "init", self.root)

    def add(self, name, role, behind_proxy=False):
        server = Server(self, name, role, behind_proxy)
        run("foldpost", "network", "add", self.root, server.folder)
        self.servers.append(server)
        return server

    def start(self, *servers):
        for server in servers:
            server.launch(f"foldpost-{server.role}", server.folder)
        for server in servers:
            wait_for(server.is_healthy, f"{server.name} to serve")

    def public_keys(self):
        return [server.key.public for server in self.servers]

    def link(self):
        return run("foldpost", "network", "link", self.root).stdout.strip()

    def client(self, name="ada", team=7, *options):
        client = Client(self.folder / f"client{len(self.clients)}")
        self.clients.append(client)
        client.join(self.link(), name, team, *options)
        return client

    def running(self):
        return [server for server in self.servers if server.process]

    def wait_for_stats(self, rows):
        """Until every running server shows just these (name, score, units, team)."""
        expected = [list(map(str, row)) for row in rows]
        for server in self.running():
            wait_for(
                lambda server=server: server.stats() == expected, f"{expected} on {server.name}"
            )

    def audit(self):
        for server in self.running():
            assert server.staff("audit")["problems"] == []

    def close(self):
        """Everything must stop cleanly, and leave no process behind."""
        daemons = [each for each in self.clients + self.servers if each.process]
        try:
            for daemon in daemons:
                daemon.stop()
        finally:
            for daemon in daemons:
                if daemon.process:
                    daemon.kill()
        wait_for(lambda: not processes_in(self.folder), "every process to end")
