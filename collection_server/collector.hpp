#pragma once

#include "common/server/node.hpp"

namespace foldpost {

/// Forwards each origin's results to it, oldest first and one at a time, at the pace that it
/// allows. The files stay here afterwards.
class Collector final : public ServerRole {
 public:
  explicit Collector(Node& node);

  void add_status(Transaction& tx, ServerStatus& status) override;

 private:
  Node& node_;
  ThreadPerServer forwarders_;
};

}  // namespace foldpost
