#pragma once

#include "common/server/healing/healer.hpp"

namespace foldpost {

/// Keeps in the store the client's downloads that the directory lists. Anyone may bring one that is
/// missing, as the directory vouches for its hash, and other servers are asked for it too.
struct ClientDownloads {
  DirectoryFile& directory;
  Admission& admission;
  Database& database;
  Healer& healer;
  FileFetcher::Parts files;
  net::Workers& disk_workers;

  /// Until a stop request.
  void run(const std::stop_token& stop) const;
  void add_to(Router& router) const;

 private:
  /// Blocks.
  void follow_directory() const;
  Task<Response> put_file(Request& request) const;
};

}  // namespace foldpost
