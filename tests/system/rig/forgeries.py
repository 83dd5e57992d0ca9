"""Ways to spoil an honest result, by a fault or on purpose."""

import tempfile

import mdtraj
import numpy

from rig import wire

CHANCE = numpy.random.default_rng(1)


def read_frames(data):
    with tempfile.NamedTemporaryFile(suffix=".xtc") as file:
        file.write(data)
        file.flush()
        with mdtraj.formats.XTCTrajectoryFile(file.name) as frames:
            return dict(zip(("xyz", "time", "step", "box"), frames.read(), strict=True))


def with_frames(result, change):
    frames = read_frames(result.files["frames"])
    change(frames)
    with tempfile.NamedTemporaryFile(suffix=".xtc") as file:
        with mdtraj.formats.XTCTrajectoryFile(file.name, "w") as written:
            written.write(**frames)
        with open(file.name, "rb") as reopened:
            return result.changed({"frames": reopened.read()})


def start_of(result):
    inputs = wire.fields(result.ticket)["inputs"]
    return wire.State(
        result.host.inputs[next(each["sha256"] for each in inputs if each["name"] == "state")]
    )


def moved(result, shift):
    """With its last frame moved to match."""

    def move_frame(frames):
        frames["xyz"][-1] += shift

    return with_frames(
        result.with_state(lambda state: numpy.add(state.positions, shift, state.positions)),
        move_frame,
    )


def atoms_of(result):
    return wire.State(result.files["state"]).atoms


def noise(result, _other):
    return moved(result, CHANCE.normal(0, 0.05, (atoms_of(result), 3)))


def one_atom_moved(result, _other):
    def move(state):
        state.positions[CHANCE.integers(state.atoms), 0] += 0.1

    return result.with_state(move)


def one_atom_onto_another(result, _other):
    positions = wire.State(result.files["state"]).positions
    shift = numpy.zeros_like(positions)
    shift[0] = positions[-1] - positions[0] + 0.05
    return moved(result, shift)


def frozen(result, _other):
    """Nothing moves, in the state or in the frames, and the energy says so truthfully."""
    start = start_of(result).positions
    still = with_frames(result, lambda frames: frames["xyz"].__setitem__(..., start))
    energies = result.manifest_fields["energies"]
    return still.with_state(lambda state: setattr(state, "positions", start)).changed(
        energies=energies | {"potential": energies["start_potential"]}
    )


def input_sent_back(result, _other):
    return result.changed({"state": start_of(result).encode()})


def input_with_a_new_date(result, _other):
    start, end = start_of(result), wire.State(result.files["state"])
    start.step, start.time = end.step, end.time
    return result.changed({"state": start.encode()})


def anothers(result, other):
    return result.changed(other.files, **other.manifest_fields)


def anothers_disguised(result, other):
    return anothers(result, other).with_state(
        lambda state: numpy.add(state.positions, 1e-7, state.positions)
    )


def false_energy(key):
    def forge(result, _other):
        energies = result.manifest_fields["energies"]
        # Honest platforms differ by up to 0.01%, which is over 50 kJ/mol in a large system.
        lie = max(50, 3e-4 * abs(energies[key]))
        return result.changed(energies=energies | {key: energies[key] - lie})

    return forge


def half_the_steps(result):
    return result.host.compute(result.ticket, result.manifest_fields["steps"] // 2)


def false_step_count(result, _other):
    return half_the_steps(result).changed(steps=result.manifest_fields["steps"])


def false_step_count_padded(result, _other):
    """The state claims the steps too, and its last frame stands in for those not computed."""
    half, end = half_the_steps(result), wire.State(result.files["state"])
    computed = read_frames(half.files["frames"])["xyz"]

    def pad(frames):
        frames["xyz"][: len(computed)], frames["xyz"][len(computed) :] = computed, computed[-1]

    forged = half.with_state(lambda state: vars(state).update(step=end.step, time=end.time))
    padded = with_frames(result, pad).files["frames"]
    return forged.changed(
        result.files | {"state": forged.files["state"], "frames": padded},
        steps=result.manifest_fields["steps"],
    )


def scaled_velocities(factor):
    return lambda result, _: result.with_state(
        lambda state: numpy.multiply(state.velocities, factor, state.velocities)
    )


def stretched_box(result, _other):
    return result.with_state(lambda state: state.box.__setitem__(0, 1.05 * state.box[0]))


def drop_a_frame(frames):
    frames.update({name: None if column is None else column[1:] for name, column in frames.items()})


# Each is given an honest result, and one of another trajectory that the server has already.
FORGERIES = {
    "a NaN": lambda result, _: result.with_state(lambda state: state.positions.put(0, numpy.nan)),
    "noise on every atom": noise,
    "one atom moved by 0.1 nm": one_atom_moved,
    "one atom moved onto another": one_atom_onto_another,
    "frozen": frozen,
    "truncated frames": lambda result, _: result.changed({"frames": result.files["frames"][:-9]}),
    "a missing frame": lambda result, _: with_frames(result, drop_a_frame),
    "no frames": lambda result, _: result.changed({"frames": b""}),
    "another unit's frames": lambda result, other: result.changed(
        {"frames": other.files["frames"]}
    ),
    "another unit's result": anothers,
    "another unit's result, disguised": anothers_disguised,
    "the input sent back": input_sent_back,
    "the input, with a new step and time": input_with_a_new_date,
    "a false energy": false_energy("potential"),
    "a false starting energy": false_energy("start_potential"),
    "a false step count": false_step_count,
    "a false step count, with frames padded": false_step_count_padded,
    "a false time": lambda result, _: result.with_state(
        lambda state: setattr(state, "time", 2 * state.time)
    ),
    "too cold": scaled_velocities(0.1),
    "too hot": scaled_velocities(4),
    "a stretched box": stretched_box,
}
