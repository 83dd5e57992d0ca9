#pragma once

// What may be called what. Each check throws BadInput that says what is allowed.

#include <cstdint>
#include <string>
#include <string_view>

namespace foldpost {

inline constexpr std::size_t kMaxLabelBytes = 100;
inline constexpr std::size_t kMaxIdentifierBytes = 64;
inline constexpr std::int64_t kMaxTeam = 2'147'483'647;

/// A name that people read, such as a donor's: any printable Unicode.
void check_label(std::string_view what, std::string_view label,
                 std::size_t max_bytes = kMaxLabelBytes);

/// A name that is also used in paths and URLs, such as a server's or a project's.
void check_identifier(std::string_view what, std::string_view name);

struct HostAndPort {
  /// An IPv6 address keeps its brackets.
  std::string host;
  std::uint16_t port = 0;

  [[nodiscard]] bool is_loopback() const;
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string https_url() const { return "https://" + text(); }
};

/// "HOST:PORT".
HostAndPort parse_address(std::string_view text);
/// "https://HOST:PORT"; the port defaults to 443.
HostAndPort parse_server_url(std::string_view url);

}  // namespace foldpost
