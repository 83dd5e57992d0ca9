#pragma once

#include <optional>

#include "common/os/disk.hpp"

namespace foldpost {

/// What stays the same from start to start, so that a bookmark works. While the client is stopped,
/// another user could take the port and so learn the secret. It therefore admits only our own user.
struct LastingAddress {
  int port = 0;
  std::string secret;

  /// Makes one up the first time, or if it cannot be saved.
  static LastingAddress of(os::Disk& disk, const fs::path& client_folder);
};

/// Where a running client's page is. They are in `page.html`, which leads a browser on to the
/// first.
struct PageLinks {
  /// For any user, until the client stops.
  std::string url;
  std::string bookmark;

  static fs::path file(const fs::path& client_folder) { return client_folder / "page.html"; }
  /// Empty if the page is not being served.
  static std::optional<PageLinks> read(const fs::path& client_folder);
  void publish(const fs::path& client_folder) const;
  static void withdraw(const fs::path& client_folder);
};

/// Whether a program of our own user holds the other end of a connection on loopback.
bool is_own_user(std::uint16_t their_port, std::uint16_t our_port);

bool is_port_free(std::uint16_t port);

}  // namespace foldpost
