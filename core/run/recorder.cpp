#include "core/run/recorder.hpp"

#include <ranges>

#include "core/engine/background.hpp"
#include "core/engine/forces.hpp"
#include "core/engine/frames.hpp"
#include "core/engine/simulation.hpp"

namespace foldpost::core {
namespace {

constexpr std::size_t kMaxWritesUnderWay = 8;
constexpr std::size_t kMaxUnwrittenBytes = kMiB;

}  // namespace

Recorder::Recorder(const RunJob& job, const OpenMM::Context& context, const Bookmark& bookmark,
                   os::Disk& disk)
    : atoms_(read_frame_atoms(job.inputs, context.getSystem().getNumParticles())),
      wrapping_(context),
      series_(context.getSystem(), read_series_plan(job.inputs), groups_of(job.unit)) {
  Sizes sizes = bookmark.sizes();
  for (const std::string& name : job.unit.result_files()) {
    if (name == file_name::kState) continue;
    files_[name] = disk.open(job.folder / name, os::Readers::anyone);
    files_[name]->truncate(sizes[name]);
  }
  std::promise<Sizes> found;
  found.set_value(sizes);
  writes_.push_back(found.get_future().share());
}

void Recorder::add_frame(std::shared_ptr<const OpenMM::State> state) {
  write(std::move(state));
}

void Recorder::add_globals(const OpenMM::Context& context) {
  std::vector<double> row{context.getTime()};
  row.append_range(std::views::values(globals_of(context.getIntegrator())));
  add_row(file_name::kGlobals, row);
}

void Recorder::add_series(OpenMM::Context& context) {
  add_row(file_name::kSeries, series_.sample(context));
}

void Recorder::add_row(const char* file, const std::vector<double>& row) {
  std::string& bytes = unwritten_rows_[file];
  bytes.append(reinterpret_cast<const char*>(row.data()), row.size() * sizeof(double));
  if (bytes.size() > kMaxUnwrittenBytes) write(nullptr);
}

std::shared_future<Recorder::Sizes> Recorder::flush() {
  if (!unwritten_rows_.empty()) write(nullptr);
  return writes_.back();
}

void Recorder::sync() {
  for (const auto& file : std::views::values(files_)) file->sync();
}

void Recorder::write(std::shared_ptr<const OpenMM::State> frame) {
  while (writes_.size() > 1 &&
         (writes_.size() >= kMaxWritesUnderWay || is_ready(writes_.front()))) {
    writes_.front().get();
    writes_.pop_front();
  }
  // The future keeps its task, so the task lets go of the earlier ones and of the state.
  auto task = [this, frame = std::move(frame), pieces = std::exchange(unwritten_rows_, {}),
               earlier = writes_.back()]() mutable {
    Sizes sizes = std::exchange(earlier, {}).get();
    if (frame)
      pieces[file_name::kFrames] = encode_frame(*std::exchange(frame, nullptr), atoms_, wrapping_);
    for (const auto& [name, bytes] : std::exchange(pieces, {})) {
      files_.at(name)->append(bytes);
      sizes[name] += std::ssize(bytes);
    }
    return sizes;
  };
  writes_.push_back(std::async(std::launch::async, std::move(task)).share());
}

}  // namespace foldpost::core
