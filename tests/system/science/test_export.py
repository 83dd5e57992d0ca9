"""Getting results out, a little at a time, and freeing the server's disk."""

import csv
import shutil

import openmm

from rig import wire
from rig.host import Host
from rig.processes import run
from rig.systems import frame_steps_of


def export(server, out, *options):
    return server.staff("project", "export", "argon", out, *options)


def news(summary):
    return [
        [each[key] for key in ("clone", "first_gen", "gens", "first_frame", "frames")]
        for each in summary["added"]
    ]


def files_of(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_an_export_fetches_only_what_is_new_and_mends_what_is_damaged(alone, argon, host, tmp_path):
    out, clone = tmp_path / "résultats 1", tmp_path / "résultats 1/RUN0/CLONE0"
    alone.add_project(argon, gens=4)
    assert export(alone, out) == {
        "trajectories": 0,
        "frames": 0,
        "units": 0,
        "not_started": 1,
        "added": [],
        "retracted": [],
        "problems": [],
    }
    first = host.work(alone)
    host.complete(alone, first)
    assert news(export(alone, out)) == [[0, 0, 1, 0, 4]]
    assert news(export(alone, out)) == []

    # As an export that was killed leaves it.
    with (clone / "trajectory.xtc").open("ab") as frames:
        frames.write(b"half a frame")
    blob = alone.blob(wire.sha256(first.files["frames"]))
    blob.rename(tmp_path / "kept")
    host.complete(alone, host.compute(host.take(alone), 130))
    host.complete(alone)
    assert news(export(alone, out)) == [[0, 1, 2, 4, 6]]
    # MDTraj opens no XTC file whose path has such letters.
    assert frame_steps_of(shutil.copytree(clone, tmp_path / "plain")) == list(range(50, 531, 50))
    (tmp_path / "kept").rename(blob)

    whole = files_of(clone)
    for damage in (
        lambda: (clone / "state.xml").unlink(),
        lambda: (clone / "trajectory.xtc").write_bytes(b""),
        lambda: (clone / ".progress.json").unlink(),
        lambda: (clone / "trajectory.xtc").write_bytes(whole["trajectory.xtc"][:-100]),
    ):
        damage()
        export(alone, out)
        assert files_of(clone) == whole
    assert list(out.glob("RUN0/superseded*")) == []
    done = run("foldpost", "project", "export", "argon", out, "--server", alone.folder)
    assert (done.stdout, done.stderr) == (
        "Exported 1 trajectory with 10 frames, 0 of them new.\n",
        "",
    )


def test_the_table_of_units_says_who_computed_what_and_any_gens_state_can_be_had(pair, argon):
    origin, collector = pair
    origin.add_project(argon, clones=2, gens=2)
    results = []
    for name, server in [("=cmd()", collector), ("bo", origin), ('李, "雷"', origin)]:
        results.append(Host(name, 9).work(origin))
        results[-1].host.complete(server, results[-1])
    out = origin.export("argon", "--only", "0/0", "--states", "0")
    assert sorted(path.name for path in (out / "RUN0").iterdir()) == ["CLONE0", "run.json"]
    with (out / "RUN0/CLONE0/units.csv").open() as file:
        rows = list(csv.DictReader(file))
    keys = (
        "gen",
        "end_step",
        "end_time_ps",
        "frames",
        "donor",
        "team",
        "accepted_by",
        "energy_checked",
        "ticket",
    )
    assert [[row[key] for key in keys] for row in rows] == [
        ["0", "200", "0.8", "4", "'=cmd()", "9", "collector", "true", results[0].id],
        ["1", "400", "1.6", "4", '李, "雷"', "9", "origin", "true", results[2].id],
    ]
    assert float(rows[1]["potential_kj_mol"]) == results[2].manifest_fields["energies"]["potential"]
    state = openmm.XmlSerializer.deserialize((out / "RUN0/CLONE0/state-gen0.xml").read_text())
    assert (
        state.getPositions(asNumpy=True)._value == wire.State(results[0].files["state"]).positions
    ).all()
    assert "no run 1" in origin.complaint("project", "export", "argon", out, "--only", "1")


def test_archiving_frees_only_what_is_exported_and_verified_and_keeps_the_credit(
    alone, argon, host, tmp_path
):
    alone.add_project(argon, gens=5)
    results = []

    def work():
        results.append(host.work(alone))
        host.complete(alone, results[-1])

    def held(name):
        return [alone.blob(wire.sha256(each.files[name])).exists() for each in results]

    for _ in range(3):
        work()
    assert "is not an export" in alone.complaint("project", "archive", "argon", tmp_path / "out")
    out = alone.export("argon", "--states", "0")
    work()
    frames = out / "RUN0/CLONE0/trajectory.xtc"
    good = frames.read_bytes()
    frames.write_bytes(good[:-5] + b"rot!!")
    assert "does not hold gen 2" in alone.complaint("project", "archive", "argon", out)
    assert held("frames") == [True] * 4
    frames.write_bytes(good)

    assert alone.staff("project", "archive", "argon", out)["states_kept"] == 2
    assert (held("frames"), held("state")) == (
        [False, False, False, True],
        [False, True, True, True],
    )
    assert alone.stats() == [["ada", "4000", "4", "7"]]
    assert "has been archived" in alone.complaint("project", "add-runs", "argon", "--from", "0/0/0")
    assert "whose frames have been archived" in alone.complaint(
        "project", "export", "argon", tmp_path / "new"
    )
    work()
    moved = shutil.move(out, tmp_path / "elsewhere")
    (moved / "RUN0/CLONE0/units.csv").unlink()
    export(alone, moved)
    alone.staff("project", "archive", "argon", moved, "--drop-states")
    assert (held("frames"), held("state")) == ([False] * 5, [False] * 4 + [True])
    assert frame_steps_of(moved / "RUN0/CLONE0") == list(range(50, 1001, 50))
    assert "receipt" in host.offer(alone, results[0])
    alone.staff("project", "extend", "argon", "--gens", 1)
    work()
    alone.network.audit()


def test_gens_that_a_restored_server_has_lost_are_not_written_over(alone, argon, host, tmp_path):
    alone.add_project(argon, gens=2)
    host.complete(alone)
    alone.staff("project", "archive", "argon", alone.export())
    alone.staff("backup", tmp_path / "backup")
    host.complete(alone)
    before = files_of(alone.export() / "RUN0/CLONE0")
    alone.stop()
    shutil.rmtree(alone.folder)
    alone.staff("restore", tmp_path / "backup")
    alone.start()
    host.complete(alone)
    out = alone.export()
    (kept,) = out.glob("RUN0/superseded-CLONE0-*")
    assert files_of(kept) == before != files_of(out / "RUN0/CLONE0")
    assert frame_steps_of(out / "RUN0/CLONE0") == list(range(50, 401, 50))
