#pragma once

#include <memory>
#include <mutex>

#include "common/os/event.hpp"
#include "common/runner/jobs.hpp"

namespace foldpost::core {

/// The program that launched us, on standard input and output.
class Caller {
 public:
  /// Takes standard output for itself: what libraries print goes to standard error.
  Caller();

  static Json read_job();
  /// Waits for one. Not after listen().
  static bool has_another_job();
  /// Starts a thread that takes commands. Call it before any other thread starts: a signal to end,
  /// as at a shutdown, then counts as a command to stop.
  void listen() const;
  /// Whether kTurnCommand has come, waiting up to `patience`.
  [[nodiscard]] bool wait_for_turn(Duration patience) const;
  [[nodiscard]] std::stop_token stop() const { return commands_->stop.get_token(); }
  [[nodiscard]] bool wants_stop() const { return commands_->stop.stop_requested(); }
  /// The latest that it has sent after the job.
  [[nodiscard]] std::optional<Pace> new_pace() const;

  void send(const CoreMessage& message) const { send_json(to_json(message)); }
  void send_json(const Json& message) const;

 private:
  struct Commands {
    std::stop_source stop;
    std::stop_source turn;
    std::mutex mutex;
    std::optional<Pace> pace;
  };

  os::Descriptor output_;
  std::shared_ptr<Commands> commands_ = std::make_shared<Commands>();
};

}  // namespace foldpost::core
