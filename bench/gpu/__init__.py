"""How well the core feeds a GPU, on the stand-in driver. It says nothing of a real card's speed."""

import os

from bench.report import SHORTEST_STRETCH_S, Figures, Options, Report, engine_of, spread
from rig.cuda import StandInDriver
from rig.processes import BIN
from rig.systems import write_inert_water

STEP_US = 1000


def measure(options: Options) -> Figures:
    # Molecules along the edges of the two projects' boxes, rounds, and the units' lengths.
    sides, *plan = ((11, 11), "1", "1s", "1s") if options.quick else ((32, 33), "5", "10s", "40s")
    projects = [
        write_inert_water(options.folder / f"water-{number}", side)
        for number, side in enumerate(sides)
    ]
    driver = StandInDriver(options.folder / "driver")
    driver.behave(step_us=STEP_US)
    kernels = options.folder / "kernels"
    kernels.mkdir()
    engine = engine_of("gpu-engine", BIN, os.environ | driver.environment)
    return engine(*projects, driver.folder, kernels, *plan)


def run(options: Options) -> Report:
    figures = measure(options)
    figures["stretch_cost"] = figures["stretch_set_up_s"] / SHORTEST_STRETCH_S
    text = (
        f"{figures['atoms']:,} atoms on the stand-in driver, at {STEP_US} microseconds a step.\n"
        f"The median of {len(figures['ratios'])} interleaved rounds, and the range:\n"
        f"  over plain OpenMM's speed      {spread(figures['ratios'])}\n"
        f"  busy machine over quiet one    {spread(figures['busy_ratios'])}\n"
        f"  gap before the same project    {figures['gap_same_project_s']:.3f} s\n"
        f"  gap before a new project       {figures['gap_other_project_s']:.3f} s\n"
        f"  a new stretch                  {figures['stretch_set_up_s']:.3f} s"
    )
    targets = {
        "ratio >= 0.99": figures["ratio"] >= 0.99,
        "busy_ratio >= 0.9": figures["busy_ratio"] >= 0.9,
        "gap_s <= 0.3": figures["gap_s"] <= 0.3,
        "stretch_cost <= 0.01": figures["stretch_cost"] <= 0.01,
    }
    # The quick size is too short to time.
    return Report(figures, text, {} if options.quick else targets)
