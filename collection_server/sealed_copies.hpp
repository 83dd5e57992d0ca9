#pragma once

// The second copies of sealed results. They go by whole seals, and no receipt is signed for them.

#include "collection_server/copy_room.hpp"
#include "common/server/database/database.hpp"
#include "common/server/healing/file_fetcher.hpp"
#include "common/server/history/segments.hpp"

namespace foldpost {
namespace sealed_copies {

/// Its copies are to be looked at, as some may be lacking or needless.
void want(Transaction& tx, const seals::Listed& listed);
void look_again(Transaction& tx, const std::string& origin);
/// Those whose results the origin had all accepted before `moment`.
void make_spare(Transaction& tx, const std::string& origin, Time moment);

struct Kept {
  std::int64_t results = 0;
  std::int64_t bytes = 0;
};
Kept count(Transaction& tx);

}  // namespace sealed_copies

/// Fetches and removes copies until each seal has those that it should. Its calls block, and are
/// only for an origin that is up and lacks nothing.
struct SealedCopier {
  FileFetcher::Parts files;
  const os::Clock& clock;
  Database& database;
  Segments& segments;
  CopyRoom& room;

  // Each sees to one seal, and is false if none was due.
  [[nodiscard]] bool tend_one(const std::string& origin, const std::stop_token& stop) const;
  /// Gives its copies up until there is room.
  [[nodiscard]] bool evict_one(const std::string& origin, const std::stop_token& stop) const;

 private:
  enum class Aim : std::uint8_t { keep, drop, evict };

  /// `sql` finds the seal, and whether it is spare.
  [[nodiscard]] bool tend(Sql sql, const std::string& origin, Aim unless_spare,
                          const std::stop_token& stop) const;
  [[nodiscard]] std::vector<FileRef> wanted_files(Transaction& tx, const TicketRecords& unit,
                                                  const std::vector<FileRef>& held, Aim aim) const;
  [[nodiscard]] bool is_ours_to_keep(Transaction& tx, const TicketHistory& history,
                                     const Ticket& ticket) const;
};

}  // namespace foldpost
