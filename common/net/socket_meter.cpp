#include "common/net/socket_meter.hpp"

#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>

namespace foldpost::net {
namespace {

/// IPv6 and TCP with timestamps. IPv4 takes 20 fewer.
constexpr std::int64_t kHeaderBytes = 72;
/// Each way, for the name's lookup and the closing handshake, which the socket does not show.
constexpr std::int64_t kUnseenBytes = 400;
constexpr std::int64_t kLeastReceiveBuffer = 8192;
constexpr std::int64_t kLargestReceiveBuffer = 200'000;

}  // namespace

void SocketMeter::add(int socket) {
  reported_[socket] = {};
  line_.count(kUnseenBytes, kUnseenBytes);
  // A sender fills the whole buffer at the line's speed, however slowly we empty it. The kernel
  // grants no large size, so at high rates its own tuning has to do.
  const auto rate = line_.rate_limit(Direction::down);
  if (rate && *rate / 4 <= kLargestReceiveBuffer) {
    const int bytes = static_cast<int>(std::max(*rate / 4, kLeastReceiveBuffer));
    ::setsockopt(socket, SOL_SOCKET, SO_RCVBUF, &bytes, sizeof bytes);
  }
}

void SocketMeter::remove(int socket) {
  report();
  reported_.erase(socket);
}

void SocketMeter::report() {
  for (auto& [socket, before] : reported_) {
    tcp_info tcp{};
    socklen_t size = sizeof tcp;
    if (::getsockopt(socket, IPPROTO_TCP, TCP_INFO, &tcp, &size) != 0) continue;
    const Moved now{.up = static_cast<std::int64_t>(tcp.tcpi_bytes_acked + tcp.tcpi_bytes_retrans) +
                          (kHeaderBytes * tcp.tcpi_segs_out),
                    .down = static_cast<std::int64_t>(tcp.tcpi_bytes_received) +
                            (kHeaderBytes * tcp.tcpi_segs_in)};
    const Moved more{.up = std::max<std::int64_t>(now.up - before.up, 0),
                     .down = std::max<std::int64_t>(now.down - before.down, 0)};
    line_.count(more.up, more.down);
    before = {.up = before.up + more.up, .down = before.down + more.down};
  }
}

}  // namespace foldpost::net
