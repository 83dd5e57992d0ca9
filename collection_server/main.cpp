#include "collection_server/collection_server.hpp"
#include "common/server/app/serve.hpp"

int main(int argc, char** argv) {
  using namespace foldpost;
  return server_main({.role = Role::collect, .lead = lead_collection_server},
                     std::span(argv, argc));
}
