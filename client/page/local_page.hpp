#pragma once

#include <memory>

#include "client/page/page_address.hpp"
#include "client/page/routes.hpp"

namespace foldpost {

/// The owner's page, on loopback.
class LocalPage {
 public:
  /// `secret` admits any user, and so must be new at each start of the program.
  LocalPage(os::Disk& disk, fs::path client_folder, std::string secret, AddPageRoutes add_routes);
  LocalPage(const LocalPage&) = delete;
  LocalPage& operator=(const LocalPage&) = delete;
  ~LocalPage();

  /// Starts, moves or stops the page, if the port has changed. 0 is the lasting one. If the port
  /// is taken, the page is served on another.
  void serve_on(std::optional<std::uint16_t> port);
  /// Why it is not where it should be.
  [[nodiscard]] std::optional<std::string> problem() const { return problem_; }

 private:
  struct Listener;

  void listen_on(std::uint16_t port, const LastingAddress& lasting);

  os::Disk& disk_;
  fs::path folder_;
  std::string secret_;
  AddPageRoutes add_routes_;
  std::optional<std::uint16_t> port_;
  std::optional<std::string> problem_;
  std::unique_ptr<Listener> listener_;
};

}  // namespace foldpost
