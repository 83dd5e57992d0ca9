#pragma once

#include "common/records/records.hpp"

namespace foldpost {

/// A host's account of how it ran a unit. Its manifest lists this file, so the host is bound to
/// every state in it before it can learn which stretch will be replayed.
struct Chain {
  /// It fits in the room that a result has for a log.
  static constexpr std::int64_t kMaxBytes = 40 * kKiB;

  /// Equal for devices that compute alike, bit for bit.
  Hash kind;
  std::vector<Stretch> stretches;

  /// Throws BadInput unless its stretches divide the steps and the files of `result`.
  void check(const Ticket& ticket, const Manifest& result) const;
};

/// The file in which a host keeps the start of a stretch.
std::string stretch_state_name(const Hash& state);
bool is_stretch_state_name(std::string_view name);

/// For a ticket that has `stretches` run again.
Replay replay_of(const Hash& kind, std::span<const Stretch> stretches);

}  // namespace foldpost
