#pragma once

#include <memory>
#include <mutex>

#include "client/rules/settings.hpp"

namespace foldpost {

/// client.toml as it was when last it made sense. Any thread may call it.
class LiveSettings {
 public:
  /// Throws BadInput.
  explicit LiveSettings(fs::path client_folder);

  /// Says whether the file has been saved since, even unchanged, and is now in force.
  bool reload();

  [[nodiscard]] std::shared_ptr<const ClientSettings> current() const;
  /// Grows each time that `reload` says so.
  [[nodiscard]] std::int64_t generation() const;
  /// Why the file as it stands is not in force.
  [[nodiscard]] std::optional<std::string> mistake() const;

 private:
  fs::path folder_;
  mutable std::mutex mutex_;
  std::string stamp_;
  std::shared_ptr<const ClientSettings> current_;
  std::int64_t generation_ = 0;
  std::optional<std::string> mistake_;
};

}  // namespace foldpost
