#pragma once

#include "common/server/folder/server_folder.hpp"
#include "common/server/intake/intake.hpp"

namespace foldpost {

/// Locks the folder for as long as the result lives. Throws unless a server can run in it.
os::Descriptor take_folder(const ServerFolder& folder);
/// Where the settings say that its files are.
std::unique_ptr<BlobStore> open_store(const ServerFolder& folder, os::Disk& disk);

/// What every process of a server has, whether or not it leads: its folder, its gate and its files.
struct Depot {
  Depot(ServerFolder server_folder, os::Disk& its_disk, const os::Clock& its_clock);

  [[nodiscard]] const std::string& name() const { return folder.settings.name; }
  Intake::Parts intake_parts(Desk& desk);
  /// Keeps the gate told whether a store on another machine works, until a stop request.
  void watch_store(const std::stop_token& stop);

  ServerFolder folder;
  os::Disk& disk;
  const os::Clock& clock;
  DirectoryFile directory;
  Gate gate;
  std::unique_ptr<BlobStore> store;
  BlobStore& blobs;
  Uploads uploads;
  net::Workers disk_workers;
};

}  // namespace foldpost
