#pragma once

#include <atomic>
#include <memory>

#include "client/rules/settings.hpp"
#include "common/os/latest.hpp"

namespace foldpost {

/// client.toml as it was when last it made sense, but for pausing and resuming, which always act.
/// Until it first makes sense, `current` has its mistakes. Any thread may call it.
class LiveSettings {
 public:
  explicit LiveSettings(fs::path client_folder);

  /// For one thread. Says whether the file has been saved since, even unchanged.
  bool reload();

  [[nodiscard]] std::shared_ptr<const ClientSettings> current() const { return current_.get(); }
  /// Grows each time that `reload` says so.
  [[nodiscard]] std::int64_t generation() const { return generation_; }
  /// Why the file as it stands is not in force.
  [[nodiscard]] std::optional<std::string> mistake() const { return mistake_.get(); }

 private:
  void take(ClientSettings read);

  fs::path folder_;
  std::string stamp_;
  os::Latest<std::shared_ptr<const ClientSettings>> current_;
  std::atomic<std::int64_t> generation_ = 0;
  os::Latest<std::optional<std::string>> mistake_;
};

}  // namespace foldpost
