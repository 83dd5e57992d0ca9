#pragma once

#include "common/server/node.hpp"

namespace foldpost {

/// Holds results for their origins, forwards them, and keeps them for a time afterwards.
class Collector final : public ServerRole {
 public:
  explicit Collector(Node& node);

  void add_status(Transaction& tx, ServerStatus& status) override;
  void tidy(const std::stop_token& stop) override;

 private:
  Node& node_;
  ThreadPerServer forwarders_;
  std::jthread recovery_;
};

}  // namespace foldpost
