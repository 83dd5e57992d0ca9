#include "common/os/shutdown.hpp"

#include <csignal>

namespace foldpost::os {

Shutdown::Shutdown() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  // A blocked signal is delivered even if ignored, which would defeat nohup.
  struct sigaction hangup{};
  ::sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaddset(&signals, SIGHUP);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  listener_ = std::jthread([this, signals] {
    int received = 0;
    ::sigwait(&signals, &received);
    source_.request_stop();
  });
}

Shutdown::~Shutdown() {
  ::pthread_kill(listener_.native_handle(), SIGINT);
}

}  // namespace foldpost::os
