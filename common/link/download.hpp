#pragma once

#include <functional>

#include "common/net/http_client.hpp"
#include "common/os/disk.hpp"

namespace foldpost {

/// Fetches `file` to `path`, which appears only once its hash is right (else BadInput). A download
/// that is cut throws, and the next one goes on from the same byte. `send` makes a call, and throws
/// unless it succeeds. A server that sends a bad file is asked to check its copy, and so heals it.
void download(const FileRef& file, const fs::path& path, os::Disk& disk,
              const std::function<void(const net::Call&)>& send);

/// It succeeds once the server has the file whole.
net::Call check_call(const Hash& hash);

/// Whether the server has answered, but not with the file.
bool is_bad_download(const std::exception& failure);

}  // namespace foldpost
