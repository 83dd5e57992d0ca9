"""Holds the exports and the stats against the receipts that the clients kept."""

import csv
from collections import Counter
from typing import Any

from bench.chaos.reckoning import Acknowledged, count_credit_errors, place_of, read_outcomes
from bench.report import Figures
from rig import wire


def steering_of(server: Any) -> dict[str, Any]:
    """What staff have set, by project and group, as the commands show it."""
    if server.role != "work":
        return {}
    parts: dict[str, Any] = {
        f"group {group['name']}": group["shares"] for group in server.budgets()["groups"]
    }
    for name in server.status()["projects"]:
        listed = server.staff("project", "trajectories", name)["trajectories"]
        plans = [(each["clone"], each["last_step"], each.get("halted")) for each in listed]
        parts[f"project {name}"] = server.project(name)["settings"], plans
    return parts


def exported_tickets(server: Any, signed: dict[str, Acknowledged]) -> set[str]:
    """Those whose frames are in the exports, byte for byte as their hosts signed them."""
    found = set()
    for name in server.status()["projects"]:
        out = server.network.folder / f"export-{server.name}-{name}"
        server.staff("project", "export", name, out)
        for table in out.glob("RUN*/CLONE*/units.csv"):
            with table.with_name("trajectory.xtc").open("rb") as frames:
                for row in csv.DictReader(table.read_text().splitlines()):
                    files = signed[row["ticket"]].manifest["files"]
                    file = next(each for each in files if each["name"] == "frames")
                    if wire.sha256(frames.read(file["size"])) == file["sha256"]:
                        found.add(row["ticket"])
    return found


def reckon(network: Any) -> Figures:
    results, refused = read_outcomes(network)
    signed = {each.ticket["id"]: each for each in results}
    exported = set().union(
        *(exported_tickets(server, signed) for server in network.servers if server.role == "work")
    )
    errors = [count_credit_errors(results, server) for server in network.servers]
    return {
        "acknowledged": len(results),
        "by_collectors": sum(each.receipt["server"] != each.ticket["origin"] for each in results),
        "sent_again": sum(client.log.count("sent it again") for client in network.clients),
        "results_lost": len(signed.keys() - exported),
        "credit_lost": max(lack for lack, _ in errors),
        "units_rerun": sum(n - 1 for n in Counter(place_of(r.ticket) for r in results).values()),
        "double_credited": max(excess for _, excess in errors),
        "refused": refused,
        "audit_problems": sum(server.audit()["problem_count"] for server in network.servers),
    }
