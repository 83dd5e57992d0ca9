#pragma once

#include <deque>
#include <thread>

#include "common/server/database/database.hpp"
#include "common/server/healing/healer.hpp"
#include "common/server/journal/journal.hpp"
#include "common/server/peers/peers.hpp"
#include "work_server/validation/check_context.hpp"
#include "work_server/validation/result_checker.hpp"
#include "work_server/validation/running_checks.hpp"

namespace foldpost {

/// Gives accepted results their verdicts, oldest first, and moves trajectories on. If two
/// validators check one result, the first to commit counts.
class Validator {
 public:
  struct Parts {
    const Identity& self;
    const os::Clock& clock;
    Peers& peers;
    Database& database;
    Journal& journal;
    const BlobStore& blobs;
    Healer& healer;
    const ServerFolder& folder;
  };

  Validator(const Parts& parts, RunningChecks& running, std::size_t number,
            std::string sampling_secret);

 private:
  /// What has been found of a result outside any transaction.
  struct Finding {
    Parcel result;
    std::function<void(Transaction&)> record;
    /// Only a pass: anything else may be overtaken by recovery, or bear on the next check.
    bool can_wait = false;
  };

  void run(const std::stop_token& stop);
  /// Judges the first few, and says how many.
  std::int64_t judge_round(const std::vector<Parcel>& results,
                           const std::vector<CheckContext>& contexts, const std::stop_token& stop);
  void commit(std::span<const Finding> findings);
  Finding judge(const Parcel& result, const CheckContext& context, const std::stop_token& stop);
  [[nodiscard]] Finding judge_released(const Parcel& result) const;
  Finding check(const Parcel& result, const RunSpec& run, const CheckContext& context,
                const std::stop_token& stop);
  bool needs_energy_check(Transaction& tx, const Ticket& ticket) const;
  void conclude_passed(Transaction& tx, const Parcel& result, const Checked& checked,
                       const std::vector<Check>& skip) const;
  /// Takes the result out of the queue. False if it has had its verdict, or if recovery may yet
  /// bring back its parent or the one used in its place.
  bool settle(Transaction& tx, const Parcel& result) const;
  void sign_verdict(Transaction& tx, const Parcel& result, Outcome outcome,
                    std::optional<std::string> reason) const;
  [[nodiscard]] Finding verdict_on(const Parcel& result, Outcome outcome,
                                   const std::string& reason) const;
  [[nodiscard]] Finding put_off(const Parcel& result) const;
  [[nodiscard]] Finding check_later(const Parcel& result, const std::exception& failure) const;

  Parts parts_;
  RunningChecks& running_;
  std::size_t number_;
  std::string sampling_secret_;
  ResultChecker checker_;
  std::jthread thread_;
};

/// Several, so that one project's slow or hung check holds up no other project.
class Validators {
 public:
  explicit Validators(const Validator::Parts& parts);

 private:
  RunningChecks running_;
  std::deque<Validator> validators_;
};

}  // namespace foldpost
