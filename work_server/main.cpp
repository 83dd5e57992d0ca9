#include "common/server/serve.hpp"
#include "work_server/work_server.hpp"

int main(int argc, char** argv) {
  using namespace foldpost;
  return server_main(Role::work, std::span(argv, argc),
                     [](Node& node) { return std::make_unique<WorkServer>(node); });
}
