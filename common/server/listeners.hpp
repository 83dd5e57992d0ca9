#pragma once

#include "common/net/http_server.hpp"
#include "common/server/folder/server_folder.hpp"

namespace foldpost {

struct Routers {
  const net::Router& protocol;
  const net::Router& web;
  const net::Router& metrics;
};

/// On each address that the settings give.
void listen_as_set(net::HttpServer& http, const ServerFolder& folder, const Routers& routers);

}  // namespace foldpost
