#pragma once

#include "common/server/folder/server_folder.hpp"

namespace foldpost {

/// How the tool reaches one running server, and as whom.
class StaffConnection {
 public:
  /// `server` is a server's folder, whose own key is used, or else a name in the network of this
  /// person's staff key. Without it, the first server that answers.
  static std::unique_ptr<StaffConnection> to(const std::optional<fs::path>& server);
  static bool is_folder(const fs::path& server);

  virtual ~StaffConnection() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual Role role() const = 0;
  [[nodiscard]] virtual const PrivateKey& key() const = 0;
  /// The one that the key is limited to.
  [[nodiscard]] virtual std::optional<std::string> group() const { return std::nullopt; }
  /// The body of a successful reply. Throws for anything else.
  virtual std::string send(const net::Call& call) = 0;
};

}  // namespace foldpost
