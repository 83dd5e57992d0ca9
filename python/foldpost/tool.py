"""Calling the `foldpost` tool, which does all the work."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from openmm import unit

Json = dict[str, Any]
PathLike = str | os.PathLike[str]


class FoldpostError(Exception):
    """Its message names the cause."""


def plain_number(quantity: Any) -> float:
    """As OpenMM reads it: a pressure is in bar, and a surface tension in bar nm."""
    for special in (unit.bar, unit.bar * unit.nanometer):
        if quantity.unit.is_compatible(special):
            return float(quantity.value_in_unit(special))
    return float(quantity.value_in_unit_system(unit.md_unit_system))


def text_of(value: object) -> str:
    if unit.is_quantity(value):
        return str(plain_number(value))
    if isinstance(value, timedelta):
        return f"{round(value.total_seconds())}s"
    if isinstance(value, range) and value.step == 1 and value:
        return f"{value[0]}-{value[-1]}"
    if isinstance(value, dict):
        return ",".join(f"{name}={text_of(each)}" for name, each in value.items())
    if isinstance(value, tuple):
        return "/".join(map(text_of, value))
    if isinstance(value, Iterable) and not isinstance(value, str):
        return ",".join(map(text_of, value))
    return str(value)


def as_the_tool_takes(name: str, value: Any) -> object:
    if name == "reduced_potentials" and isinstance(value, bool):
        return "on" if value else "off"
    if unit.is_quantity(value) and value.unit.is_compatible(unit.second):
        return timedelta(seconds=value.value_in_unit(unit.second))
    # As an argument or inside a list, a tuple is a place such as 0/1.
    return list(value) if isinstance(value, tuple) and name != "only" else value


def flags_of(options: dict[str, object]) -> list[str]:
    """`frame_steps=10` is `--frame-steps=10`. None and False are left out."""
    flags = []
    for name, given in options.items():
        value = as_the_tool_takes(name, given)
        flag = "--" + name.replace("_", "-")
        if value is True:
            flags.append(flag)
        elif value is not None and value is not False:
            # In one word, a value may begin with a dash, but may not be empty.
            text = text_of(value)
            flags += [f"{flag}={text}"] if text else [flag, ""]
    return flags


def call_tool(program: PathLike, *arguments: object, **options: object) -> Json:
    """What it says on the way goes to sys.stderr, so that a notebook shows it too."""
    path = shutil.which(program)
    if path is None:
        raise FoldpostError(
            f"there is no program {program}: put the server archive's bin folder on the PATH, "
            "or give Server(..., tool=PATH)"
        )
    command = [path, *map(text_of, arguments), *flags_of(options), "--json"]
    failure = None
    with tempfile.TemporaryFile() as output:
        with subprocess.Popen(
            command, stdout=output, stderr=subprocess.PIPE, encoding="utf-8", errors="replace"
        ) as process:
            for line in process.stderr or ():
                if line.startswith("foldpost: "):
                    failure = line.removeprefix("foldpost: ").strip()
                else:
                    sys.stderr.write(line)
        output.seek(0)
        answer: Json = json.loads(output.read() or "{}")
    if process.returncode != 0:
        raise FoldpostError(
            answer.get("error") or failure or f"foldpost ended with status {process.returncode}"
        )
    return answer
