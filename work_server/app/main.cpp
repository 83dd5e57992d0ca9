#include "common/server/app/serve.hpp"
#include "work_server/app/work_server.hpp"

int main(int argc, char** argv) {
  using namespace foldpost;
  return server_main(Role::work, std::span(argv, argc), lead_work_server);
}
