"""Frames and their topologies are ready to analyse."""

import itertools
import shutil

import MDAnalysis
import mdtraj
import numpy
import openmm
import pytest
from openmm import app

from rig import zoo
from rig.processes import BUILD, run
from rig.systems import langevin, write_project

VILLIN = BUILD / "examples/villin"
EDGE_NM = 3.5


def frames_of(server, host, project, name="argon", **options):
    server.add_project(project, name, **{"steps": 4, "frame_steps": 2} | options)
    assert host.complete(server)["outcome"] == "used"
    clone = server.export(name) / "RUN0/CLONE0"
    return mdtraj.load(clone / "trajectory.xtc", top=clone / "topology.pdb"), clone


def write_molecules(folder, molecules, box):
    """Each is a chain, a residue's name, an element and its atoms' places. They exert no forces."""
    system, bonds, topology = openmm.System(), openmm.HarmonicBondForce(), app.Topology()
    system.setDefaultPeriodicBoxVectors(*box)
    bonds.setUsesPeriodicBoundaryConditions(True)
    positions = []
    for chain_id, of_chain in itertools.groupby(molecules, lambda each: each[0]):
        chain = topology.addChain(chain_id)
        for _, name, element, places in of_chain:
            residue = topology.addResidue(name, chain)
            for number, place in enumerate(places):
                topology.addAtom(f"{element.symbol}{number}", element, residue)
                atom = system.addParticle(element.mass)
                if number > 0:
                    bonds.addBond(atom - 1, atom, 0.15, 0)
                positions.append(openmm.Vec3(*place))
    system.addForce(bonds)
    integrator = langevin()
    context = openmm.Context(system, integrator, openmm.Platform.getPlatform("Reference"))
    context.setPositions(positions)
    write_project(folder, system, integrator, context.getState(positions=True))
    with (folder / "topology.pdb").open("w") as file:
        app.PDBFile.writeFile(topology, 10 * numpy.array(positions), file, keepIds=True)
    return folder


def complex_at_the_edge(folder, box):
    """A protein of 2.4 nm, with a ligand and a zinc ion at its tip, which is outside the box."""
    protein = [(1.3 + 0.15 * atom, 1, 1) for atom in range(17)]
    salt = [("D", "NA", app.element.sodium, [(0.2 * each, 2.5, 2)]) for each in range(15)]
    return write_molecules(
        folder,
        [
            ("A", "PRO1", app.element.carbon, protein),
            # As a state has it, if it was got with enforcePeriodicBox.
            ("B", "LIG", app.element.carbon, [(x - EDGE_NM, 1.3, 1) for x in (3.7, 3.85)]),
            ("C", "ZN", app.element.zinc, [(3.7, 0.8, 1)]),
            *salt,
        ],
        box,
    )


@pytest.mark.parametrize("skew", [0, EDGE_NM / 2])
def test_what_is_bound_stays_together(alone, host, tmp_path, skew):
    box = (EDGE_NM, 0, 0), (0, EDGE_NM, 0), (skew, skew, EDGE_NM)
    frames, _ = frames_of(alone, host, complex_at_the_edge(tmp_path / "complex", box))
    tip, ligand, zinc = 16, 17, 19
    gaps = mdtraj.compute_distances(frames, [(tip, ligand), (tip, zinc)], periodic=False)
    assert gaps == pytest.approx(numpy.array([[0.3, 0.2]] * 2), abs=0.02)
    to_salt = [(9, ion) for ion in range(20, 35)]
    assert mdtraj.compute_distances(frames, to_salt, periodic=False) == pytest.approx(
        mdtraj.compute_distances(frames, to_salt), abs=0.25
    )


def test_frame_atoms_are_picked_by_name_and_shown(tmp_path):
    project = complex_at_the_edge(tmp_path / "complex", numpy.eye(3) * EDGE_NM)

    def pick(atoms):
        adding = "project", "add", project, "--name=a", "--dry-run", "--frame-atoms", atoms
        return run("foldpost", *adding, check=False).stderr

    assert "hold 20 of 35 atoms (chain A: 1 PRO; chain B: 1 LIG; chain C: 1 ZN)" in pick("solute")
    assert "hold 19 of 35 atoms (chain A: 1 PRO; chain B: 1 LIG)" in pick("chain A, resname LIG")
    assert "hold 4 of 35 atoms (chain C: 1 ZN; chain D: 3 NA)" in pick("19-21, 30")
    assert "the chain 'E', but the topology has only A, B, C, D" in pick("chain E")
    assert "must be from 5 to 34" in pick("5-35")


def names_in(topology):
    return [
        (atom.name, atom.element, atom.residue.name, atom.residue.resSeq, atom.residue.chain.index)
        for atom in topology.atoms
    ]


def test_mmcif_names_the_atoms_as_pdb_does(alone, host, tmp_path):
    project = shutil.copytree(VILLIN, tmp_path / "cif")
    pdb = app.PDBFile(str(VILLIN / "topology.pdb"))
    (project / "topology.pdb").unlink()
    with (project / "topology.cif").open("w", newline="\r\n", encoding="utf-8-sig") as file:
        app.PDBxFile.writeFile(pdb.topology, pdb.positions, file, keepIds=True)
    frames, _ = frames_of(alone, host, project)
    assert names_in(frames.topology) == names_in(mdtraj.load(VILLIN / "topology.pdb").topology)


def test_runs_with_no_topology_have_the_projects(alone, host, tmp_path):
    first, _ = frames_of(alone, host, VILLIN, frame_atoms="chain A")
    bare = shutil.copytree(VILLIN, tmp_path / "bare", ignore=shutil.ignore_patterns("*.pdb"))
    alone.staff("project", "add-runs", "argon", bare)
    alone.staff("project", "add-runs", "argon", bare, "--frame-atoms", "resname LEU")
    other = zoo.trialanine(tmp_path / "other")
    alone.staff("project", "add-runs", "argon", other, "--frame-atoms", "all")
    for _ in range(3):
        host.complete(alone)
    same, fewer, unlike = (
        mdtraj.load(alone.export() / f"RUN{number}/CLONE0/topology.pdb").topology
        for number in (1, 2, 3)
    )
    assert same == first.topology and same.residue(0).name == "LEU"
    assert [each.resSeq for each in fewer.residues] == [
        each.resSeq for each in same.residues if each.name == "LEU"
    ]
    assert {each.name for each in unlike.residues} == {"UNK"}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("atoms", "first"), [("100000-100499", 100_000), ("all", 0)])
def test_mdanalysis_and_mdtraj_open_the_export_of_a_large_system(
    alone, host, tmp_path, atoms, first
):
    sites = itertools.islice(itertools.product(range(22), repeat=3), 10_050)
    molecules = [
        ("A", "MOL", app.element.carbon, [(x + 0.05 * atom, y, z) for atom in range(10)])
        for x, y, z in sites
    ]
    project = write_molecules(tmp_path / "large", molecules, numpy.eye(3) * 22)
    assert "HETATMA0000" in (project / "topology.pdb").read_text()
    frames, clone = frames_of(alone, host, project, frame_atoms=atoms)
    universe = MDAnalysis.Universe(clone / "topology.pdb", clone / "trajectory.xtc")
    count = 100_500 - first
    assert (frames.n_atoms, frames.n_residues) == (count, count // 10)
    assert (len(universe.atoms), len(universe.residues)) == (count, count // 10)
    assert list(universe.atoms.names[-10:]) == [f"C{atom}" for atom in range(10)]
    assert universe.atoms.positions / 10 == pytest.approx(frames.xyz[0], abs=1e-4)
