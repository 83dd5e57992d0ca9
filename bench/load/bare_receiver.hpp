#pragma once

#include <thread>

#include "common/net/http_client.hpp"

namespace foldpost::bench {

/// The least that could take uploads safely: a thread for each connection, which reads from TLS,
/// hashes, writes and syncs, and answers with the hash.
class BareReceiver {
 public:
  /// Listens on loopback, for just so many connections.
  BareReceiver(fs::path folder, std::int64_t connections);
  ~BareReceiver();

  [[nodiscard]] net::Endpoint endpoint() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
  std::vector<std::jthread> threads_;
};

}  // namespace foldpost::bench
