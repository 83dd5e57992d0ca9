#include "common/server/maintenance/cleanup.hpp"

#include <spdlog/spdlog.h>

#include "common/server/journal/returned_tickets.hpp"
#include "common/server/store/file_owners.hpp"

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

}  // namespace

void Cleanup::sweep_orphans(const std::stop_token& stop) const {
  file_owners::Sweep total;
  for (int part = 0; part < BlobStore::kParts && !stop.stop_requested(); ++part) {
    const auto sweep = file_owners::sweep_orphans(database, blobs, part, clock.now(), grace);
    total.found += sweep.found;
    total.removed += sweep.removed;
  }
  if (total.found > 0) {
    spdlog::warn("found {} that no result or project names, to be removed in {}",
                 count_of(total.found, "file"), describe(grace));
  }
  if (total.removed > 0) spdlog::info("removed {}", count_of(total.removed, "orphan file"));
}

void Cleanup::run(const std::stop_token& stop) const {
  Schedule abandoned(kSweepUploadsEvery);
  Schedule orphans(kSweepOrphansEvery);
  for (; !stop.stop_requested(); os::pause_for(kTidyEvery, stop)) {
    if (!peers.agree_that_we_lack_nothing()) continue;
    try {
      role.clean_up(stop);
      const Time now = clock.now();
      const auto removed = abandoned.is_due(now) ? uploads.remove_abandoned() : 0;
      if (removed > 0) spdlog::info("removed {}", count_of(removed, "abandoned upload"));
      // After a rollback, files lack owners until recovery has been through their records.
      if (database.read_blocking(returned_tickets::count) == 0 && orphans.is_due(now)) {
        sweep_orphans(stop);
      }
    } catch (const std::exception& failure) {
      spdlog::error("cannot clean up: {}", failure.what());
    }
  }
}

}  // namespace foldpost
