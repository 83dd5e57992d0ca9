#pragma once

// What sealed tickets have earned. A time and a number of points are all that is left of each,
// which is enough to move them in the sums when their donor is hidden, cancelled or erased.

#include "common/records/seal.hpp"
#include "common/server/database/transaction.hpp"
#include "common/server/stats/earning.hpp"

namespace foldpost::stats {

/// The entries of one quarter that are alike in all but their times and points.
struct SealedCredits {
  PublicKey donor;
  PublicKey host;
  /// As the tickets have it.
  std::string signed_name;
  std::int64_t team = 0;
  ProjectId project;
  std::string project_name;
  std::int64_t quarter = 0;
  /// Before any cancelling.
  Fate fate = Fate::credited;
  std::int64_t share = 0;
  std::vector<Time> times;
  std::vector<std::int64_t> points;
};

std::vector<SealedCredits> credits_of(const Segment& segment);
std::int64_t sum_points(const std::vector<SealedCredits>& credits);

/// Earnings with no ticket or unit, as they leave and enter the sums.
struct Restated {
  std::vector<Earning> before;
  std::vector<Earning> after;
};

// These three leave the sums as they are: see tallies.hpp.
/// Gives them as the sums are to have them.
std::vector<Earning> add_sealed(Transaction& tx, const std::vector<SealedCredits>& credits);
void mark_sealed_stale(Transaction& tx, const PublicKey& donor);
/// Brings a few of the stale ones into line with their donors' names and flags.
Restated restate_sealed(Transaction& tx);

/// A hundred at a time.
void for_each_sealed(Transaction& tx, const std::function<void(std::vector<SealedCredits>)>& visit);
std::int64_t sealed_points(Transaction& tx);

}  // namespace foldpost::stats
