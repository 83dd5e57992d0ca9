#pragma once

#include <sys/types.h>

#include <csignal>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "common/os/file.hpp"

namespace foldpost::os {

struct Launch {
  fs::path program;
  std::vector<std::string> arguments;
  /// Added to this process's own.
  std::map<std::string, std::string> environment;
  /// If set, picks which of this process's own it gets, by name.
  std::function<bool(std::string_view)> inherits;
  /// Receives standard output and error. Without it, the child's input and output are connected to
  /// `write_line` and `read_line`, and it shares our standard error.
  std::optional<fs::path> log;
  /// Sent to the child when the *thread* that launched it ends, however it ends. 0 sends none.
  int orphan_signal = SIGKILL;
  /// If we are root, the child sees itself as `nobody` but keeps our access to our own files.
  bool hide_root = false;
  /// The child gets only the processor time that nothing else wants.
  bool lowest_priority = false;
  /// When it ends, so does whatever it has started.
  bool leaves_nothing = false;
};

struct Exit {
  int code = 0;
  /// The signal that killed it, or 0.
  int signal = 0;

  [[nodiscard]] bool succeeded() const { return code == 0 && signal == 0; }
  [[nodiscard]] std::string describe() const;
};

/// A child process in a session of its own, so that Ctrl-C reaches only us. The destructor kills
/// it, and abandons one that is stuck in the kernel. `signal` and `write_line` may be called from
/// any thread.
///
/// Not Boost.Process: that reaps a child as it waits, and so cannot kill the child's group while
/// its number is still safe. It would also bring Asio's headers into every program.
class Process {
 public:
  explicit Process(const Launch& launch);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  [[nodiscard]] pid_t id() const { return id_; }
  /// Does nothing once the child has ended.
  void signal(int number);
  /// Does nothing if the child has stopped listening.
  void write_line(std::string_view line);
  /// Blocks. Empty once the child has closed its output. Throws past 16 MiB without a line end.
  std::optional<std::string> read_line();
  /// Whether `read_line` has something to go on with, within `limit`.
  bool has_output_within(Duration limit);
  /// How long its most deprived thread has been ready to run with no processor to run on.
  [[nodiscard]] Duration time_kept_waiting() const;
  Exit wait();
  /// Empty while the child runs.
  std::optional<Exit> poll();
  /// Lets the child outlive this object.
  void release();

 private:
  pid_t id_ = 0;
  bool leaves_nothing_;
  Descriptor channel_;
  std::string unread_;
  std::mutex mutex_;
  std::optional<Exit> exit_;
};

/// The folder that holds the running program.
fs::path program_folder();
/// The XDG folder that `variable` names, or else `under_home`.
fs::path user_folder(const char* variable, const char* under_home);

}  // namespace foldpost::os
