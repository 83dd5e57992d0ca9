"""The requests that an origin is offered after a six-hour outage."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from bench.report import Figures

STYLES = {"doubling": ("Un-jittered doubling", "#d95f02"), "foldpost": ("Foldpost", "#1f6fb2")}
SHOWN_S = {1000: 1200, 50: 7200}


def draw(cases: list[Figures], file: Path) -> None:
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    figure.suptitle("100,000 clients that failed together, after a 6-hour outage with no collector")
    for place, (capacity, shown_s) in enumerate(SHOWN_S.items(), 1):
        axes = figure.add_subplot(1, len(SHOWN_S), place)
        offered = {
            case["policy"]: case["offered"][:shown_s]
            for case in cases
            if (case["outage_s"], case["together"], case["capacity"], case["collectors"])
            == (6 * 3600, True, capacity, False)
        }
        for policy, (label, colour) in STYLES.items():
            minutes = [second / 60 for second in range(len(offered[policy]))]
            axes.plot(minutes, offered[policy], label=label, color=colour, linewidth=0.8)
        axes.axhline(capacity, label="Capacity", color="black", linestyle="--", linewidth=0.8)
        axes.set(
            title=f"A server that takes {capacity:,} requests a second",
            xlabel="Minutes since it came back",
            ylabel="Requests offered in a second",
            yscale="log",
            ylim=(1, 300_000),
        )
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(file)
