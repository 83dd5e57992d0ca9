#include "common/server/app/serve.hpp"
#include "work_server/app/work_server.hpp"

int main(int argc, char** argv) {
  using namespace foldpost;
  return server_main(work_server_program(), std::span(argv, argc));
}
