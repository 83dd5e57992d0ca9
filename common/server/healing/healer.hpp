#pragma once

#include "common/server/admission/admission.hpp"
#include "common/server/database/database.hpp"
#include "common/server/healing/file_fetcher.hpp"

namespace foldpost {

/// Replaces missing and damaged files with other servers' copies. Any thread may call it.
class Healer {
 public:
  Healer(FileFetcher::Parts files, const os::Clock& clock, Admission& admission, Database& database,
         net::Workers& disk_workers)
      : files_(std::move(files)),
        clock_(clock),
        admission_(admission),
        database_(database),
        disk_workers_(disk_workers) {}

  /// Reads the files, and has those healed that we should have whole, and have not. Says whether
  /// there is any such. Blocks.
  bool inspect(const std::vector<FileRef>& files);
  /// For files that have just got an owner, and may not be here.
  void want(Transaction& tx, const std::vector<FileRef>& files);
  /// Until a stop request.
  void run(const std::stop_token& stop);
  /// A caller that has got a bad file has it checked.
  void add_routes(Router& router);

 private:
  [[nodiscard]] std::optional<std::string> find_damage(const Hash& hash) const;
  /// False if it must be tried again.
  bool heal(const Hash& hash, FileFetcher& fetcher);
  void require_whole(const Hash& hash);
  Task<Response> post_check(Request& request);

  FileFetcher::Parts files_;
  const os::Clock& clock_;
  Admission& admission_;
  Database& database_;
  net::Workers& disk_workers_;
  os::Event wanted_;
  std::atomic<int> checks_running_ = 0;
};

}  // namespace foldpost
