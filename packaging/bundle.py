"""A folder of programs with all that they need, which runs from anywhere."""

import json
import re
import shutil
import subprocess
from pathlib import Path

from toolchain import Package, Toolchain

LEAST_GLIBC = (2, 28)
# What the target machine provides: its C library, and its GPU's driver with the loader for it.
C_LIBRARY = r"ld-linux.*|lib(c|dl|m|mvec|pthread|resolv|rt|util)\.so.*"
DRIVERS = r"lib(cuda|OpenCL|amdhip64|hiprtc)\.so.*"
# Boost.Iostreams lists Boost.Regex and 40 MB of ICU, but calls none of them.
UNUSED_NEEDS = {"libboost_iostreams": r"lib(icu|boost_regex).*"}
# Headers and static libraries that are part of our programs.
COMPILED_IN = (
    "cli11",
    "inja",
    "libboost-headers",
    "nlohmann_json",
    "opencl-headers",
    "tomlplusplus",
)
TOOLS = "x86_64-conda-linux-gnu-"


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def needs_of(file: Path) -> list[str]:
    return re.findall(r"NEEDED +(\S+)", output_of(f"{TOOLS}objdump", "-p", file))


def check_glibc(file: Path) -> None:
    for version in re.findall(r" GLIBC_(\d+)\.(\d+)", output_of(f"{TOOLS}objdump", "-p", file)):
        if tuple(map(int, version)) > LEAST_GLIBC:
            raise SystemExit(f"{file.name} needs glibc {'.'.join(version)}, newer than we promise.")


class Bundle:
    def __init__(self, folder: Path, toolchain: Toolchain, left_out: str = DRIVERS) -> None:
        self.folder, self.toolchain = folder, toolchain
        self._left_out = re.compile(f"{C_LIBRARY}|{left_out}")
        self._packages: set[Package] = {toolchain.packages[name] for name in COMPILED_IN}
        shutil.rmtree(folder, ignore_errors=True)

    def add_file(self, source: Path, place: str | Path) -> Path:
        copy = self.folder / place
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, copy)
        copy.chmod(0o755 if source.stat().st_mode & 0o100 else 0o644)
        return copy

    def add_files(self, folder: Path, pattern: str, place: str) -> None:
        for file in folder.glob(pattern):
            if file.is_file():
                self.add_file(file, place / file.relative_to(folder))

    def add_link(self, place: str, target: str) -> None:
        (self.folder / place).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / place).symlink_to(target)

    def add_program(self, program: Path) -> None:
        copy = self.add_file(program, Path("bin", program.name))
        output_of(f"{TOOLS}strip", "--strip-debug", copy)
        output_of("patchelf", "--force-rpath", "--set-rpath", "$ORIGIN/../lib", copy)
        self._add_needs_of(copy)

    def add_from_toolchain(
        self, pattern: str, under: str = "", source: Toolchain | None = None
    ) -> None:
        source = source or self.toolchain
        for file in source.matches(pattern):
            if (self.folder / under / file).exists():
                continue
            original, package = source.original(file)
            self._packages.add(package)
            copy = self.add_file(original, under / file)
            if file.parts[0] != "share":
                self._slim(copy)
                self._add_needs_of(copy)

    def add_npm_licences(self, modules: Path) -> None:
        """Of the page's viewer, and of the packages that are built into it."""
        packages = json.loads((modules.parent / "package-lock.json").read_text())["packages"]
        for licence in modules.glob("*/LICENSE*"):
            if packages[f"node_modules/{licence.parent.name}"].get("dev"):
                continue
            self.add_file(licence, Path("licenses/npm", licence.relative_to(modules)))

    def add_licences(self) -> None:
        lines = [
            "Foldpost comes with these, each under its own licence. Their makers have the source.",
            "",
        ]
        for package in sorted(self._packages):
            lines.append(
                f"{package.name} {package.version}: {package.license}; {package.home_page()}"
            )
            self.add_files(self._licence_folder(package), "**/*", f"licenses/{package.name}")
        if (self.folder / "licenses/npm").exists():
            lines.append("npm packages: 3Dmol.js and what it includes; BSD-3-Clause and others")
        (self.folder / "licenses/README").write_text("\n".join([*lines, ""]))

    def _licence_folder(self, package: Package) -> Path:
        for folder in ("info/licenses", "share/licenses"):
            if (package.unpacked / folder).exists():
                return package.unpacked / folder
        raise SystemExit(f"{package.name} comes with no licence text.")

    def _slim(self, file: Path) -> None:
        if file.name.startswith(("libstdc++", "libgcc_s")):
            output_of(f"{TOOLS}strip", "--strip-unneeded", file)
        if unused := UNUSED_NEEDS.get(file.name.split(".")[0]):
            for name in needs_of(file):
                if re.fullmatch(unused, name):
                    output_of("patchelf", "--remove-needed", name, file)

    def _add_needs_of(self, file: Path) -> None:
        check_glibc(file)
        for name in needs_of(file):
            if self._left_out.fullmatch(name) or (file.parent / name).exists():
                continue
            is_plugin = (self.toolchain.prefix / "lib/plugins" / name).exists()
            self.add_from_toolchain(f"lib/plugins/{name}" if is_plugin else f"lib/{name}")
