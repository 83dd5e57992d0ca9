"""What goes into each archive."""

from pathlib import Path

from bundle import Bundle

SOURCE = Path(__file__).resolve().parents[1]
POSTGRES_PROGRAMS = ("initdb", "pg_dump", "pg_isready", "pg_restore", "postgres", "psql")
SERVER_PROGRAMS = ("foldpost", "foldpost-work", "foldpost-collect")


def add_common(bundle: Bundle, build: Path) -> None:
    """The client is in both: `foldpost demo` needs one."""
    for program in ("foldpost-core", "foldpost-client"):
        bundle.add_program(build / "bin" / program)
    for platform in ("CPU", "PME", "*Reference", "*OpenCL"):
        bundle.add_from_toolchain(f"lib/plugins/libOpenMM{platform}.so")
    bundle.add_files(SOURCE / "packaging/completion", "*", "share/completion")
    for page in ("README.md", "CHANGELOG.md"):
        bundle.add_file(SOURCE / page, page)
    bundle.add_files(SOURCE / "docs", "**/*", "docs")
    bundle.add_npm_licences(SOURCE / "build/web/node_modules")


def add_server(bundle: Bundle, build: Path) -> None:
    for program in SERVER_PROGRAMS:
        bundle.add_program(build / "bin" / program)
    # PostgreSQL finds its share and lib folders beside its bin.
    bundle.add_link("postgresql/lib", "../lib")
    bundle.add_link("libexec/postgresql", "../postgresql/bin")
    for program in POSTGRES_PROGRAMS:
        bundle.add_from_toolchain(f"bin/{program}", under="postgresql")
    for module in ("plpgsql", "dict_snowball"):
        bundle.add_from_toolchain(f"lib/{module}.so")
    for data in (
        *("postgres.bki", "postgresql.conf.sample", "pg_*.conf.sample", "sql_features.txt"),
        *("information_schema.sql", "snowball_create.sql", "system_*.sql"),
        *("extension/plpgsql*", "timezonesets/*", "tsearch_data/*"),
    ):
        bundle.add_from_toolchain(f"share/{data}", under="postgresql")
    bundle.add_files(build / "examples/villin", "*", "examples/villin")
    bundle.add_files(SOURCE / "examples", "**/*.py", "examples")
    # So that pip takes the archive's folder, as it takes a checkout.
    bundle.add_file(SOURCE / "pyproject.toml", "pyproject.toml")
    bundle.add_files(SOURCE / "python/foldpost", "*", "python/foldpost")
    bundle.add_files(SOURCE / "packaging/systemd", "*@.service", "share/systemd")
    bundle.add_file(SOURCE / "packaging/alerts.yml", "share/alerts.yml")


def add_client(bundle: Bundle) -> None:
    plugins, compiler = map(bundle.toolchain.cuda_part, ("plugins", "compiler"))
    # NVRTC opens the second by name. They come before the plugins that need them.
    for library in ("libnvrtc.so.12", "libnvrtc-builtins.so.12.?"):
        bundle.add_from_toolchain(f"lib/{library}", source=compiler)
    for library in ("libcufft.so.11", "plugins/libOpenMMCUDA.so", "plugins/libOpenMM*CUDA.so"):
        bundle.add_from_toolchain(f"lib/{library}", source=plugins)
    bundle.add_from_toolchain("lib/plugins/libOpenMM*HIP.so")
    bundle.add_files(SOURCE / "packaging/systemd", "foldpost-client.service", "share/systemd")


def add_gpu_check(bundle: Bundle, build: Path) -> None:
    for program in ("foldpost-core", "foldpost-gpu-check"):
        bundle.add_program(build / "bin" / program)
    for platform in ("CPU", "PME", "CUDA"):
        bundle.add_from_toolchain(f"lib/plugins/libOpenMM{platform}.so")
    # The toolchain's own package is for CUDA 13, and a client's plugin is for CUDA 12.
    (bundle.folder / "lib/plugins").rename(bundle.folder / "lib/plugins-cuda-13")
    bundle.add_from_toolchain(
        "lib/plugins/libOpenMMCUDA.so", source=bundle.toolchain.cuda_part("plugins")
    )
    for platform in ("CPU", "PME"):
        plugin = f"libOpenMM{platform}.so"
        bundle.add_link(f"lib/plugins/{plugin}", f"../plugins-cuda-13/{plugin}")
    bundle.add_files(build / "examples/villin", "*.xml", "examples/villin")
    bundle.add_files(build / "gpu-check-systems", "*/*", "examples")
    bundle.add_file(SOURCE / "packaging/gpu-check/run.sh", "run")
