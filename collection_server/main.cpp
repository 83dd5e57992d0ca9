#include "collection_server/collector.hpp"
#include "common/server/serve.hpp"

int main(int argc, char** argv) {
  using namespace foldpost;
  return server_main(Role::collect, std::span(argv, argc),
                     [](Node& node) { return std::make_unique<Collector>(node); });
}
