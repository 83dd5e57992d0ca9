"""OpenMM's objects as XML, with nothing lost on the way."""

import contextlib
import math
from collections.abc import Iterator
from typing import Any

import openmm
from openmm import unit

from foldpost.tool import FoldpostError

# OpenMM's serializer leaves these out. The `foldpost` tool reads each as one more attribute.
CARRIED = {
    "getMaxDrudeDistance": ("DrudeLangevinIntegrator", "maxDrudeDistance"),
    "getUseDispersionCorrection": ("AmoebaVdwForce", "useDispersionCorrection"),
}
# They act only on thermostated pairs, which have settings of their own.
UNUSED = {"getRelativeTemperature", "getRelativeCollisionFrequency"}


def parts_of(model: Any) -> list[Any]:
    if isinstance(model, openmm.System):
        return list(model.getForces())
    if isinstance(model, openmm.CompoundIntegrator):
        return [model.getIntegrator(index) for index in range(model.getNumIntegrators())]
    return [model]


def settings_of(part: Any, kind: type) -> Iterator[tuple[str, float]]:
    """All the numbers that `kind` has a getter with no argument for."""
    for getter in dir(kind):
        if getter.startswith("get") and getter not in UNUSED:
            with contextlib.suppress(TypeError, openmm.OpenMMException):
                value = getattr(kind, getter)(part)
                if unit.is_quantity(value):
                    value = value.value_in_unit_system(unit.md_unit_system)
                if isinstance(value, int | float):
                    yield getter, float(value)


def require_plain_steps(part: Any) -> None:
    for kind in type(part).__mro__:
        if "step" in vars(kind) and kind.__module__ != "openmm.openmm":
            raise FoldpostError(
                f"{kind.__name__} has a step() in Python, which volunteers' machines cannot run: "
                "write its work as a CustomIntegrator's computations"
            )


def serialize(model: Any) -> str:
    """Takes a System or an Integrator."""
    try:
        xml: str = openmm.XmlSerializer.serialize(model)
        copy = openmm.XmlSerializer.deserialize(xml)
    except (openmm.OpenMMException, ValueError) as cause:
        raise FoldpostError(f"OpenMM cannot write this {type(model).__name__}: {cause}") from cause
    for part, copied in zip(parts_of(model), parts_of(copy), strict=True):
        require_plain_steps(part)
        kind = type(copied)
        kept = dict(settings_of(copied, kind))
        for getter, value in settings_of(part, kind):
            owner, attribute = CARRIED.get(getter, (None, None))
            if owner == kind.__name__:
                xml = xml.replace(f' type="{owner}"', f' {attribute}="{value}" type="{owner}"')
            elif not math.isclose(value, kept.get(getter, value)):
                raise FoldpostError(
                    f"OpenMM's serializer loses {kind.__name__}.{getter}(): it is {value}, "
                    f"and would run as {kept[getter]}"
                )
    return xml


def require_unchanged_system(context: Any) -> None:
    """A context does not see what has been done to its system since, and the XML would."""
    integrator = openmm.VerletIntegrator(0.001)
    fresh = openmm.Context(context.getSystem(), integrator, context.getPlatform())
    is_same = sorted(fresh.getParameters()) == sorted(context.getParameters())
    if is_same:
        fresh.setState(context.getState(positions=True, parameters=True))
        own, again = (
            each.getState(energy=True).getPotentialEnergy().value_in_unit(unit.kilojoule_per_mole)
            for each in (context, fresh)
        )
        is_same = math.isclose(own, again, rel_tol=1e-4, abs_tol=1) or not math.isfinite(own)
    if not is_same:
        raise FoldpostError(
            "the system has changed since its context was made, so the two would run differently: "
            "call context.reinitialize(preserveState=True)"
        )
