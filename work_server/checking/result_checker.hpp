#pragma once

#include "common/runner/core.hpp"
#include "common/server/folder/server_folder.hpp"
#include "work_server/checking/check_source.hpp"

namespace foldpost {

/// Has results checked by one confined core, which keeps its contexts from each to the next. For
/// one thread.
class ResultChecker {
 public:
  ResultChecker(const ServerFolder& folder, CheckSource& source)
      : folder_(folder), source_(source), copies_(folder.scratch()) {}

  CheckAnswer examine(const CheckOrder& order, const std::stop_token& stop);
  /// The next check starts another.
  void end_core() { core_.reset(); }

 private:
  void drop_copies_but(const std::vector<FileRef>& needed) const;
  Checked ask(const CheckJob& job, const StandingCore::Patience& patience,
              const std::stop_token& stop);
  void launch(const std::stop_token& stop);

  const ServerFolder& folder_;
  CheckSource& source_;
  /// Of files from another machine. The next check may need the same system.
  os::ScratchFolder copies_;
  std::unique_ptr<StandingCore> core_;
};

}  // namespace foldpost
