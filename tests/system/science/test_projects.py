"""Adding projects from the files that scientists have, and refusing the rest clearly."""

import bz2
import gzip
import shutil

import openmm

from rig import wire
from rig.processes import error_of, run
from rig.systems import STEP_PS, write_argon


def add(server, project, *flags):
    return (
        "foldpost",
        "project",
        "add",
        project,
        "--server",
        server.folder,
        "--name",
        "argon",
        *flags,
    )


def test_files_as_people_save_them_give_the_same_project(alone, argon):
    def resave(name, convert, ending=""):
        folder = alone.network.folder / f"données de {name}"
        folder.mkdir()
        for file in argon.iterdir():
            (folder / (file.name + ending)).write_bytes(convert(file.read_bytes()))
        return alone.add_project(folder, name)["runs"]

    clean = resave("clean", bytes)
    assert resave("windows", lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")) == clean
    assert resave("powershell", lambda data: data.decode().encode("utf-16")) == clean
    assert resave("gzip", gzip.compress, ".gz") == clean
    assert resave("bzip2", bz2.compress, ".bz2") == clean
    old_root = {b"<State ": b"<stateCheckpoint ", b"</State>": b"</stateCheckpoint>"}
    assert resave("old", lambda data: replace_all(data, old_root)) == clean


def replace_all(data, replacements):
    for old, new in replacements.items():
        data = data.replace(old, new)
    return data


def test_runs_are_found_in_order_and_may_share_files(alone):
    project = alone.network.folder / "project"
    for number, side in enumerate([4, 5, 4]):
        write_argon(project / f"RUNS/RUN{number}", side=side)
    (project / "RUNS/RUN2/system.xml").rename(project / "system.xml")
    added = alone.add_project(project, clones=2, gens=3, budget="chemistry")
    assert [run["atoms"] for run in added["runs"]] == [64, 125, 64]
    assert (added["steps_done"], added["steps_total"], added["complete"]) == (0, 3600, False)
    assert added["settings"]["budget"] == "chemistry"

    shutil.rmtree(project / "RUNS/RUN1")
    assert "has RUN2 but no RUN1" in error_of(*add(alone, project))


def test_flags_override_core_xml(alone, argon, host):
    project = shutil.copytree(argon, alone.network.folder / "project")
    (project / "core.xml").write_text(
        '<config><numSteps v="1000"/><xtcFreq> 250 </xtcFreq>'
        '<checkpointFreq v="-5%"/><viewerFreq v="1"/><DisablePmeStream v="1"/></config>'
    )
    assert (
        "change no result, and are not used: viewerFreq.\n"
        in run(*add(alone, project, "--steps", 2000)).stderr
    )
    unit = wire.fields(host.take(alone))["unit"]
    assert (unit["steps"], unit["frame_steps"], unit["checkpoint_steps"]) == (2000, 250, 100)
    assert unit["disable_pme_stream"]


def test_a_bad_project_names_the_file_and_leaves_nothing_behind(idle, argon):
    folder = idle.network.folder
    larger = write_argon(folder / "larger", side=5)
    state = (argon / "state.xml").read_bytes()
    system = (argon / "system.xml").read_bytes()
    for number, (name, contents, message) in enumerate(
        [
            ("state.xml", (larger / "state.xml").read_bytes(), "state.xml has 125 atoms but"),
            ("state.xml", state[:3000], "state.xml is not whole, well-formed XML"),
            ("state.xml", b"", "state.xml is not whole, well-formed XML"),
            ("state.xml", system, "state.xml should hold an OpenMM State, but holds System"),
            ("state.xml", state.replace(b'x=".4"', b'x=".01"'), "minimize the structure"),
            (
                "system.xml",
                system.replace(b'type="NonbondedForce"', b'type="Odd"'),
                "OpenMM cannot read ",
            ),
            ("system.xml.gz", gzip.compress(system), "there are both"),
            ("topology.pdb", b"ATOM      1 AR   AR  A   1\n", "topology.pdb has 1 atom "),
            ("topology.pdb.bz2", bz2.compress(state)[:200], "is not a whole"),
            ("core.xml", b'<config><numSteps v="many"/></config>', "numSteps is 'many'"),
            ("integrator.xml", None, "has no integrator.xml"),
        ]
    ):
        project = folder / f"bad{number}"
        shutil.copytree(argon, project / "RUN0")
        spoiled = shutil.copytree(argon, project / "RUN1") / name
        spoiled.unlink() if contents is None else spoiled.write_bytes(contents)
        error = error_of(*add(idle, project))
        assert message in error
        assert "RUN1" in error
    assert idle.status()["projects"] == []
    assert list(idle.folder.glob("blobs/*/*")) == []


def test_bad_settings_name_their_limits(alone, argon):
    for flags, message in [
        (["--clones", 0], "clones is 0, but must be from 1"),
        (["--steps", "1e6"], "--steps is '1e6', but must be a whole number"),
        (["--credit=-5"], "credit is -5"),
        (["--timeout", "3d", "--deadline", "2d"], "timeout <= deadline"),
        (["--timeout", "soon"], "write it like 90s"),
        (["--frame-atoms", "64"], "must be from 0 to 63"),
        (["--frame-atoms", "solute"], "selects no atoms"),
        (["--budget", "'; DROP TABLE"], "the budget group is"),
    ]:
        assert message in error_of(*add(alone, argon, *flags))
    run(*add(alone, argon))
    assert "has a project named argon already" in error_of(*add(alone, argon))
    assert "no project named neon" in error_of(
        "foldpost", "project", "status", "neon", "--server", alone.folder
    )


def test_a_start_with_no_velocities_needs_a_temperature_from_somewhere(alone):
    project = write_argon(
        alone.network.folder / "still", openmm.VerletIntegrator(STEP_PS), velocities=False
    )
    assert "give --temperature" in error_of(*add(alone, project))
    assert alone.add_project(project, temperature=90)["runs"][0]["temperature"] == 90


def test_a_state_and_a_system_must_agree_on_parameters_unless_told(alone, host):
    window = openmm.CustomExternalForce("lambda * x")
    window.addGlobalParameter("lambda", 0.25)
    project = write_argon(
        alone.network.folder / "window", forces=[window], parameters={"lambda": 1}
    )
    assert "sets lambda to 1 but" in error_of(*add(alone, project))
    for winner, value in [("state", 1), ("system", 0.25)]:
        alone.add_project(project, winner, parameters=winner)
        assert wire.State(host.work(alone).files["state"]).parameters == {b"lambda": value}


def test_project_toml_gives_the_same_project_however_it_is_saved_and_flags_override_it(alone):
    window = openmm.CustomExternalForce("lambda * x")
    window.addGlobalParameter("lambda", 0.25)
    project = write_argon(
        alone.network.folder / "fenêtres λ", forces=[window], parameters={"lambda": 1}
    )
    text = (
        """name = "windows"  # λ
description = """
        + '"""\nTwo lines,\nof text.\n"""'
        + """
steps = 1_000
gens = 2
timeout = "2h"
frame_atoms = [0, 1, 2]
platforms = ["cuda", "cpu"]
indivisible = true

[run.1]
lambda = 0.5
[run.0]
lambda = 0
"""
    )
    added = []
    for name, data in [
        ("clean", text.encode()),
        ("saved", b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()),
    ]:
        (project / "project.toml").write_bytes(data)
        added.append(alone.staff("project", "add", project, "--name", name, "--gens", 3))
        added[-1]["settings"].pop("name")
    assert [added[0][key] for key in ("settings", "runs")] == [
        added[1][key] for key in ("settings", "runs")
    ]
    assert [(run["parameters"], run["frame_atoms"]) for run in added[0]["runs"]] == [
        ({"lambda": 0}, 3),
        ({"lambda": 0.5}, 3),
    ]
    wanted = {
        "steps": 1000,
        "gens": 3,
        "timeout": 7_200_000,
        "divisible": False,
        "platforms": ["cuda", "cpu"],
    }
    assert (wanted | {"description": "Two lines, of text."}).items() <= added[0]["settings"].items()
    assert alone.sql("SELECT count(DISTINCT system) FROM runs").stdout == "1\n"

    for old, new, message in [
        ("gens = 2", "gen = 2", "project.toml, line 7: there is no setting 'gen'"),
        ("gens = 2", 'gens = "two"', "project.toml, line 7: gens is 'two'"),
        ("[run.1]", "[run.2]", "has [run.2], but the runs are 0 to 1"),
        ("lambda = 0.5", "lamda = 0.5", "sets the parameter lamda, but"),
        ('name = "windows"', "", "needs a name"),
    ]:
        (project / "project.toml").write_text(text.replace(old, new))
        assert message in alone.complaint("project", "add", project)
    assert alone.status()["projects"] == ["clean", "saved"]
