"""Makes the client's .deb or its OCI image from its archive: client_packages.py ARCHIVE FILE."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from shutil import copyfile

from bundle import LEAST_GLIBC, output_of
from contents import SOURCE

HOME = Path("opt/foldpost-client")
CONTROL = """Package: foldpost-client
Version: {version}
Architecture: amd64
Maintainer: The Foldpost project
Installed-Size: {kib}
Depends: libc6 (>= {glibc}), xdg-utils, desktop-file-utils
Recommends: ocl-icd-libopencl1
Section: science
Priority: optional
Description: lends this machine's GPU to a Foldpost network
 It computes short pieces of molecular simulations for scientists, within the
 hours, heat and data that its owner allows. Keys and results are kept in each
 user's home, and stay there when the package is removed.
"""
IMAGE_ENVIRONMENT = (
    f"PATH=/{HOME}/bin",
    "HOME=/tmp",
    # NVIDIA's container runtime brings the driver's parts that the first names, into the second.
    "NVIDIA_DRIVER_CAPABILITIES=compute,utility",
    "LD_LIBRARY_PATH=/usr/local/nvidia/lib64:/usr/lib64",
)


def unpack(archive: Path, root: Path) -> None:
    (root / HOME).mkdir(parents=True)
    output_of(
        *("tar", "--extract", "--use-compress-program=pigz", "--strip-components=1"),
        *("--file", archive, "--directory", root / HOME),
    )


def made_place(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def make_deb(archive: Path, version: str, stage: Path) -> Path:
    root = stage / "root"
    unpack(archive, root)
    for place, target in {
        "bin/foldpost-client": "bin/foldpost-client",
        "share/bash-completion/completions/foldpost-client": "share/completion/foldpost.bash",
        "share/doc/foldpost-client": "docs",
    }.items():
        made_place(root / "usr" / place).symlink_to("/" / HOME / target)
    for place, source in {
        "applications/foldpost-client.desktop": "packaging/foldpost-client.desktop",
        "icons/hicolor/scalable/apps/foldpost.svg": "client/page/assets/icon.svg",
    }.items():
        copyfile(SOURCE / source, made_place(root / "usr/share" / place))
    kib = sum(file.lstat().st_size for file in root.rglob("*")) // 1024
    glibc = ".".join(map(str, LEAST_GLIBC))
    made_place(root / "DEBIAN/control").write_text(
        CONTROL.format(version=version, kib=kib, glibc=glibc)
    )
    # Debian 10 and 11 cannot read zstd, and xz takes minutes.
    output_of("dpkg-deb", "--build", "--root-owner-group", "-Zgzip", "-z6", root, stage / "made")
    return stage / "made"


def make_image(archive: Path, version: str, stage: Path) -> Path:
    """Beside the client it has only Debian's C library."""
    root, layout = stage / "root", stage / "layout"
    subprocess.run(["apt-get", "download", "-qq", "libc6"], cwd=stage, check=True)
    output_of("dpkg-deb", "--extract", *stage.glob("libc6_*.deb"), root)
    for folder in ("lib", "lib64"):
        if not (root / folder).exists():
            (root / folder).symlink_to(f"usr/{folder}")
    (root / "tmp").mkdir()
    (root / "tmp").chmod(0o1777)
    unpack(archive, root)
    image = ("--image", f"{layout}:{version}")
    output_of("umoci", "init", "--layout", layout)
    output_of("umoci", "new", *image)
    output_of("umoci", "insert", "--rootless", *image, root, "/")
    output_of(
        *("umoci", "config", *image, "--config.user=65534:65534", "--config.workingdir=/tmp"),
        *(f"--config.entrypoint=/{HOME}/bin/foldpost-client", "--config.stopsignal=SIGTERM"),
        *("--config.cmd=run", "--config.cmd=--hand-back-on-exit"),
        *(f"--config.env={each}" for each in IMAGE_ENVIRONMENT),
    )
    output_of("umoci", "gc", "--layout", layout)
    output_of("tar", "--create", "--file", stage / "made", "--directory", layout, ".")
    return stage / "made"


def main(archive: Path, file: Path) -> None:
    os.umask(0o022)
    version = archive.name.removeprefix("foldpost-client-").removesuffix(".tar.gz")
    make = make_deb if file.suffix == ".deb" else make_image
    with tempfile.TemporaryDirectory(dir=file.parent) as stage:
        make(archive, version, Path(stage)).replace(file)
    print(f"{file}: {file.stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
