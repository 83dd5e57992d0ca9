#pragma once

#include "common/server/admission/admission.hpp"
#include "common/server/store/blob_store.hpp"

namespace foldpost {

/// Sends a stored file to any caller that knows its hash.
struct DownloadRoute {
  std::string server;
  Admission& admission;
  const BlobStore& blobs;
  net::Workers& disk_workers;

  void add_to(net::Router& router) const;

 private:
  Task<net::Response> get_blob(net::Request& request) const;
};

}  // namespace foldpost
