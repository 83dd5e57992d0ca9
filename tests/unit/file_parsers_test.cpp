#include <openmm/Context.h>
#include <openmm/Platform.h>
#include <openmm/VerletIntegrator.h>
#include <spdlog/spdlog.h>

#include <ranges>

#include "admin/import/core_options.hpp"
#include "client/units/client_folder.hpp"
#include "common/base/compress.hpp"
#include "common/server/folder/server_folder.hpp"
#include "core/engine/frames.hpp"
#include "core/engine/openmm_state.hpp"
#include "core/run/checkpoint.hpp"
#include "core/topology/chemistry.hpp"
#include "core/topology/frame_atoms.hpp"
#include "tests/unit/mutations.hpp"

namespace foldpost {
namespace {

using samples::try_mutated_files;
using samples::try_mutations;

/// Enough atoms for XTC to pack them.
struct Gas {
  static constexpr int kAtoms = 12;

  Gas() {
    std::vector<OpenMM::Vec3> positions;
    for (int atom = 0; atom < kAtoms; ++atom) {
      system.addParticle(39.948);
      positions.emplace_back(0.1 * atom, 0.2, 0.3);
    }
    context = std::make_unique<OpenMM::Context>(system, integrator,
                                                OpenMM::Platform::getPlatform("Reference"));
    context->setPositions(positions);
  }

  OpenMM::System system;
  OpenMM::VerletIntegrator integrator{0.001};
  std::unique_ptr<OpenMM::Context> context;
};

}  // namespace

TEST_CASE("a spoiled core.xml is rejected, or gives a checkpoint interval") {
  try_mutated_files(
      "core.xml",
      R"(<config><numSteps v="25000"/><xtcFreq>500</xtcFreq><checkpointFreq v="-5%"/></config>)",
      [](const fs::path& path) {
        const auto every = read_core_options(path).checkpoint_steps(1000);
        REQUIRE(every.value_or(1) >= 1);
      });
}

TEST_CASE("spoiled settings are rejected, or are within their limits") {
  try_mutated_files("server.toml",
                    "name = 'a'\nrole = 'work'\nurl = 'https://a.example:1'\nstall_seconds = 60\n"
                    "keep_free_mb = 5\nretention_days = 7\nmax_transfers = 9\n",
                    [](const fs::path& path) {
                      const fs::path key = path.parent_path() / kServerKeyFile;
                      if (!fs::exists(key)) samples::key_of("a").save(os::real_disk(), key);
                      const ServerSettings read = ServerFolder::open(path.parent_path()).settings;
                      REQUIRE((read.stall_limit >= 1s && read.retention >= 24h &&
                               read.limits.keep_free_bytes >= 0 && read.limits.transfers >= 1));
                    });
  try_mutations("name = 'Ada'\nteam = 42\n[device.cpu]\nduty = [\n5]\n",
                [&](const std::string& text) {
                  const bool has_mistakes = !salvage_settings("client.toml", text).mistakes.empty();
                  if (has_mistakes)
                    REQUIRE_THROWS_AS(parse_settings("client.toml", text), BadInput);
                  const ClientSettings read = parse_settings("client.toml", text);
                  REQUIRE((!read.name.empty() && read.team >= 0 && read.team <= kMaxTeam));
                });
}

TEST_CASE("a spoiled atom list is rejected, or names only atoms of the system") {
  const Gas gas;
  const core::Topology topology = core::guess_topology(*gas.context);
  try_mutations("0, 3-5,[11], resname UNK", [&](const std::string& list) {
    const auto atoms = core::select_atoms(list, topology, *gas.context);
    REQUIRE((atoms.front() >= 0 && atoms.back() < Gas::kAtoms && std::ranges::is_sorted(atoms)));
  });
}

TEST_CASE("a spoiled topology is rejected, or has bonds only between its atoms") {
  const Gas gas;
  const auto require_whole = [](const core::Topology& topology) {
    for (const auto& [first, second] : topology.bonds)
      REQUIRE((first >= 0 && first <= second && second < std::ssize(topology.atoms)));
  };
  core::Topology topology = core::guess_topology(*gas.context);
  topology.bonds = {{0, 1}, {1, 2}};
  try_mutated_files(
      "topology.pdb",
      core::write_pdb(topology, {0, 1, 2}, gas.context->getState(OpenMM::State::Positions), true),
      [&](const fs::path& path) { require_whole(core::read_topology(path, 3)); });
  try_mutated_files("topology.cif", R"(data_a
loop_ _atom_site.label_atom_id _atom_site.label_comp_id _atom_site.label_asym_id _atom_site.label_seq_id
SG CYS A 1 SG CYS A 2
loop_ _struct_conn.conn_type_id _struct_conn.ptnr1_label_asym_id _struct_conn.ptnr1_label_seq_id
_struct_conn.ptnr1_label_atom_id _struct_conn.ptnr2_label_asym_id _struct_conn.ptnr2_label_seq_id
_struct_conn.ptnr2_label_atom_id disulf A 1 SG A 2 SG
)",
                    [&](const fs::path& path) { require_whole(core::read_topology(path, 2)); });
}

TEST_CASE("spoiled frames are rejected, or are whole frames") {
  const Gas gas;
  const std::string frame =
      core::encode_frame(gas.context->getState(OpenMM::State::Positions),
                         std::views::iota(0, Gas::kAtoms) | std::ranges::to<std::vector>(),
                         core::Wrapping(*gas.context));
  try_mutated_files("frames", frame + frame, [](const fs::path& path) {
    const auto headers = core::read_frame_headers(path, 2);
    REQUIRE(headers.size() <= 2);
    REQUIRE(os::size_or_zero(path) % 4 == 0);
  });
}

TEST_CASE("a spoiled checkpoint is never resumed from") {
  const Gas gas;
  const os::ScratchFolder scratch;
  core::save_checkpoint(os::real_disk(), scratch.path(),
                        {.state = core::capture_state(*gas.context)});
  const std::string saved = os::read_file(scratch.path() / "checkpoint", kMiB);
  spdlog::set_level(spdlog::level::err);
  try_mutated_files("checkpoint", saved, [&](const fs::path& path) {
    if (!core::load_checkpoint(os::real_disk(), path.parent_path())) throw BadInput("passed over");
    REQUIRE(os::read_file(path, kMiB) == saved);
  });
  spdlog::set_level(spdlog::level::info);
}

TEST_CASE("spoiled integrator variables are rejected, or make a state") {
  State state = core::capture_state(*Gas().context);
  const std::string tree =
      R"({"name":"IntegratorParameters","properties":{"version":"1"},"children":[{"name":"x"}]})";
  try_mutations(
      tree,
      [&](const std::string& text) {
        state.integrator = compress(text);
        const OpenMM::State made = core::to_openmm(state);
        REQUIRE(made.getPositions().size() == Gas::kAtoms);
      },
      1000);
}

}  // namespace foldpost
