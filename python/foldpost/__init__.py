"""Run OpenMM simulations on a Foldpost network. docs/scientists/python.md is the manual."""

from foldpost.inputs import Run
from foldpost.projects import Project, Server
from foldpost.results import Results
from foldpost.tool import FoldpostError

__all__ = ["FoldpostError", "Project", "Results", "Run", "Server"]
