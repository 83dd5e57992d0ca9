"""Machines on a LAN of their own, each with an ordinary user and nothing of the checkout.

Each is a shell in its own network, mount, process and IPC namespaces.
"""

import json
import os
import select
import shutil
import subprocess
from pathlib import Path

from rig.processes import BUILD, ROOT, wait_for
from rig.tools import require_tool

IS_ROOT = os.geteuid() == 0
NOBODY = 65534
HOME = "/srv"
PATIENCE_S = 300
SET_UP = """
set -e
ip=$1 lan=$2 name=$3 address=$4 home=$5 hosts=$6
shift 6
$ip link add eth0 type veth peer name "$name" netns "$lan"
nsenter -t "$lan" -n $ip link set "$name" master lan up
$ip address add "$address/24" dev eth0
$ip link set eth0 up
$ip link set lo up
mount --bind "$hosts" /etc/hosts
mount --bind "$home" /srv
cd /srv
while [ "$1" != -- ]; do
  if [ -d "$1" ]; then mount -t tmpfs none "$1"; fi
  shift
done
shift
exec unshare --pid --ipc --fork --kill-child --mount-proc "$@"
"""


def places_to_hide(folder):
    """The checkout, the toolchain, the packages that it came from, and the other machines."""
    facts = next((BUILD / "env/conda-meta").glob("postgresql-*.json")).read_text()
    cache = Path(json.loads(facts)["link"]["source"]).parent
    return [(BUILD / "env").resolve(), ROOT, cache, folder, "/usr/local", "/tmp", "/dev/shm"]


class Machine:
    def __init__(self, lan, name, address):
        self.name, self.home = name, lan.folder / name
        self.home.mkdir()
        self._own(self.home)
        as_user = (
            [
                "setpriv",
                f"--reuid={NOBODY}",
                f"--regid={NOBODY}",
                "--clear-groups",
                "--pdeathsig=keep",
            ]
            if IS_ROOT
            else ["unshare", f"--map-user={NOBODY}", f"--map-group={NOBODY}"]
        )
        arguments = lan.ip, lan.holder.pid, name, address, self.home, lan.folder / "hosts"
        command = [*lan.enter, "unshare", "--net", "--mount", "sh", "-c", SET_UP, "sh", *arguments]
        self.shell = subprocess.Popen(
            list(map(str, [*command, *places_to_hide(lan.folder), "--", *as_user, "bash"])),
            env={"PATH": "/usr/bin:/bin", "HOME": HOME},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.run(f"test $(id -u) != 0 && test ! -e '{ROOT}/dev' && test ! -e '{BUILD}/env'")

    def _own(self, path):
        if IS_ROOT:
            os.chown(path, NOBODY, NOBODY)

    def receive(self, source, place="."):
        copy = (
            shutil.copytree(source, self.home / place)
            if source.is_dir()
            else shutil.copy(source, self.home / place)
        )
        self._own(copy)

    def attempt(self, command):
        """Gives its exit status and what it printed."""
        self.shell.stdin.write(
            f"rm -f ~/.output; {{ {command}\n}} </dev/null >~/.output 2>&1; echo $?\n"
        )
        self.shell.stdin.flush()
        assert select.select([self.shell.stdout], [], [], PATIENCE_S)[0], f"'{command}' hangs"
        return int(self.shell.stdout.readline()), (self.home / ".output").read_text()

    def run(self, command):
        status, output = self.attempt(command)
        assert status == 0, f"on {self.name}, '{command}' failed:\n{output}"
        return output

    def ask(self, command):
        return json.loads(self.run(f"{command} --json 2>/dev/null"))

    def complaint(self, command):
        status, output = self.attempt(command)
        assert status == 1, output
        return output

    def wait_for_log(self, file, text):
        wait_for(
            lambda: (self.home / file).exists() and text in (self.home / file).read_text(),
            f"'{text}' in {file}",
        )

    def libraries_in_use(self):
        maps = self.run(
            "for id in /proc/[0-9]*; do [[ $(readlink $id/exe) = ~/* ]] && cat $id/maps; done; true"
        )
        return {line.split()[-1] for line in maps.splitlines() if ".so" in line}


class Lan:
    def __init__(self, folder, names):
        self.folder, self.ip, self.machines = folder, require_tool("ip"), {}
        users = [] if IS_ROOT else ["--map-root-user"]
        self.holder = subprocess.Popen(
            [
                "unshare",
                *users,
                "--net",
                "sh",
                "-c",
                f"{self.ip} link add lan up type bridge && echo && read _",
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self.holder.stdout.readline(), "cannot make a network namespace"
        self.enter = (
            [] if IS_ROOT else ["nsenter", "-t", self.holder.pid, "-U", "--preserve-credentials"]
        )
        self.addresses = {name: f"10.0.0.{number}" for number, name in enumerate(names, 1)}
        hosts = [f"{address} {name}.example.org\n" for name, address in self.addresses.items()]
        (folder / "hosts").write_text("".join(["127.0.0.1 localhost\n", *hosts]))

    def __getitem__(self, name):
        if name not in self.machines:
            self.machines[name] = Machine(self, name, self.addresses[name])
        return self.machines[name]

    def close(self):
        for process in (*(each.shell for each in self.machines.values()), self.holder):
            process.kill()
            process.communicate()
