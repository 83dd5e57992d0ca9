"""Networks of real servers and clients, set up with the commands that people use."""

import contextlib
import copy
import http.client
import json
import os
import secrets
import shutil
import signal
import subprocess

from rig import wire
from rig.client import Client
from rig.engines import AS_USER, TOOLS, Postgres
from rig.person import Person
from rig.processes import (
    BIN,
    ENVIRONMENT,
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
        self.url = url or f"https://127.0.0.1:{self.public_port}"
        self.make_folder()
        self.processes = [self]
        self.store = self.prefix = self.postgres = None

    def make_folder(self):
        run(
            "foldpost",
            *("server", "init", self.folder, "--role", self.role, "--name", self.name),
            *("--url", self.url, "--listen", f"127.0.0.1:{self.port}"),
            *("--web", f"127.0.0.1:{self.web_port}"),
        )
        self.key = wire.Key.load(self.folder / "server.key")

    def lose_disk(self):
        self.lost_settings = (self.folder / "server.toml").read_text()
        self.kill()
        wait_for(
            lambda: not (self.folder / "postgres/postmaster.pid").exists(), "PostgreSQL to stop"
        )
        shutil.rmtree(self.folder)

    def replace(self):
        """A new folder and key for a server that has lost its disk, with its old settings."""
        self.make_folder()
        (self.folder / "server.toml").write_text(self.lost_settings)
        run("foldpost", "network", "replace-key", self.network.root, self.folder)

    def rebuild(self, peer):
        self.replace()
        command = ("server", "rebuild", self.folder, "--from", peer.name, "--json")
        return json.loads(run("foldpost", *command, timeout=600).stdout)

    def use_store(self, store):
        self.store, self.prefix = store, f"{secrets.token_hex(4)}/{self.name}"
        self.configure(**store.settings(self.prefix))

    def use_database(self):
        self.postgres = self.network.postgres(f"{self.name}-postgres")
        self.configure(database=self.postgres.url)

    def twin(self):
        """Another process of this server, in a folder of its own."""
        twin = copy.copy(self)
        Daemon.__init__(twin, self.network.folder / f"{self.name}-{len(self.processes) + 1}")
        twin.folder.mkdir()
        for name in ("server.toml", "server.key", "directory.json"):
            shutil.copy(self.folder / name, twin.folder)
        twin.port, twin.web_port = free_port(), free_port()
        twin.configure(listen=f"127.0.0.1:{twin.port}", web=f"127.0.0.1:{twin.web_port}")
        self.processes.append(twin)
        return twin

    def configure(self, **settings):
        configure(self.folder / "server.toml", settings)

    def start(self):
        self.network.start(self)

    def is_healthy(self):
        assert self.process.poll() is None, self.log
        with contextlib.suppress(OSError):
            return self.web("/healthz")[0] == 200

    def is_serving(self):
        """As the leader, or as a replica that reaches it."""
        if len(self.processes) == 1:
            return self.is_healthy()
        assert self.process.poll() is None, self.log
        with contextlib.suppress(OSError, http.client.HTTPException):
            return wire.call(self.port, self.key, "GET", "/v1/directory")[0] == 200

    def leader(self):
        def find():
            return [each for each in self.processes if each.process and each.is_healthy()]

        return wait_for(find, f"a process to lead {self.name}")[0]

    def web(self, target, port=None):
        with contextlib.closing(
            http.client.HTTPConnection("127.0.0.1", port or self.web_port, PATIENCE_S)
        ) as connection:
            connection.request("GET", target)
            reply = connection.getresponse()
            return reply.status, reply.read()

    def stats(self, kind="user"):
        """The rows of a stats file, without its two heading lines."""
        leader = self.leader() if len(self.processes) > 1 else self
        status, body = leader.web(f"/daily_{kind}_summary.txt")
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

    def debug_run(self, path, *options):
        """The command, which waits for the outcome."""
        adding = [BIN / "foldpost", "project", "add", path, "--name=trial", "--debug", *options]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            [*adding, "--server", self.folder], text=True, env=ENVIRONMENT, **pipes
        )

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

    def journal(self, with_notes=False):
        """As a peer would read it. Projects' notes come in their own time."""
        envelopes, query = {}, {}
        while True:
            page = wire.call_json(self.port, self.key, "POST", "/v1/journal", query)
            envelopes |= {wire.record_hash(each): each for each in page["records"]}
            if page["at_end"]:
                return [
                    each
                    for each in envelopes.values()
                    if with_notes or ".project-" not in each["payloadType"]
                ]
            query = {"after": page["next"]}

    def records(self, kind):
        """Without the receipts for second copies."""
        of_kind = [each for each in self.journal() if each["payloadType"].endswith(f".{kind}+json")]
        return [each for each in map(wire.named_fields, of_kind) if not each.get("is_copy")]

    def wait_for_copies(self):
        """Until this work server knows that another has each of its results."""
        self.wait_for_status(one_copy={"results": 0})

    def count_records(self, kind):
        of_kind = f"type LIKE '%.{kind}+json' AND payload NOT LIKE '%\"is_copy\"%'"
        return int(self.sql(f"SELECT count(*) FROM journal WHERE {of_kind}").stdout)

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

    def object_of(self, digest):
        return f"{self.prefix}/{digest[:2]}/{digest}"

    def stored(self, digest):
        """The file's bytes, or None."""
        if self.store:
            return self.store.read(self.object_of(digest))
        return self.blob(digest).read_bytes() if self.blob(digest).exists() else None

    def uploaded_bytes(self):
        """Of the uploads that are part of the way."""
        return sum(file.stat().st_size for file in self.folder.glob("uploads/*"))

    def spoil_start_of(self, result):
        """So that the result cannot be checked. Gives the file's hash."""
        inputs = wire.fields(result.ticket)["inputs"]
        start = next(each["sha256"] for each in inputs if each["name"] == "state")
        self.blob(start).write_bytes(b"rot")
        return start

    def holds(self, result):
        return all(self.stored(wire.sha256(data)) is not None for data in result.files.values())

    def postgres_id(self):
        return int((self.folder / "postgres/postmaster.pid").read_text().split()[0])

    def crash_database(self):
        """A server starts its private one again by itself."""
        if self.postgres:
            self.postgres.kill()
            self.postgres.start()
        else:
            os.kill(self.postgres_id(), signal.SIGKILL)

    @contextlib.contextmanager
    def postgres_alone(self, *options):
        """Runs the stopped server's private database. Gives its connection string."""
        command = [*AS_USER, TOOLS / "postgres", "-D."]
        with subprocess.Popen([*command, *options], cwd=self.folder / "postgres") as postgres:
            try:
                wait_for(lambda: self.sql("SELECT 1").returncode == 0, "PostgreSQL to start")
                yield f"host=/proc/{postgres.pid}/cwd user=foldpost dbname=postgres"
            finally:
                postgres.send_signal(signal.SIGINT)

    def psql(self, *arguments):
        private = "host=/proc/self/cwd user=foldpost dbname=postgres"
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(
            [TOOLS / "psql", "-XAt", self.postgres.url if self.postgres else private, *arguments],
            cwd=None if self.postgres else self.folder / "postgres",
            text=True,
            **pipes,
        )

    def sql(self, statement):
        session = self.psql("-c", statement)
        output = session.communicate()
        return subprocess.CompletedProcess(statement, session.returncode, *output)


