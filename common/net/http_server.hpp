#pragma once

#include <memory>
#include <optional>

#include "common/net/connection_table.hpp"
#include "common/net/router.hpp"
#include "common/records/names.hpp"

namespace foldpost::net {

inline constexpr std::int64_t kMaxHeaderBytes = 8 * kKiB;

/// Serves HTTP/1.1. A transfer may take any time; a connection that moves no byte for
/// `stall_limit` is dropped.
class HttpServer {
 public:
  /// `file_readers` and every router must outlive this.
  HttpServer(Duration stall_limit, Workers& file_readers);
  ~HttpServer();

  /// With a key, speaks TLS 1.3 as that key and takes any key from callers. Throws if the address
  /// cannot be had. Gives the port, which is any free one if the address has port 0.
  std::uint16_t listen(const HostAndPort& address, const Router& router,
                       const std::optional<PrivateKey>& tls_key, ConnectionLimits limits);
  /// With one thread for each processor, up to `max_threads`.
  void start(unsigned max_threads = 8);
  /// Once this returns no handler runs. Join any Workers that handlers use before destroying this.
  void stop();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace foldpost::net
