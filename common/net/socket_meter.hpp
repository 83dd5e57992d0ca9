#pragma once

#include <map>

#include "common/net/traffic_meter.hpp"

namespace foldpost::net {

/// Tells a TrafficMeter what TCP sockets have moved, by the kernel's count: handshakes, headers,
/// repeated segments and all. For one thread at a time.
class SocketMeter {
 public:
  explicit SocketMeter(TrafficMeter& line) : line_(line) {}

  /// Before it connects.
  void add(int socket);
  /// Just before it is closed.
  void remove(int socket);
  void report();

 private:
  struct Moved {
    std::int64_t up = 0;
    std::int64_t down = 0;
  };

  TrafficMeter& line_;
  std::map<int, Moved> reported_;
};

}  // namespace foldpost::net
