#pragma once

#include <thread>

#include "work_server/validation/check_queue.hpp"
#include "work_server/validation/result_judge.hpp"

namespace foldpost {

/// Hands accepted results out to checkers, in this process or in others, and commits the verdicts.
/// If two check one result, the first to be committed counts. Any thread may call it.
class Validator final : public CheckSource {
 public:
  Validator(const ResultJudge::Parts& parts, os::Event& results_queued, net::Workers& workers);

  CheckReply exchange(const CheckRequest& request, const std::stop_token& stop) override;
  fs::path lend(const FileRef& file, const fs::path& folder, const std::stop_token& stop) override;
  /// For the server's other processes.
  void add_routes(Router& router);

 private:
  using Finding = ResultJudge::Finding;
  struct Lease {
    Parcel result;
    CheckOrder order;
    Instant until;
  };

  /// Both never wait for a result to come.
  CheckReply answer(const CheckRequest& request);
  std::optional<CheckOrder> next_order(bool is_spare);
  Task<Response> post_checks(Request& request);
  void add_finding(Finding finding);
  void release(const Parcel& result);
  /// Verdicts are committed together, or a busy server's other writers would leave them few turns.
  void keep_committing(const std::stop_token& stop);
  void commit(std::span<const Finding> findings) const;

  ResultJudge::Parts parts_;
  os::Event& results_queued_;
  net::Workers& workers_;
  ResultJudge judge_;
  CheckQueue queue_;
  std::mutex mutex_;
  std::map<RequestId, Lease> leases_;
  std::vector<Finding> findings_;
  os::Event found_;
  std::jthread committer_;
};

}  // namespace foldpost
