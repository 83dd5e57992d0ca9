#pragma once

// How a network's root key is replaced. docs/developers/formats.md specifies the record.

#include "common/records/directory.hpp"

namespace foldpost {

inline constexpr std::size_t kMaxRootChanges = 200;

enum class RootReason : std::uint8_t { planned, leaked, lost, unknown };
BOOST_DESCRIBE_ENUM(RootReason, planned, leaked, lost)

/// Signed by the root key `before`, or by the recovery key.
struct RootChange {
  static constexpr std::string_view kRecord = "root-change";

  PublicKey before;
  /// The same, in the record that names the recovery key.
  PublicKey after;
  Time at;
  std::optional<RootReason> reason;
  /// It is named once, so that a thief of the root key cannot name another.
  std::optional<PublicKey> recovery_key;

  /// "on 2027-01-02 09:00 UTC, as it had leaked".
  [[nodiscard]] std::string when_and_why() const;
};

/// What a directory's root changes come to.
struct RootHistory {
  /// Throws BadInput unless each is signed by a key that may, and they lead to the signer.
  explicit RootHistory(const Signed<Directory>& directory);

  /// What the network is known by, for ever.
  PublicKey first_key;
  std::optional<PublicKey> recovery_key;
  std::vector<RootChange> replacements;
  /// How many of those the recovery key signed.
  std::int64_t recoveries = 0;
};

inline PublicKey network_key(const Signed<Directory>& directory) {
  return RootHistory(directory).first_key;
}

/// Whether `candidate` takes the place of `held`. A change that the recovery key has signed
/// outranks whatever a thief signed. Throws BadInput if it is not this network's.
bool supersedes(const Signed<Directory>& candidate, const Signed<Directory>& held);

}  // namespace foldpost
