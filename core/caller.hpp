#pragma once

#include <atomic>
#include <memory>

#include "common/runner/jobs.hpp"

namespace foldpost::core {

/// The program that launched us, on standard input and output.
class Caller {
 public:
  /// Takes standard output for itself: what libraries print goes to standard error.
  Caller();

  /// Reads the job, and from then on listens for commands.
  Json read_job();
  [[nodiscard]] bool wants_stop() const { return *stop_; }

  void send(const CoreMessage& message) const { send_json(to_json(message)); }
  void send_json(const Json& message) const;

 private:
  os::Descriptor output_;
  std::shared_ptr<std::atomic<bool>> stop_ = std::make_shared<std::atomic<bool>>(false);
};

}  // namespace foldpost::core
