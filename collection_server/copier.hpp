#pragma once

#include "collection_server/copy_planner.hpp"

namespace foldpost {

/// Fetches the results that should have a second copy here, and signs a receipt for each.
struct Copier {
  Custody::Parts parts;
  FileFetcher::Parts files;
  CopyPlanner& planner;
  CopyRoom& room;

  /// Until a stop request.
  void copy_results_of(const std::stop_token& stop, const std::string& origin) const;

 private:
  struct Copy;

  std::vector<Copy> read_wanted(Transaction& tx, const std::string& origin) const;
  void fetch(Copy& copy, FileFetcher& fetcher) const;
  void conclude(Transaction& tx, const Copy& copy, const std::string& origin,
                BlobStore::Mark mark) const;
};

}  // namespace foldpost
