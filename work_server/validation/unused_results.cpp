#include "work_server/validation/unused_results.hpp"

#include <spdlog/spdlog.h>

#include "common/server/intake/result_queue.hpp"
#include "common/server/journal/journal_table.hpp"
#include "common/server/journal/returned_tickets.hpp"
#include "common/server/store/file_owners.hpp"

namespace foldpost {
namespace {

/// Used results stay for years, so each result is looked at only once.
std::vector<result_queue::Settled> next_batch(Transaction& tx, const std::string& server,
                                              Time before) {
  // Recovery may yet change their verdicts.
  if (returned_tickets::count(tx) > 0) return {};
  const auto after = tx.value<Time>("SELECT settled_at FROM cleanup_progress");
  return result_queue::settled_between(tx, server, after, before);
}

/// Gives the files that it has given up, if it was of no use.
std::optional<std::vector<FileRef>> release_if_unused(Transaction& tx,
                                                      const result_queue::Settled& result,
                                                      Time now) {
  if (result.is_in_trajectory) return std::nullopt;
  // A restored server may hold a used result whose project it has lost.
  if (!journal_table::history(tx, result.ticket).was_of_no_use(result.manifest))
    return std::nullopt;
  auto manifest = journal_table::get(tx, result.manifest).peek<Manifest>();
  if (const FileRef* log = manifest.failure ? find_file(manifest.files, file_name::kLog) : nullptr)
    std::erase_if(manifest.files, [kept = log->sha256](auto& file) { return file.sha256 == kept; });
  result_queue::release(tx, result.ticket, manifest.files, now);
  return manifest.files;
}

}  // namespace

void UnusedResults::remove_expired(const std::stop_token& stop) const {
  const Time now = clock.now();
  std::int64_t removed = 0;
  while (!stop.stop_requested()) {
    const auto batch = database.read_blocking(
        [&](Transaction& tx) { return next_batch(tx, server, now - retention); });
    if (batch.empty()) break;
    std::vector<FileRef> files;
    database.transact_blocking([&](Transaction& tx) {
      for (const auto& result : batch) {
        if (const auto released = release_if_unused(tx, result, now)) {
          files.append_range(*released);
          ++removed;
        }
      }
      tx.execute("UPDATE cleanup_progress SET settled_at = $1", batch.back().at);
    });
    if (!files.empty()) file_owners::remove_unowned(database, blobs, files);
  }
  if (removed > 0) spdlog::info("removed {}", count_of(removed, "invalid or unneeded result"));
}

}  // namespace foldpost
