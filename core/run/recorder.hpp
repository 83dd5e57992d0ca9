#pragma once

#include <openmm/Context.h>

#include <deque>
#include <future>

#include "common/os/disk.hpp"
#include "common/runner/jobs.hpp"
#include "core/engine/series.hpp"
#include "core/engine/wrapping.hpp"
#include "core/run/checkpoint.hpp"

namespace foldpost::core {

/// Writes a unit's frames, globals and series, in order and on other threads, so that the device
/// goes on meanwhile. A failure to write is thrown by a later call.
class Recorder {
 public:
  /// By the names of the files.
  using Sizes = std::map<std::string, std::int64_t>;

  /// Cuts the files back to what `bookmark` counts.
  Recorder(const RunJob& job, const OpenMM::Context& context, const Bookmark& bookmark,
           os::Disk& disk);

  /// `state` has positions, which are not wrapped into the box. It waits if the disk is far behind.
  void add_frame(std::shared_ptr<const OpenMM::State> state);
  void add_globals(const OpenMM::Context& context);
  void add_series(OpenMM::Context& context);
  /// Is ready once all that has been added is written.
  std::shared_future<Sizes> flush();
  /// Makes what is written durable. Any thread may call it.
  void sync();

 private:
  void add_row(const char* file, const std::vector<double>& row);
  void write(std::shared_ptr<const OpenMM::State> frame);

  std::vector<int> atoms_;
  Wrapping wrapping_;
  SeriesSampler series_;
  std::map<std::string, std::unique_ptr<os::AppendFile>> files_;
  std::map<std::string, std::string> unwritten_rows_;
  /// Oldest first, and never empty. Last, as their threads use the others.
  std::deque<std::shared_future<Sizes>> writes_;
};

}  // namespace foldpost::core
