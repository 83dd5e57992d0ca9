"""Networks of real servers and clients, set up with the commands that people use."""

import contextlib
import http.client
import json
import signal
import subprocess

from rig import wire
from rig.client import Client
from rig.person import Person
from rig.processes import (
    BUILD,
    PATIENCE_S,
    Daemon,
    configure,
    error_of,
    free_port,
    processes_in,
    run,
    run_json,
    wait_for,
)


def flags_of(options):
    return [
        f"--{key.replace('_', '-')}" + ("" if value is True else f"={value}")
        for key, value in options.items()
    ]


class Server(Daemon):
    def __init__(self, network, name, role, behind_proxy, url):
        super().__init__(network.folder / name)
        self.network, self.name, self.role = network, name, role
        self.port, self.web_port = free_port(), free_port()
        self.public_port = free_port() if behind_proxy else self.port
        run(
            "foldpost",
            *("server", "init", self.folder, "--role", role, "--name", name),
            *(
                "--url",
                url or f"https://127.0.0.1:{self.public_port}",
                "--listen",
                f"127.0.0.1:{self.port}",
            ),
            *("--web", f"127.0.0.1:{self.web_port}"),
        )
        self.key = wire.Key.load(self.folder / "server.key")

    def configure(self, **settings):
        configure(self.folder / "server.toml", settings)

    def start(self):
        self.network.start(self)

    def is_healthy(self):
        assert self.process.poll() is None, self.log
        with contextlib.suppress(OSError):
            return self.web("/healthz")[0] == 200

    def web(self, target, port=None):
        with contextlib.closing(
            http.client.HTTPConnection("127.0.0.1", port or self.web_port, PATIENCE_S)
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

    def audit(self):
        done = run("foldpost", "audit", "--json", "--server", self.folder, check=False, timeout=600)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    def wait_for_status(self, **expected):
        wait_for(lambda: expected.items() <= self.status().items(), f"{expected} on {self.name}")

    def restart(self, **settings):
        self.stop()
        self.configure(**settings)
        self.start()

    def add_project(self, path, name="argon", **options):
        options = {"steps": 200, "frame_steps": 50, "credit": 1000} | options
        return self.staff("project", "add", path, "--name", name, *flags_of(options))

    def project(self, name="argon"):
        return self.staff("project", "status", name)

    def budgets(self):
        return self.staff("budget", "show")

    def group(self, name):
        return next(each for each in self.budgets()["groups"] if each["name"] == name)

    def set_budget(self, name, **options):
        return self.staff("budget", "set", name, *flags_of(options))

    def complaint(self, *arguments):
        """What a staff command that must fail says."""
        return error_of("foldpost", *arguments, "--server", self.folder)

    def export(self, name="argon", *options):
        out = self.network.folder / f"export-{name}"
        self.staff("project", "export", name, out, *options)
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

    def count_records(self, kind):
        return int(self.sql(f"SELECT count(*) FROM journal WHERE type LIKE '%.{kind}+json'").stdout)

    def ledger(self):
        """Points by ticket."""
        rows = self.sql("SELECT encode(ticket, 'hex'), points FROM ledger").stdout.split()
        return {ticket: int(points) for ticket, points in (row.split("|") for row in rows)}

    def verdict(self, result):
        def find():
            return [each for each in self.records("verdict") if each["manifest"] == result.hash]

        return wait_for(find, f"a verdict on {self.name}")[0]

    def blob(self, digest):
        return self.folder / "blobs" / digest[:2] / digest

    def uploaded_bytes(self):
        """Of the uploads that are part of the way."""
        return sum(file.stat().st_size for file in self.folder.glob("uploads/*/file-*"))

    def spoil_start_of(self, result):
        """So that the result cannot be checked."""
        inputs = wire.fields(result.ticket)["inputs"]
        self.blob(next(each["sha256"] for each in inputs if each["name"] == "state")).write_bytes(
            b"rot"
        )

    def holds(self, result):
        return all(self.blob(wire.sha256(data)).exists() for data in result.files.values())

    def postgres_id(self):
        return int((self.folder / "postgres/postmaster.pid").read_text().split()[0])

    @contextlib.contextmanager
    def postgres_alone(self, *options):
        """Runs the stopped server's private database. Gives its connection string."""
        command = ["unshare", "--map-user=1000", BUILD / "libexec/postgresql/postgres", "-D."]
        with subprocess.Popen([*command, *options], cwd=self.folder / "postgres") as postgres:
            try:
                wait_for(lambda: self.sql("SELECT 1").returncode == 0, "PostgreSQL to start")
                yield f"host=/proc/{postgres.pid}/cwd user=foldpost dbname=postgres"
            finally:
                postgres.send_signal(signal.SIGINT)

    def psql(self, *arguments):
        command = [BUILD / "libexec/postgresql/psql", "-XAt", "-h/proc/self/cwd", "-Ufoldpost"]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(
            [*command, "postgres", *arguments], cwd=self.folder / "postgres", text=True, **pipes
        )

    def sql(self, statement):
        session = self.psql("-c", statement)
        output = session.communicate()
        return subprocess.CompletedProcess(statement, session.returncode, *output)


class Network:
    def __init__(self, folder):
        self.folder = folder
        self.root = folder / "net"
        self.servers, self.clients = [], []
        run("foldpost", "network", "init", self.root)

    def add(self, name, role, behind_proxy=False, url=None):
        server = Server(self, name, role, behind_proxy, url)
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

    def person(self, name, group=None):
        """A member of staff, signed in and made known to the running servers."""
        person = Person(self, name)
        run(
            "foldpost",
            "staff",
            "add",
            self.root,
            person.card,
            *(["--group", group] if group else []),
        )
        self.publish()
        return person

    def publish(self):
        run("foldpost", "network", "publish", self.root)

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
            assert server.audit()["problems"] == []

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
