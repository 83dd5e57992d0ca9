#pragma once

#include "common/records/envelope.hpp"

namespace foldpost {

/// A volunteer's secret. The same passkey on several machines makes them one donor.
using Passkey = Id<struct PasskeyTag, 16>;

inline PrivateKey donor_key(const Passkey& passkey) {
  return PrivateKey::from_seed(
      sha256("foldpost donor key 1" + std::string(passkey.bytes())).bytes());
}

/// A donor's word that a host is theirs. The donor is its signer.
struct HostGrant {
  static constexpr std::string_view kRecord = "host-grant";

  PublicKey host;
};

}  // namespace foldpost
