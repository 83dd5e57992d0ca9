#pragma once

#include <openmm/Context.h>

#include <deque>
#include <future>

#include "common/os/disk.hpp"
#include "common/runner/jobs.hpp"
#include "core/run/checkpoint.hpp"

namespace foldpost::core {

/// Writes a unit's frames and globals, in order and on other threads, so that the device goes on
/// meanwhile. A failure to write is thrown by a later call.
class Recorder {
 public:
  struct Sizes {
    std::int64_t frame_bytes = 0;
    std::optional<std::int64_t> globals_bytes;
  };

  /// Cuts the files back to what `bookmark` counts.
  Recorder(const RunJob& job, const OpenMM::Context& context, const Bookmark& bookmark,
           os::Disk& disk);

  /// `state` has positions, which are not wrapped into the box. It waits if the disk is far behind.
  void add_frame(std::shared_ptr<const OpenMM::State> state);
  void add_globals(const OpenMM::Context& context);
  /// Is ready once all that has been added is written.
  std::shared_future<Sizes> flush();
  /// Makes what is written durable. Any thread may call it.
  void sync();

 private:
  void write(std::shared_ptr<const OpenMM::State> frame);

  std::vector<int> atoms_;
  /// Empty for a system with no box.
  std::vector<std::vector<int>> molecules_;
  std::unique_ptr<os::AppendFile> frames_;
  std::unique_ptr<os::AppendFile> globals_;
  std::string unwritten_globals_;
  /// Oldest first, and never empty. Last, as their threads use the others.
  std::deque<std::shared_future<Sizes>> writes_;
};

}  // namespace foldpost::core
