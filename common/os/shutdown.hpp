#pragma once

#include <stop_token>
#include <thread>

namespace foldpost::os {

/// Turns SIGINT, SIGTERM and SIGHUP into a stop request. Create it before any other thread.
class Shutdown {
 public:
  Shutdown();
  Shutdown(const Shutdown&) = delete;
  Shutdown& operator=(const Shutdown&) = delete;
  ~Shutdown();

  [[nodiscard]] std::stop_token token() const { return source_.get_token(); }

 private:
  std::stop_source source_;
  std::jthread listener_;
};

}  // namespace foldpost::os
