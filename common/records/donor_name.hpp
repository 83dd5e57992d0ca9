#pragma once

// A signed record cannot be changed, so it has an alias in place of a donor's name. The name
// travels beside it, and can be erased.

#include <string>

#include "common/crypto/keys.hpp"

namespace foldpost {

using NameSalt = Id<struct NameSaltTag, 16>;

struct DonorName {
  /// It is in no column of a record's row.
  static constexpr bool kIsStoredApart = true;

  PublicKey donor;
  /// Once this is erased, nobody can test a guess at the name.
  NameSalt salt;
  std::string name;

  /// With a new salt.
  static DonorName of(const PublicKey& donor, std::string name);
  /// A hash of all three, such as "name:5f0c...".
  [[nodiscard]] std::string alias() const;
};

/// Records of releases up to 0.2.0 have the name itself.
bool is_alias(std::string_view name);

}  // namespace foldpost
