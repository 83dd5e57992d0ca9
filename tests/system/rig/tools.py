"""Programs that the toolchain lacks, and the system provides."""

import os
import shutil

import pytest


def require_tool(name):
    """Gives its path. Without it the test is skipped or, in CI, fails."""
    path = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin:/sbin")
    if path is None:
        assert "FOLDPOST_NEEDS_TOOLS" not in os.environ, f"{name} is missing"
        pytest.skip(f"NOT tested, as {name} is not installed")
    return path
