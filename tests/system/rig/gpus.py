"""GPUs for a client on a machine that has none: see ../drivers."""

import json
import sys
from pathlib import Path

from rig.cuda import StandInDriver
from rig.processes import BUILD, write_whole

TOOLCHAIN = Path(sys.prefix)
POCL = {
    "OCL_ICD_VENDORS": str(TOOLCHAIN / "etc/OpenCL/pocl.icd"),
    # PoCL links its kernels with the toolchain's linker, and fails on clang's defaults.
    "CLANG_NO_DEFAULT_CONFIG": "1",
    "POCL_CPU_MAX_CU_COUNT": "1",
}
# Rounded up to 32.
ARGON_ATOMS, SELF_TEST_ATOMS = 64, 4000


def shared_kernels():
    folder = BUILD / "tests/opencl-kernels"
    folder.mkdir(exist_ok=True)
    return folder


def card(bus):
    return f"gpu-{f'{bus:02x}' * 4}"


class Gpus:
    def __init__(self, client, *buses):
        self.client = client
        self.controls = Path(f"{client.folder}-gpus")
        self.controls.mkdir()
        (self.controls / "libnvidia-ml.so.1").symlink_to(BUILD / "tests/libnvidia.so")
        client.stand_ins.append("gpu-disguise")
        client.environment |= POCL | {
            "GPU_CONTROLS": str(self.controls),
            "LD_LIBRARY_PATH": str(self.controls),
            # This machine's own GPUs stay out of it.
            "CUDA_VISIBLE_DEVICES": "",
        }
        client.configure(sandbox_read=[str(TOOLCHAIN), str(self.controls), str(BUILD / "tests")])
        self.plug_in(*buses)
        # Compiling takes most of a test's time. A client that empties its cache removes the link.
        (client.folder / "kernels").mkdir(exist_ok=True)
        for bus in buses:
            (client.folder / "kernels" / card(bus)).symlink_to(shared_kernels())

    def never_compile_afresh(self):
        """Not even for an empty cache. Once the client has emptied its own, the full sandbox
        keeps a core from the shared one."""
        self.client.environment["POCL_CACHE_DIR"] = str(shared_kernels() / "pocl/kcache")

    def plug_in(self, *buses):
        self.client.environment |= {
            "POCL_DEVICES": " ".join("cpu" for _ in buses),
            "GPU_BUSES": " ".join(map(str, buses)),
        }

    def install_cuda(self, version, capabilities, status=0):
        StandInDriver(self.controls, version, capabilities, status)

    def spoil(self, bus, *atoms):
        write_whole(self.controls / f"fault-{bus}", " ".join(map(str, atoms)))

    def heat(self, degrees):
        write_whole(self.controls / "temperature", str(degrees))

    def listed(self):
        devices = json.loads(self.client.command("devices", "--json"))["devices"]
        return {each["id"]: each for each in devices}
