"""The stand-in for NVIDIA's driver, on which OpenMM's CUDA plugin runs: see ../drivers/nvidia."""

import shutil

from rig.processes import BUILD, write_whole

DRIVER_535, DRIVER_580 = 12_020, 13_000


class StandInDriver:
    def __init__(self, folder, version=DRIVER_535, cards=None, status=0):
        """`cards` has a compute capability, as (major, minor), for each bus."""
        self.folder = folder
        self.environment = {"GPU_CONTROLS": str(folder), "LD_LIBRARY_PATH": str(folder)}
        folder.mkdir(exist_ok=True)
        for name in ("libcuda.so.1", "libnvidia-ml.so.1"):
            if not (folder / name).exists():
                shutil.copy(BUILD / "tests/libnvidia.so", folder / name)
        cards = cards or {3: (6, 1)}
        numbers = [number for bus, level in cards.items() for number in (bus, *level)]
        write_whole(folder / "cuda", " ".join(map(str, [status, version, *numbers])))

    def behave(self, **behaviour):
        lines = [f"{name} {int(number)}\n" for name, number in behaviour.items()]
        write_whole(self.folder / "behaviour", "".join(lines))
