#pragma once

// One host key must be in use in one place only, however its folder is shared or copied.

#include "client/units/client_folder.hpp"

namespace foldpost {

/// The right to run in a folder.
struct HostClaim {
  fs::path folder;
  os::Descriptor lock;
};

/// `home` itself if no client is running there. Otherwise a job, or a client on another machine,
/// gets the first free folder under `hosts/`, which shares the passkey and the settings of `home`.
/// A job goes first to any that an earlier job has left with a unit.
HostClaim claim_host(os::Disk& disk, const fs::path& home, bool is_job);

/// `home`, and those under it.
std::vector<fs::path> host_folders(const fs::path& home);

/// Whether the folder was another, or on another machine, when it got its key.
bool was_copied(const fs::path& folder);
/// Says that its key belongs here.
void note_place(os::Disk& disk, const fs::path& folder);
/// The folder must hold no unit, as only the earlier key could return it.
void replace_host_key(os::Disk& disk, const fs::path& folder);

}  // namespace foldpost
