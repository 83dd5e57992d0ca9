#pragma once

#include <memory>

#include "client/page/routes.hpp"

namespace foldpost {

/// The owner's page, on loopback. Its link holds a secret that is new at each start, and is kept
/// only in a file that no other user can read: a page that leads a browser on to the link.
class LocalPage {
 public:
  LocalPage(fs::path client_folder, ReadStatus read_status);
  LocalPage(const LocalPage&) = delete;
  LocalPage& operator=(const LocalPage&) = delete;
  ~LocalPage();

  /// Starts, moves or stops the page, if the port has changed. A failure is only logged.
  void serve_on(std::optional<std::uint16_t> port);

  static fs::path link_file(const fs::path& client_folder) { return client_folder / "page.html"; }
  /// What that file leads to. Empty if the page is not being served.
  static std::optional<std::string> link(const fs::path& client_folder);

 private:
  struct Listener;

  fs::path folder_;
  ReadStatus read_status_;
  std::optional<std::uint16_t> port_;
  std::unique_ptr<Listener> listener_;
};

}  // namespace foldpost
