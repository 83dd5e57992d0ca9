"""A real client, driven with the commands that volunteers use."""

import json

from rig import wire
from rig.host import Host
from rig.processes import Daemon, configure, find_children, run, run_json, wait_for


class Client(Daemon):
    def __init__(self, folder):
        super().__init__(folder)
        self.environment["XDG_CONFIG_HOME"] = f"{folder}.config"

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
        # Tests run side by side, and perhaps on a laptop.
        self.configure(pause_on_battery=False, priority="normal")

    def configure(self, **settings):
        configure(self.folder / "client.toml", settings)

    def command(self, *arguments):
        options = {"env": self.full_environment()}
        return run("foldpost-client", *arguments, "--dir", self.folder, **options).stdout

    def set(self, *options, **settings):
        """With `config`. None puts a setting back to its default."""
        for key, value in settings.items():
            self.command("config", key, "--unset" if value is None else value, *options)

    def start(self, units=None, device="cpu"):
        limit = [] if units is None else ["--units", units]
        choice = [] if device is None else ["--device", device]
        self.launch("foldpost-client", "run", *choice, "--dir", self.folder, *limit)

    def run(self, units):
        self.start(units)
        assert self.wait() == 0, self.log

    def page(self, kind="url"):
        """A link to the running client's page."""
        asking = "foldpost-client", "page", "--json", "--dir", self.folder
        return json.loads(wait_for(lambda: run(*asking, check=False).stdout, "the page"))[kind]

    def status(self):
        return run_json("foldpost-client", "status", "--dir", self.folder)

    def device(self, name="cpu"):
        return next((each for each in self.status()["devices"] if each["id"] == name), {})

    def wait_for_device(self, state, reason="", name="cpu"):
        def find():
            assert self.process.poll() is None, self.log
            device = self.device(name)
            return device.get("state") == state and reason in device.get("reason", "") and device

        return wait_for(find, f"{name} to be {state}: {reason}")

    def wait_for_steps(self, least=1):
        """Gives a running unit's status."""

        def find():
            running = [each for each in self.status()["units"] if each["stage"] == "running"]
            return [each for each in running if each["steps_done"] >= least and each["ns_per_day"]]

        return wait_for(find, f"a unit to be past {least} steps")[0]

    def wait_for_receipts(self, count):
        wait_for(lambda: self.status()["receipts"] >= count, f"{count} receipts")

    def activity(self):
        try:
            return json.loads((self.folder / "activity.json").read_text())
        except FileNotFoundError:
            return {}

    def checkpointed(self):
        return self.activity().get("running", {}).get("progress", {}).get("checkpointed", 0)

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

    def hold_result(self, server, change=lambda result: result):
        """Leaves the folder as if the client had finished a unit and been stopped."""
        return self.keep_result(change(self.host.compute(self.hold_unit(server))))

    def keep_result(self, result):
        unit = self.folder / "units" / result.id
        for name, data in result.files.items():
            (unit / "work" / name).write_bytes(data)
        (unit / "manifest.json").write_text(json.dumps(result.manifest))
        return result

    def cores(self):
        """Those that are running a unit."""
        return find_children(self.process.pid, "core\0run")

    def core_id(self):
        return wait_for(self.cores, "the core to start")[0]
