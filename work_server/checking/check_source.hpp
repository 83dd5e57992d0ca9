#pragma once

// What passes between the process that leads a work server and whatever checks its results.

#include <stop_token>

#include "common/runner/jobs.hpp"

namespace foldpost {

inline constexpr auto kChecksRoute = "/v1/checks";
/// A check that is not renewed for so long goes to another checker.
inline constexpr Duration kCheckLease = 8s;

struct CheckOrder {
  RequestId lease;
  /// Without its paths.
  CheckJob job;
  /// Its ticket's or, if its starting state is gone, its run's.
  std::vector<FileRef> inputs;
  std::vector<FileRef> result;
  /// The core gets that much longer to load the system, in case it was too little last time.
  Duration waited{};
};

/// It has one of the last three.
struct CheckAnswer {
  RequestId lease;
  std::optional<Checked> passed;
  std::optional<std::string> invalid;
  /// Why that cannot be told just now.
  std::optional<std::string> trouble;
};

struct CheckRequest {
  std::optional<CheckAnswer> answer;
  std::vector<RequestId> renewed;
  /// Set to ask for an order. True asks only for one of a project that nobody is checking.
  std::optional<bool> is_spare;
};

struct CheckReply {
  std::optional<CheckOrder> order;
};

/// Where a checker gets its work and its files. Any thread may call it, and its calls block.
class CheckSource {
 public:
  virtual ~CheckSource() = default;

  /// If it is asked for an order and has none, it waits a moment for one.
  virtual CheckReply exchange(const CheckRequest& request, const std::stop_token& stop) = 0;
  /// Says where the core can read the file. It may put a copy in `folder`, named by its hash.
  virtual fs::path lend(const FileRef& file, const fs::path& folder,
                        const std::stop_token& stop) = 0;
};

}  // namespace foldpost
