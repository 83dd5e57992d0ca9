#pragma once

#include "collection_server/custody.hpp"
#include "common/net/router.hpp"

namespace foldpost {

/// Tells a work server whether a change by its staff is safe here, with the files that it names.
struct ChangeRoute {
  Custody::Parts parts;
  net::Workers& disk_workers;

  void add_to(Router& router) const;

 private:
  Task<Response> get_change(Request& request) const;
};

}  // namespace foldpost
