#pragma once

// How one device's time is split among the work servers. It does no I/O.

#include "common/crypto/random.hpp"
#include "common/records/directory.hpp"

namespace foldpost {

/// The active work servers in a random order, in which one comes first in proportion to its part of
/// the shares, plus its entry in `corrections`.
std::vector<std::string> order_by_share(const Directory& directory, Random& random,
                                        const std::map<std::string, double>& corrections = {});

/// Units differ in length, so the odds of a server rise while it is behind its share of the time.
struct TimeSplit {
  /// The seconds that each server has had, over its part of the shares. The least is zero.
  std::map<std::string, double> had;
  /// A running mean of the time on one unit.
  double usual_s = 0;

  /// The order in which to ask.
  [[nodiscard]] std::vector<std::string> order(const Directory& directory, Random& random) const;
  /// `server` has issued a unit. All others but those `not_asked` had none, and bank no time.
  void note_issue(const std::string& server, const std::vector<std::string>& not_asked);
  void note_time(const Directory& directory, const std::string& server, Duration spent);
};

}  // namespace foldpost