class Network:
    def __init__(self, folder, blank_postgres=None):
        """This release's servers copy `blank_postgres`, which is quicker than making one."""
        self.folder, self.blank_postgres = folder, blank_postgres
        self.root = folder / "net"
        self.servers, self.clients, self.databases = [], [], []
        run("foldpost", "network", "init", self.root)

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.close()

    def for_clients_in(self, folder):
        """The same network, which closes only the clients that it makes from now on."""
        view = copy.copy(self)
        view.folder, view.servers, view.clients, view.databases = folder, [], [], []
        return view

    def add(self, name, role, behind_proxy=False, url=None):
        server = Server(self, name, role, behind_proxy, url)
        run("foldpost", "network", "add", self.root, server.folder)
        self.servers.append(server)
        return server

    def start(self, *servers):
        for server in servers:
            is_private = "\ndatabase =" not in (server.folder / "server.toml").read_text()
            is_new = is_private and not (server.folder / "postgres").exists()
            if self.blank_postgres and is_new and server.bin == BIN:
                subprocess.run(["cp", "-a", self.blank_postgres, server.folder], check=True)
            server.launch(f"foldpost-{server.role}", server.folder)
        for server in servers:
            wait_for(server.is_serving, f"{server.name} to serve")

    def postgres(self, name, primary=None):
        self.databases.append(Postgres(self.folder / name, primary))
        return self.databases[-1]

    def processes(self):
        return [process for server in self.servers for process in server.processes]

    def public_keys(self):
        return [server.key.public for server in self.servers]

    def link(self):
        return run("foldpost", "network", "link", self.root).stdout.strip()

    def unjoined_client(self):
        self.clients.append(Client(self.folder / f"client{len(self.clients)}"))
        return self.clients[-1]

    def client(self, name="ada", team=7, *options):
        client = self.unjoined_client()
        client.join(self.link(), name, team, *options)
        return client

    def describe(self, **details):
        run("foldpost", "network", "set", self.root, *flags_of(details))
        self.publish()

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
            problems = server.audit()["problems"]
            assert problems == [], f"{server.name}: {problems}"

    def close(self):
        """Everything must stop cleanly, and leave no process behind."""
        daemons = [
            each for each in self.clients + self.processes() + self.databases if each.process
        ]
        try:
            for daemon in daemons:
                daemon.stop()
        finally:
            for daemon in daemons:
                if daemon.process:
                    daemon.kill()
        wait_for(lambda: not processes_in(self.folder), "every process to end")
