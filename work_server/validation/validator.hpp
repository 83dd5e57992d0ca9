#pragma once

#include <thread>

#include "common/crypto/random.hpp"
#include "common/server/database/database.hpp"
#include "common/server/journal/journal.hpp"
#include "common/server/peers/peers.hpp"
#include "work_server/validation/check_context.hpp"
#include "work_server/validation/result_checker.hpp"

namespace foldpost {

/// Gives each accepted result its verdict, oldest first, and moves trajectories on.
class Validator {
 public:
  struct Parts {
    const Identity& self;
    const os::Clock& clock;
    Peers& peers;
    Database& database;
    Journal& journal;
    const BlobStore& blobs;
    const ServerFolder& folder;
  };

  explicit Validator(const Parts& parts);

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
  bool needs_energy_check(Transaction& tx, const Ticket& ticket) const;
  void conclude_checked(Transaction& tx, const Parcel& result,
                        const std::expected<Checked, std::string>& checked,
                        const std::vector<Check>& skip);
  /// Puts the result off if recovery may yet bring back its parent, or the one used in its place.
  bool waits_for_recovery(Transaction& tx, const Parcel& result) const;
  void conclude(Transaction& tx, const Parcel& result, Outcome outcome,
                std::optional<std::string> reason);
  [[nodiscard]] Finding put_off(const Parcel& result) const;
  [[nodiscard]] Finding check_later(const Parcel& result, const std::exception& failure) const;

  Parts parts_;
  ResultChecker checker_;
  std::string sampling_secret_ = random_bytes(Hash::kSize);
  std::jthread thread_;
};

}  // namespace foldpost
