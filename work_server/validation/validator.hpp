#pragma once

#include <thread>

#include "common/crypto/random.hpp"
#include "work_server/validation/examiner.hpp"

namespace foldpost {

/// Gives each accepted result its verdict, oldest first, and moves trajectories on.
class Validator {
 public:
  explicit Validator(Node& node);

 private:
  void run(const std::stop_token& stop);
  void judge(const Parcel& result, const std::stop_token& stop);
  void check_and_conclude(const Parcel& result, const RunFacts& run, const std::stop_token& stop);
  /// Puts the result off if recovery may yet bring back its parent, or the one used in its place.
  bool waits_for_recovery(Transaction& tx, const Parcel& result) const;
  void conclude(Transaction& tx, const Parcel& result, Outcome outcome,
                std::optional<std::string> reason);
  void put_off(const Parcel& result);

  Node& node_;
  Examiner examiner_;
  std::string sampling_secret_ = random_bytes(Hash::kSize);
  std::jthread thread_;
};

}  // namespace foldpost
