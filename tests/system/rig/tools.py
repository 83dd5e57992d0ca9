"""Programs that the toolchain lacks, and ./dev test installs."""

import os
import shutil


def require_tool(name):
    """Gives its path."""
    path = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin:/sbin")
    assert path, f"{name} is missing: install it, or run ./dev test, which does"
    return path
