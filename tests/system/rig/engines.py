"""An S3 store and PostgreSQL servers, as staff would run them beside Foldpost."""

import contextlib
import http.client
import json
import secrets
import signal
import subprocess
from pathlib import Path

from rig.processes import BUILD, PATIENCE_S, Daemon, free_port, wait_for

TOOLS = BUILD / "libexec/postgresql"
# PostgreSQL will not run as root.
AS_USER = ["unshare", "--map-user=1000"]


class Store(Daemon):
    """SeaweedFS on loopback. Tests look into it through its filer, which needs no signature."""

    def __init__(self, folder):
        super().__init__(folder)
        self.bin, self.stand_ins = TOOLS, []
        self._port_claims = []
        self.ports = {
            f"{part}.port{kind}": free_port(self._port_claims)
            for part in ("master", "volume", "filer", "s3")
            for kind in ("", ".grpc")
        }
        self.secret = secrets.token_hex(16)
        folder.mkdir()
        identities = [
            {
                "name": name,
                "credentials": [{"accessKey": name, "secretKey": self.secret}],
                "actions": actions,
            }
            for name, actions in {"foldpost": ["Admin"], "reader": ["Read", "List"]}.items()
        ]
        (folder / "s3.json").write_text(json.dumps({"identities": identities}))

    def start(self):
        options = self.ports | {
            "dir": self.folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.peers": "none",
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 1000,
            "volume.max": 20,
            "s3.config": self.folder / "s3.json",
            "s3.port.iceberg": 0,
        }
        self.launch("weed", "server", "-s3", *(f"-{key}={value}" for key, value in options.items()))

        def is_up():
            assert self.process.poll() is None, self.log
            with contextlib.suppress(OSError):
                is_listening = self._call("s3", "GET", "/status")[0] == 200
                return is_listening and self.write("ready", secrets.token_bytes(9000))

        wait_for(is_up, "SeaweedFS to start")

    def kill(self):
        super().kill()
        for port in self.ports.values():
            for socket in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                socket.unlink()

    def settings(self, prefix):
        return {
            "store": f"s3://foldpost/{prefix}",
            "store_endpoint": f"http://127.0.0.1:{self.ports['s3.port']}",
            "store_access_key": "foldpost",
            "store_secret_key": self.secret,
        }

    def _call(self, part, method, target, body=None):
        connection = http.client.HTTPConnection("127.0.0.1", self.ports[f"{part}.port"], PATIENCE_S)
        with contextlib.closing(connection):
            connection.request(method, target, body)
            reply = connection.getresponse()
            return reply.status, reply.read()

    def read(self, key):
        status, body = self._call("filer", "GET", f"/buckets/foldpost/{key}")
        return body if status == 200 else None

    def write(self, key, data):
        return self._call("filer", "PUT", f"/buckets/foldpost/{key}", data)[0] == 201

    def remove(self, key):
        assert self._call("filer", "DELETE", f"/buckets/foldpost/{key}?recursive=true")[0] == 204


class Postgres(Daemon):
    """With `primary`, its synchronous standby."""

    def __init__(self, folder, primary=None):
        super().__init__(folder)
        self.bin, self.stand_ins, self.launcher = TOOLS, [], AS_USER
        self.port = free_port()
        self.url = f"postgresql://foldpost@127.0.0.1:{self.port}/postgres"
        making = (
            ["pg_basebackup", "-R", "--checkpoint=fast", "-d", primary.url]
            if primary
            else ["initdb", "-Ufoldpost", "-EUTF8", "--no-locale"]
        )
        command = [*AS_USER, TOOLS / making[0], *making[1:], "--no-sync", "-D", folder]
        subprocess.run(command, check=True, capture_output=True)
        self.start()
        if primary:
            primary.sql("ALTER SYSTEM SET synchronous_standby_names = '*'")
            primary.sql("SELECT pg_reload_conf()")
            state = "SELECT sync_state FROM pg_stat_replication"
            wait_for(lambda: primary.sql(state) == "sync", "the standby to be waited for")

    def start(self):
        def is_up():
            # After a kill, it will not start until the last of its children has noticed.
            if self.process is None or self.process.poll() is not None:
                self.process = None
                self.launch("postgres", "-D", self.folder, "-h127.0.0.1", "-p", self.port, "-k", "")
            return self.sql("SELECT 1") == "1"

        wait_for(is_up, "PostgreSQL to start")

    def sql(self, statement):
        command = [TOOLS / "psql", "-XAt", self.url, "-c", statement]
        return subprocess.run(command, capture_output=True, text=True).stdout.strip()

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        assert self.wait() == 0, self.log
