#include "core/caller.hpp"

#include <unistd.h>

#include <cstdio>
#include <iostream>
#include <thread>

namespace foldpost::core {

Caller::Caller() : output_(::dup(STDOUT_FILENO)) {
  ::dup2(STDERR_FILENO, STDOUT_FILENO);
  // Otherwise exit() would wait for the stdio lock that the listening thread holds.
  std::ios::sync_with_stdio(false);
}

Json Caller::read_job() {
  std::string job;
  std::getline(std::cin, job);
  std::thread([stop = stop_] {
    for (std::string line; std::getline(std::cin, line);) {
      if (line == kStopCommand) *stop = true;
    }
  }).detach();
  return parse_json(job);
}

void Caller::send_json(const Json& message) const {
  ::dprintf(output_.get(), "%s\n", boost::json::serialize(message).c_str());
}

}  // namespace foldpost::core
