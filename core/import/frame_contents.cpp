#include "core/import/frame_contents.hpp"

#include <ranges>

#include "core/engine/simulation.hpp"
#include "core/topology/chemistry.hpp"
#include "core/topology/frame_atoms.hpp"

namespace foldpost::core {
namespace {

/// Null unless it has the same particles as `system`.
const EarlierRun* run_to_copy(const ImportJob& job, const OpenMM::System& system) {
  if (!job.like || job.like->facts.atoms != system.getNumParticles()) return nullptr;
  if (!job.system) return &*job.like;
  const auto earlier = load_system(job.like->files.at(file_name::kSystem));
  const Chemistry before(*earlier);
  const Chemistry now(system);
  const auto is_alike = [&](int atom) { return before.element(atom) == now.element(atom); };
  return std::ranges::all_of(std::views::iota(0, system.getNumParticles()), is_alike) ? &*job.like
                                                                                      : nullptr;
}

/// `part` names only `atoms`.
void overlay(Topology& whole, const Topology& part, const std::vector<int>& atoms) {
  std::erase_if(whole.bonds,
                [&](const auto& bond) { return std::ranges::binary_search(atoms, bond.first); });
  for (const auto& [atom, named] : std::views::zip(atoms, part.atoms)) whole.atoms[atom] = named;
  for (const auto& [first, second] : part.bonds)
    whole.bonds.emplace(atoms.at(first), atoms.at(second));
}

}  // namespace

FrameContents choose_frame_contents(const ImportJob& job, const OpenMM::Context& context,
                                    std::vector<std::string>& notes) {
  const OpenMM::System& system = context.getSystem();
  const int count = system.getNumParticles();
  const EarlierRun* earlier = run_to_copy(job, system);
  const auto earlier_atoms =
      earlier != nullptr ? read_frame_atoms(earlier->files, count) : std::vector<int>();
  Topology topology = job.topology ? read_topology(*job.topology, count) : guess_topology(context);
  const bool copies_names = earlier != nullptr && !job.topology;
  if (copies_names)
    overlay(topology, read_pdb(earlier->files.at(ImportJob::kTopology)), earlier_atoms);

  // An ion that was bound may have left, and the runs' frames should still join.
  FrameContents contents{
      .atoms = earlier != nullptr && earlier->has_same_selection
                   ? earlier_atoms
                   : select_atoms(job.frame_atoms.value_or("all"), topology, context)};
  if (!job.topology && !std::ranges::includes(earlier_atoms, contents.atoms)) {
    notes.emplace_back(
        "With no topology.pdb or topology.cif, elements are guessed from masses, and residues are "
        "arbitrary.");
  }
  if (std::ssize(contents.atoms) != count) {
    notes.push_back(fmt::format("Frames hold {} of {} ({}).",
                                with_commas(std::ssize(contents.atoms)), count_of(count, "atom"),
                                describe_atoms(contents.atoms, topology)));
  }
  for (const int atom : contents.atoms) {
    const auto& [name, element, residue, ends_chain] = topology.atoms[atom];
    if (std::max({name.size(), residue.name.size(), residue.chain.size()}) <= kLongestPdbName)
      continue;
    notes.emplace_back("The export's topology.pdb cuts names to four letters.");
    break;
  }
  contents.pdb =
      copies_names && contents.atoms == earlier_atoms
          ? os::read_file(earlier->files.at(ImportJob::kTopology), kMaxInputBytes)
          : write_pdb(topology, contents.atoms, context.getState(OpenMM::State::Positions),
                      system.usesPeriodicBoundaryConditions());
  return contents;
}

}  // namespace foldpost::core
