"""Forgers among honest hosts: on real servers, with no device to replay, and in a large fleet."""

import json
import sys

from bench.forgers import diffusion, replays
from bench.report import Figures, Options, Report, engine_of

engine = engine_of("forger-engine")
# As a unit of five hours has.
STRETCHES = 20
# The forgers have the commonest kind of device, which a fifth of the hosts have.
STRATEGIES: dict[str, Figures] = {
    "a new key after each catch": {"skipped": 18},
    "a new key for each unit": {"skipped": 18, "forged_units": 1},
    "one honest unit, then a tenth skipped": {"skipped": 2, "honest_units": 1},
    "proven first, then forges until caught": {"skipped": 18, "honest_units": 100},
    "proven first, forges three and leaves": {
        "skipped": 18,
        "honest_units": 100,
        "forged_units": 3,
    },
    "proven first, then a tenth skipped": {"skipped": 2, "honest_units": 100},
}
RINGS = (0.01, 0.05, 0.2)


def simulate(options: Options) -> Figures:
    hosts, days = (500, 30) if options.quick else (10_000, 120)

    def play(forgers: Figures | None = None, stretches: int = STRETCHES) -> Figures:
        scenario = {"hosts": hosts, "days": days, "stretches": stretches, "forgers": forgers}
        return engine(json.dumps(scenario), "--seed", options.seed)

    def odds(forgers: Figures, stretches: int = STRETCHES) -> Figures:
        figures = play({"hosts": hosts // 100, "honest_units": 0} | forgers, stretches)
        return {key: figures[key] for key in ("forged_lasting", "forger_gain", "honest_withdrawn")}

    ring = {"skipped": 18, "honest_units": 20, "collude": True}
    plans = STRATEGIES | {
        f"a ring of {share:.0%} of the fleet": ring | {"hosts": round(share * hosts)}
        for share in RINGS
    }
    short = {"skipped": 1, "honest_units": 100, "forged_units": 30}
    return play() | {
        "audit_share_by_stretches": {
            str(count): play(stretches=count)["audit_share"] for count in (10, 1)
        },
        "odds": {name: odds(plan) for name, plan in plans.items()}
        | {"units of one stretch: proven first, forges 30 and leaves": odds(short, 1)},
    }


def as_lines(figures: Figures, indent: str = "") -> list[str]:
    lines = []
    for name, value in figures.items():
        if isinstance(value, dict):
            lines += [f"{indent}{name}:", *as_lines(value, indent + "  ")]
        else:
            lines.append(f"{indent}{name:<28}{value if value is None else round(value, 4)!s:>10}")
    return lines


def run(options: Options) -> Report:
    print("Forgers on real servers.", file=sys.stderr)
    figures = replays.measure(options)
    print("Systems that no device replays.", file=sys.stderr)
    physics = figures["diffusion"] = diffusion.measure(options)
    print("A large fleet.", file=sys.stderr)
    fleet = figures["fleet"] = simulate(options)
    figures["audit_share"] = fleet["audit_share"]
    targets = {
        "every kind of forger is caught within 50 units": figures["caught"] == 1,
        "no forger gains": figures["forger_gain"] < 1,
        "no honest donor is accused": figures["honest_accused"] == 0,
        "half the steps are flagged within 5 units": physics["flagged_at"] in range(1, 6),
        "no honest unit is suspect": physics["false_alarms"] == 0,
    }
    if not options.quick:
        targets["audit_share at most 0.03"] = fleet["audit_share"] <= 0.03
    return Report(figures, "\n".join(as_lines(figures)), targets)
