#include "collection_server/collection_server.hpp"
#include "common/server/app/serve.hpp"

int main(int argc, char** argv) {
  using namespace foldpost;
  return server_main(Role::collect, std::span(argv, argc), lead_collection_server);
}
