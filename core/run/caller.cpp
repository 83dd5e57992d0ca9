#include "core/run/caller.hpp"

#include <unistd.h>

#include <cstdio>
#include <iostream>
#include <thread>

#include "common/os/shutdown.hpp"

namespace foldpost::core {

Caller::Caller() : output_(::dup(STDOUT_FILENO)) {
  ::dup2(STDERR_FILENO, STDOUT_FILENO);
  // Otherwise exit() would wait for the stdio lock that the listening thread holds.
  std::ios::sync_with_stdio(false);
}

Json Caller::read_job() {
  std::string job;
  std::getline(std::cin, job);
  return parse_json_with_paths(job);
}

bool Caller::has_another_job() {
  return std::cin.peek() != EOF;
}

void Caller::listen() const {
  static const os::Shutdown shutdown;
  static const std::stop_callback pass_on(
      shutdown.token(), [commands = commands_] { commands->stop.request_stop(); });
  std::thread([commands = commands_] {
    for (std::string line; std::getline(std::cin, line);) {
      const std::scoped_lock lock(commands->mutex);
      if (line == kStopCommand) commands->stop.request_stop();
      if (line == kTurnCommand) commands->turn.request_stop();
      if (line.starts_with('{')) commands->pace = decode<Pace>(line);
    }
  }).detach();
}

bool Caller::wait_for_turn(Duration patience) const {
  os::pause_for(patience, commands_->turn.get_token());
  return commands_->turn.stop_requested();
}

std::optional<Pace> Caller::new_pace() const {
  const std::scoped_lock lock(commands_->mutex);
  return commands_->pace;
}

void Caller::send_json(const Json& message) const {
  ::dprintf(output_.get(), "%s\n", boost::json::serialize(message).c_str());
}

}  // namespace foldpost::core
