"""OpenMM's objects as XML, with nothing lost on the way."""

import contextlib
import math
from collections.abc import Iterator
from typing import Any

import numpy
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


def response_of(context: Any, start: Any) -> list[Any]:
    """Forces a little away from `start`, where a restraint pulls. Then velocities and their energy,
    which show the constraints and the masses."""
    context.setState(start)
    positions = start.getPositions(asNumpy=True).value_in_unit(unit.nanometer)
    noise = numpy.random.default_rng(1).choice([-1.0, 1.0], positions.shape)
    context.setPositions(positions + 0.003 * noise)
    context.setVelocities(noise)
    context.applyVelocityConstraints(1e-6)
    state = context.getState(forces=True, velocities=True, energy=True)
    parts = (
        state.getForces(asNumpy=True),
        state.getVelocities(asNumpy=True),
        state.getKineticEnergy(),
    )
    return [each.value_in_unit_system(unit.md_unit_system) for each in parts]


def require_unchanged_system(context: Any) -> None:
    """A context does not see what has been done to its system since, and the XML would."""
    integrator = openmm.XmlSerializer.deserialize(serialize(context.getIntegrator()))
    platform = context.getPlatform()
    properties = {
        name: platform.getPropertyValue(context, name) for name in platform.getPropertyNames()
    }
    fresh = openmm.Context(context.getSystem(), integrator, platform, properties)
    is_same = sorted(fresh.getParameters()) == sorted(context.getParameters())
    if is_same:
        start, checkpoint = (
            context.getState(positions=True, parameters=True),
            context.createCheckpoint(),
        )
        try:
            responses = response_of(context, start), response_of(fresh, start)
        finally:
            context.loadCheckpoint(checkpoint)
        tolerances = (1e-3, 0.1), (0, 0.01), (1e-6, 0.1)
        is_same = all(
            numpy.allclose(own, again, *tolerance, equal_nan=True)
            for own, again, tolerance in zip(*responses, tolerances, strict=True)
        )
    if not is_same:
        raise FoldpostError(
            "the system has changed since its context was made, so the two would run differently: "
            "call context.reinitialize(preserveState=True)"
        )
