#pragma once

#include "common/server/peers/peers.hpp"
#include "common/server/store/blob_store.hpp"

namespace foldpost {

/// Brings files from other servers into our store. It keeps its connections, and is for one thread.
class FileFetcher {
 public:
  struct Parts {
    const Identity& self;
    Peers& peers;
    BlobStore& blobs;
    os::Disk& disk;
    fs::path scratch;
  };

  FileFetcher(Parts parts, std::stop_token stop)
      : parts_(std::move(parts)), stop_(std::move(stop)) {}

  /// Gives the first of `servers` that is up and has the file whole. One that has not is asked to
  /// check its own copy. Throws for a fault of ours.
  std::optional<std::string> fetch(const Hash& hash, const std::vector<std::string>& servers);
  /// Those that the store does not have whole. False if any cannot be had.
  bool fetch_all(const std::vector<FileRef>& files, const std::vector<std::string>& servers);

 private:
  /// False if the server has no such file, or a damaged one.
  bool download(ServerLink& link, const Hash& hash, const fs::path& path) const;

  Parts parts_;
  std::stop_token stop_;
  std::optional<os::ScratchFolder> scratch_;
  std::map<std::string, ServerLink> links_;
};

}  // namespace foldpost
