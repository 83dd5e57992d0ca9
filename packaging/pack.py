"""Makes the archives, or installs. ./dev runs it: pack.py BUILD TOOLCHAIN WHAT [PREFIX]."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import contents
from bundle import DRIVERS, Bundle, output_of
from toolchain import Toolchain

MAX_GPU_CHECK_BYTES = 60_000_000
PROGRAMS = (*contents.SERVER_PROGRAMS, "foldpost-client")


def size_of(folder: Path) -> int:
    return sum(file.lstat().st_size for file in folder.rglob("*"))


def write_archive(bundle: Bundle, archive: Path) -> None:
    bundle.add_licences()
    archive.parent.mkdir(exist_ok=True)
    draft = archive.with_suffix(".new")
    output_of(
        *("tar", "--create", "--use-compress-program=pigz", "--file", draft, "--sort=name"),
        *("--owner=0", "--group=0", "--directory", bundle.folder.parent, bundle.folder.name),
    )
    draft.replace(archive)
    sizes = archive.stat().st_size / 1e6, size_of(bundle.folder) / 1e6
    print(f"{archive}: {sizes[0]:.0f} MB, and {sizes[1]:.0f} MB unpacked")


def pack_gpu_check(build: Path, toolchain: Toolchain) -> None:
    bundle = Bundle(build / "gpu-check", toolchain, left_out=rf"{DRIVERS}|lib(nvrtc|cufft)\..*")
    contents.add_gpu_check(bundle, build)
    if (size := size_of(bundle.folder)) >= MAX_GPU_CHECK_BYTES:
        raise SystemExit(
            f"The GPU check has {size} bytes, over its limit of {MAX_GPU_CHECK_BYTES}."
        )
    write_archive(bundle, build / "dist/foldpost-gpu-check.tar.gz")


def pack_release(build: Path, toolchain: Toolchain, kind: str) -> None:
    version = output_of(build / "bin/foldpost", "--version").split()[1]
    name = f"foldpost-{kind}-{version}"
    with tempfile.TemporaryDirectory(dir=build) as stage:
        bundle = Bundle(Path(stage, name), toolchain)
        contents.add_common(bundle, build)
        if kind == "server":
            contents.add_server(bundle, build)
        else:
            contents.add_client(bundle)
        write_archive(bundle, build / f"dist/{name}.tar.gz")


def link(place: Path, target: Path) -> None:
    place.parent.mkdir(parents=True, exist_ok=True)
    place.unlink(missing_ok=True)
    place.symlink_to(os.path.relpath(target, place.parent.resolve()))


def install(build: Path, toolchain: Toolchain, prefix: Path) -> None:
    """Into a folder of its own, so that the prefix's other programs never load our libraries."""
    home = prefix / "lib/foldpost"
    if home.exists() and not (home / "licenses/README").exists():
        raise SystemExit(
            f"{home} is not an earlier installation: move it away, or give another prefix."
        )
    bundle = Bundle(prefix / "lib/foldpost.new", toolchain)
    contents.add_common(bundle, build)
    contents.add_server(bundle, build)
    contents.add_client(bundle)
    bundle.add_licences()
    for unit in bundle.folder.glob("share/systemd/*.service"):
        text = unit.read_text()
        for archived in ("/opt/foldpost-server", "/opt/foldpost-client"):
            text = text.replace(archived, str(home).replace("%", "%%"))
        unit.write_text(text)
    shutil.rmtree(home, ignore_errors=True)
    home = bundle.folder.rename(home).resolve()
    completion = home / "share/completion"
    link(prefix / "share/zsh/site-functions/_foldpost", completion / "_foldpost")
    for program in PROGRAMS:
        link(prefix / "bin" / program, home / "bin" / program)
        link(prefix / "share/bash-completion/completions" / program, completion / "foldpost.bash")
        link(
            prefix / f"share/fish/vendor_completions.d/{program}.fish", completion / "foldpost.fish"
        )
    print(
        f"Installed in {home}, with links in {prefix / 'bin'}. Try: {prefix / 'bin/foldpost'} demo"
    )


def main(build: str, toolchain_prefix: str, what: str, prefix: str = "") -> None:
    os.umask(0o022)
    toolchain = Toolchain(Path(toolchain_prefix))
    try:
        if what == "install":
            install(Path(build), toolchain, Path(prefix).absolute())
        elif what == "gpu-check":
            pack_gpu_check(Path(build), toolchain)
        else:
            pack_release(Path(build), toolchain, what)
    except OSError as failure:
        raise SystemExit(f"Cannot {'install' if prefix else 'pack'}: {failure}") from failure


if __name__ == "__main__":
    main(*sys.argv[1:])
