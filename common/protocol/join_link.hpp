#pragma once

#include <string>
#include <vector>

#include "common/records/directory.hpp"
#include "common/records/names.hpp"

namespace foldpost {

/// All that a volunteer needs to find a network and to know that it is the right one:
/// `foldpost://HOST:PORT,HOST:PORT/FINGERPRINT/VERSION`. It needs no quoting in a shell.
struct JoinLink {
  std::vector<HostAndPort> servers;
  Hash root_fingerprint;
  std::int64_t least_version = 0;
  /// A team's own link ends in `/team/NUMBER`.
  std::optional<std::int64_t> team;

  static JoinLink to(const Signed<Directory>& directory);
  /// Throws BadInput.
  static JoinLink parse(std::string_view text);
  [[nodiscard]] std::string text() const;
  /// Without the `//`, after which a browser would take only one server.
  [[nodiscard]] std::string text_for_browsers() const;

  /// Throws BadInput unless `directory` is this network's, and new enough.
  void check(const Signed<Directory>& directory) const;
};

/// For people to compare the Join page with their client.
inline constexpr std::size_t kFingerprintDigitsShown = 16;

Hash fingerprint(const PublicKey& key);

}  // namespace foldpost
