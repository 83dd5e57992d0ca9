#pragma once

#include <thread>

#include "common/os/disk.hpp"

namespace foldpost {

/// One of the PostgreSQL programs that come with ours.
fs::path postgres_program(const char* name);

/// A PostgreSQL inside a server's folder, reachable only through a socket in its own 0700 folder.
/// It is started again if it dies, and shuts down when this object or this process ends.
class PrivatePostgres {
 public:
  /// Makes the cluster if `folder` is missing. Blocks until it takes connections; throws if it does
  /// not, or on a stop request.
  PrivatePostgres(os::Disk& disk, fs::path folder, const std::stop_token& stop);

  [[nodiscard]] std::string connection_string() const { return connection_through(folder_handle_); }
  /// For a cluster's open folder. It holds for our children too, while the folder stays open.
  static std::string connection_through(const os::Descriptor& folder);

 private:
  void initialize(os::Disk& disk) const;
  void supervise(const std::stop_token& stop);
  void wait_until_ready(const std::stop_token& stop) const;

  fs::path folder_;
  fs::path log_;
  os::Descriptor folder_handle_;
  std::atomic<int> exits_ = 0;
  std::jthread supervisor_;
};

}  // namespace foldpost
