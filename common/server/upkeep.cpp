#include "common/server/upkeep.hpp"

#include <spdlog/spdlog.h>

#include "common/server/journal/returned_tickets.hpp"
#include "common/server/storage/file_owners.hpp"

namespace foldpost {
namespace {

constexpr Duration kTidyEvery = 3s;
constexpr Duration kSweepUploadsEvery = 10min;
constexpr Duration kSweepOrphansEvery = 6h;

/// By the calendar, which is what files age by.
class Schedule {
 public:
  explicit Schedule(Duration every) : every_(every) {}

  bool is_due(Time now) {
    if (last_ && abs(now - *last_) < every_) return false;
    last_ = now;
    return true;
  }

 private:
  Duration every_;
  std::optional<Time> last_;
};

void sweep_orphans(Node& node, const std::stop_token& stop) {
  const Duration grace = node.folder.settings.retention;
  file_owners::Sweep total;
  for (int part = 0; part < BlobStore::kParts && !stop.stop_requested(); ++part) {
    const auto sweep =
        file_owners::sweep_orphans(node.database, node.blobs, part, node.clock.now(), grace);
    total.found += sweep.found;
    total.removed += sweep.removed;
  }
  if (total.found > 0) {
    spdlog::warn("found {} that no result or project names, to be removed in {}",
                 count_of(total.found, "file"), describe(grace));
  }
  if (total.removed > 0) spdlog::info("removed {}", count_of(total.removed, "orphan file"));
}

}  // namespace

void clean_up(const std::stop_token& stop, Node& node, ServerRole& role) {
  Schedule uploads(kSweepUploadsEvery);
  Schedule orphans(kSweepOrphansEvery);
  for (; !stop.stop_requested(); os::pause_for(kTidyEvery, stop)) {
    if (!node.knows_its_past()) continue;
    try {
      role.tidy(stop);
      const Time now = node.clock.now();
      const auto removed = uploads.is_due(now) ? node.uploads.remove_abandoned() : 0;
      if (removed > 0) spdlog::info("removed {}", count_of(removed, "abandoned upload"));
      // After a rollback, files lack owners until recovery has been through their records.
      if (node.database.read_here(returned_tickets::count) == 0 && orphans.is_due(now)) {
        sweep_orphans(node, stop);
      }
    } catch (const std::exception& failure) {
      spdlog::error("cannot clean up: {}", failure.what());
    }
  }
}

}  // namespace foldpost
