#pragma once

#include "admin/network/network.hpp"

namespace foldpost {

/// The next root key, until the directory that it signs is in place.
inline constexpr auto kNewRootKeyFile = "root.key.new";
inline constexpr auto kRecoveryKeyAdvice =
    "Move recovery.key away from this machine, and keep two copies of it: it replaces a root key "
    "that has leaked or is lost.";

/// Makes one in the network's folder, and gives the RootChange that names it.
Envelope name_new_recovery_key(const fs::path& network, const PrivateKey& root);
PrivateKey read_root_key(const fs::path& network);

}  // namespace foldpost
