#pragma once

#include "common/records/donor_flags.hpp"
#include "common/records/ledger.hpp"

namespace foldpost::stats {

enum class Fate : std::uint8_t { credited, released, invalid, cancelled };
BOOST_DESCRIBE_ENUM(Fate, credited, released, invalid, cancelled)

/// What one ticket comes to in the stats. Every figure is a sum of these.
struct Earning {
  TicketId ticket;
  PublicKey donor;
  PublicKey host;
  /// As it is shown.
  std::string name;
  std::int64_t team = 0;
  ProjectId project;
  std::string project_name;
  std::int64_t run = 0;
  std::int64_t clone = 0;
  std::int64_t gen = 0;
  Time issued_at;
  Time at;
  std::int64_t points = 0;
  /// A unit that failed is released too.
  Fate fate = Fate::credited;
  /// The collector that has it, until the origin does.
  std::optional<std::string> held_by;

  /// It earned nothing, and not because staff have taken its donor out of the stats.
  [[nodiscard]] bool is_uncredited() const {
    return fate == Fate::invalid || fate == Fate::released;
  }
  bool operator==(const Earning&) const = default;
};

/// Empty until the ticket has an entry in the ledger. `name` is what its alias stands for.
std::optional<Earning> earning_of(const TicketHistory& history, const std::string& name,
                                  const DonorFlags& flags);

}  // namespace foldpost::stats
