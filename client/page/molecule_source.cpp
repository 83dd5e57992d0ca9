#include "client/page/molecule_source.hpp"

#include <boost/scope/defer.hpp>

#include "common/base/quantities.hpp"
#include "common/protocol/matching.hpp"
#include "common/runner/core.hpp"

namespace foldpost {
namespace {

/// About 800,000 atoms.
constexpr std::int64_t kMaxTopologyBytes = 64 * kMB;
/// So that it takes under 1% of one processor from a unit that has them all.
constexpr int kRestForEachUnpacking = 150;
constexpr Duration kLongestRest = 1min;

}  // namespace

os::ReadableFile MoleculeSource::topology(const TicketId& id, const std::stop_token& stop) {
  SpaceBudget& space = parts_.space;
  const auto held = space.units.held();
  const auto unit =
      std::ranges::find(held, id, [](const HeldUnit& each) { return each.ticket->id; });
  const auto file = space.units.notes(id).purpose.value_or(ProjectPurpose()).topology;
  if (unit == held.end() || !file) throw Error("its server has not said what its atoms are");
  if (file->size > kMaxTopologyBytes) throw Error("it has too many atoms to show");
  ServerLink origin = parts_.servers.link_to(unit->ticket->origin, stop);
  const auto send = [&](const net::Call& call) {
    if (std::min(space.disk_room(), space.transfer_room().value_or(kMaxResultBytes)) <
        with_overhead(file->size))
      throw Error("your caps leave no room for its atoms' names");
    origin.send(call);
  };
  return os::ReadableFile(space.cache.fetch(*file, send, stop));
}

MoleculeSource::Frame MoleculeSource::last_frame(const TicketId& id, const std::stop_token& stop) {
  const std::scoped_lock lock(mutex_);
  const UnitStore& units = parts_.space.units;
  std::erase_if(unpacked_, [&](const auto& each) { return !units.has_begun(each.first); });
  const fs::path frames = units.work_folder(id) / file_name::kFrames;
  const std::int64_t bytes = os::size_or_zero(frames);
  Unpacked& known = unpacked_[id];
  const Instant began = parts_.clock.steady();
  if (bytes == known.file_bytes || began < next_unpacking_) return known.frame;
  const boost::scope::defer_guard rest([&] {
    const Instant now = parts_.clock.steady();
    next_unpacking_ = now + std::min(kRestForEachUnpacking * (now - began), kLongestRest);
  });
  const os::ScratchFolder scratch;
  const DeviceRules rules = parts_.servers.settings.current()->every_device;
  const LastFrame last =
      run_core(LastFrameJob{.inputs = {{file_name::kFrames, frames}}, .folder = scratch.path()},
               {.stop = stop, .setup = {.sandbox = rules.sandbox}, .hang_limit = rules.hang_limit});
  known = {.frame = {.count = last.frames}, .file_bytes = bytes};
  if (last.frames > 0) known.frame.positions.emplace(scratch.path() / LastFrameJob::kPositions);
  return known.frame;
}

}  // namespace foldpost
