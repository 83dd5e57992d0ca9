"""The whole network's status, the metrics and their alerts, and the logs."""

import json
import re
import subprocess

import pytest
import yaml

from rig import wire
from rig.processes import DAY, HOUR, ROOT, SECOND, free_port, run, wait_for, with_mounts
from rig.tools import require_tool

ALERTS = ROOT / "packaging/alerts.yml"


def member(server, name):
    return next(each for each in server.status()["network"] if each["name"] == name)


def samples_of(server, port):
    lines = server.web("/metrics", port)[1].decode().splitlines()
    return dict(line.rsplit(" ", 1) for line in lines if not line.startswith("#"))


def test_any_server_shows_the_whole_network(network, argon, host):
    alpha, beta, relay = (
        network.add("alpha", "work"),
        network.add("beta", "work"),
        network.add("relay", "collect"),
    )
    relay.clock.shift(-HOUR)
    network.start(alpha, beta, relay)
    alpha.add_project(argon)
    result = host.work(alpha)
    wait_for(
        lambda: all("vitals" in member(each, "alpha") for each in (beta, relay)),
        "alpha to be heard",
    )
    alpha.kill()
    host.deliver(relay, result)
    wait_for(lambda: member(beta, "relay").get("vitals", {}).get("backlog") == 1, "the backlog")
    wait_for(lambda: not member(beta, "alpha")["up"], "alpha to be missed")

    version = run("foldpost", "--version").stdout.split()[1]
    assert [each["vitals"]["version"] for each in beta.status()["network"]] == [version] * 3
    assert round(member(beta, "relay")["clock_skew"] / HOUR) == -1
    shown = run("foldpost", "status", "--server", beta.folder).stdout
    assert re.search(rf"\nalpha +work +DOWN +{version} ", shown)
    assert re.search(rf"\nrelay +collect +up +{version} +1 \(for .* -(6\d min|1[.\d]* h) ", shown)
    assert "WARNING: beta cannot follow alpha" in shown and "WARNING: relay: its clock is" in shown


def test_a_server_that_falls_behind_a_peer_shows_its_lag(pair, argon, host):
    origin, collector = pair
    origin.add_project(argon, clones=2)
    wait_for(lambda: "vitals" in member(origin, "collector"), "the collector's figures")
    wait_for(lambda: member(origin, "collector")["vitals"]["lag"] == 0, "it to have no lag")
    trap = collector.psql()
    trap.stdin.write("BEGIN; LOCK cursors IN SHARE MODE; SELECT 'locked';\n")
    trap.stdin.flush()
    assert any("locked" in line for line in trap.stdout)
    host.take(origin)
    wait_for(lambda: member(origin, "collector")["vitals"]["lag"] > 0, "the lag to show")
    trap.communicate("COMMIT;")
    wait_for(lambda: member(origin, "collector")["vitals"]["lag"] == 0, "the lag to end")


def test_a_filling_disk_is_forecast_across_a_restart(network):
    origin, collector = network.add("origin", "work"), network.add("collector", "collect")
    uploads = origin.folder / "uploads"
    uploads.mkdir()
    origin.configure(keep_free_mb=10)
    small_disk = 'mount -t tmpfs -o size="$2" none "$1"'
    origin.launcher = with_mounts(small_disk, uploads, "100m")
    network.start(origin, collector)
    wait_for((origin.folder / "disk-history.json").exists, "the first reading")
    assert "days_until_full" not in member(origin, "origin")["vitals"]
    origin.stop()
    origin.launcher = with_mounts(small_disk, uploads, "90m")
    origin.clock.shift(DAY)
    origin.start()
    days = wait_for(
        lambda: member(collector, "origin").get("vitals", {}).get("days_until_full"), "a forecast"
    )
    assert days == pytest.approx(8, rel=0.01)
    assert "8.0 days" in run("foldpost", "status", "--server", collector.folder).stdout


