#pragma once

#include "common/net/http_server.hpp"
#include "common/server/folder/server_folder.hpp"
#include "common/server/intake/offer_handler.hpp"

namespace foldpost {

/// Locks the folder for as long as the result lives. Throws unless a server can run in it.
os::Descriptor take_folder(const ServerFolder& folder);

/// Wires what every process of a server has, whether it is the leader or a replica.
struct ServerProcess {
  struct Routers {
    const Router& protocol;
    const Router& web;
    const Router& metrics;
  };

  ServerProcess(ServerFolder server_folder, os::Disk& its_disk);

  OfferHandler::Parts offer_handler_parts(OfferJudge& judge);
  /// With the routes for files, which any process serves by itself.
  Router file_routes(OfferHandler& offers);
  /// On each address that the settings give.
  void listen(net::HttpServer& http, const Routers& routers) const;
  /// Keeps `admission` told whether a store on another machine works, until a stop request.
  void watch_store(const std::stop_token& stop);

  ServerFolder folder;
  os::Disk& disk;
  const os::Clock& clock = os::real_clock();
  DirectoryFile directory;
  Identity self;
  Admission admission;
  SignatureCache signatures;
  std::unique_ptr<BlobStore> store;
  BlobStore& blobs;
  Uploads uploads;
  net::Workers disk_workers;
};

}  // namespace foldpost
