#pragma once

#include <thread>

#include "common/server/node.hpp"

namespace foldpost {

/// Gives each accepted result its verdict, oldest first, and moves trajectories on.
class Validator {
 public:
  explicit Validator(Node& node);

 private:
  void run(const std::stop_token& stop);
  void judge(const Parcel& result, const std::stop_token& stop);
  /// Why the result is invalid. Throws if that cannot be told just now.
  [[nodiscard]] std::optional<std::string> find_fault(const Parcel& result, const RunFacts& run,
                                                      const std::stop_token& stop) const;
  /// Puts the result off if recovery may yet bring back its parent, or the one used in its place.
  bool waits_for_recovery(Transaction& tx, const Parcel& result) const;
  void conclude(Transaction& tx, const Parcel& result, Outcome outcome,
                std::optional<std::string> reason);
  void put_off(const Parcel& result);

  Node& node_;
  std::jthread thread_;
};

}  // namespace foldpost