def firing(samples, folder):
    """The alerts that Prometheus raises after three hours of these samples, by promtool."""
    series = [
        {
            "series": name,
            "values": f"{value}+0x200" if "Inf" not in value else " ".join(["Inf"] * 201),
        }
        for name, value in samples.items()
    ]
    check = {"expr": 'count by (alertname) (ALERTS{alertstate="firing"})', "eval_time": "3h"}
    case = {"interval": "1m", "input_series": series, "promql_expr_test": [check]}
    (folder / "case.yml").write_text(yaml.dump({"rule_files": [str(ALERTS)], "tests": [case]}))
    command = [require_tool("promtool"), "test", "rules", folder / "case.yml"]
    done = subprocess.run(command, capture_output=True, text=True)
    found = set(re.findall(r'alertname="Foldpost(\w+)"', done.stdout + done.stderr))
    assert (done.returncode == 0) == (not found), done
    return found


def test_the_alert_rules_fire_on_real_metrics_which_are_not_public(network, tmp_path):
    promtool = require_tool("promtool")
    subprocess.run([promtool, "check", "rules", ALERTS], check=True)
    origin, collector = network.add("origin", "work"), network.add("collector", "collect")
    port = free_port()
    origin.configure(metrics=f"127.0.0.1:{port}")
    network.start(origin, collector)
    origin.wait_for_status(healthy_collectors=1, warnings=[])
    subprocess.run(
        [promtool, "check", "metrics"], input=origin.web("/metrics", port)[1], check=True
    )
    assert (
        origin.web("/metrics")[0] == wire.call(origin.port, origin.key, "GET", "/metrics")[0] == 404
    )
    healthy = samples_of(origin, port)
    assert set(re.findall(r"foldpost_\w+", ALERTS.read_text())) <= {
        name.split("{")[0] for name in healthy
    }
    assert firing(healthy, tmp_path) == set()

    collector.clock.shift(300 * SECOND)
    collector.restart()
    origin.wait_for_log("its clock is")
    collector.stop()
    origin.staff("drain", "--force")
    assert firing(samples_of(origin, port), tmp_path) == {
        "NoHealthyCollector",
        "PeerOutOfReach",
        "ClockSkew",
        "LeftDrained",
    }
    origin.restart(keep_free_mb=10**9)
    assert "DiskFull" in firing(samples_of(origin, port), tmp_path)
    for page, heading in re.findall(r"runbook: (\S+)#(\S+)", ALERTS.read_text()):
        assert f"# {heading.replace('-', ' ')}\n" in (ROOT / page).read_text().lower()


def test_json_logs_name_the_ticket_on_every_line_about_a_unit(network, argon):
    origin, collector = network.add("origin", "work"), network.add("collector", "collect")
    as_json = {"FOLDPOST_LOG_FORMAT": "json"}
    origin.environment = collector.environment = as_json
    network.start(origin, collector)
    origin.add_project(argon, gens=2, steps=2000, frame_steps=500)
    client = network.client('A "quoted" name')
    client.environment = as_json
    ticket = wire.fields(client.hold_unit(origin))["id"]
    (client.folder / "units" / ticket / "work/checkpoint").write_text("rot")
    origin.stop()
    client.run(units=0)
    origin.start()
    collector.wait_for_status(forwarded=1)
    client.run(units=1)
    origin.wait_for_log("verdict on", 2)

    for party, events in (
        (origin, ("issued", "accepted", "verdict")),
        (collector, ("accepted", "forwarded")),
        (client, ("passing over", "finished", "cannot", "receipt from")),
    ):
        lines = [json.loads(line) for line in party.log.splitlines()]
        assert all(
            re.fullmatch(r"[-\d]{10}T[:.\d]{12}Z", line["time"]) and line["level"] for line in lines
        )
        assert [
            line for line in lines if " clone " in line["message"] and "ticket" not in line
        ] == []
        story = " ".join(line["message"] for line in lines if line.get("ticket") == ticket)
        assert [event for event in events if event not in story] == []
    wrong = run("foldpost-work", origin.folder, check=False, env={"FOLDPOST_LOG_FORMAT": "xml"})
    assert wrong.returncode == 1 and "text or json" in wrong.stderr
