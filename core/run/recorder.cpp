#include "core/run/recorder.hpp"

#include <ranges>

#include "core/engine/background.hpp"
#include "core/engine/frames.hpp"
#include "core/engine/simulation.hpp"

namespace foldpost::core {
namespace {

constexpr std::size_t kMaxWritesUnderWay = 8;
constexpr std::size_t kMaxUnwrittenGlobals = kMiB;

}  // namespace

Recorder::Recorder(const RunJob& job, const OpenMM::Context& context, const Bookmark& bookmark,
                   os::Disk& disk)
    : atoms_(read_frame_atoms(job.inputs, context.getSystem().getNumParticles())),
      frames_(disk.open(job.folder / file_name::kFrames, os::Readers::anyone)) {
  if (context.getSystem().usesPeriodicBoundaryConditions()) molecules_ = context.getMolecules();
  Sizes sizes{.frame_bytes = bookmark.frame_bytes};
  frames_->truncate(sizes.frame_bytes);
  if (job.unit.globals_steps) {
    globals_ = disk.open(job.folder / file_name::kGlobals, os::Readers::anyone);
    globals_->truncate(sizes.globals_bytes.emplace(bookmark.globals_bytes.value_or(0)));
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
  unwritten_globals_.append(reinterpret_cast<const char*>(row.data()), row.size() * sizeof(double));
  if (unwritten_globals_.size() > kMaxUnwrittenGlobals) write(nullptr);
}

std::shared_future<Recorder::Sizes> Recorder::flush() {
  if (!unwritten_globals_.empty()) write(nullptr);
  return writes_.back();
}

void Recorder::sync() {
  frames_->sync();
  if (globals_) globals_->sync();
}

void Recorder::write(std::shared_ptr<const OpenMM::State> frame) {
  while (writes_.size() > 1 &&
         (writes_.size() >= kMaxWritesUnderWay || is_ready(writes_.front()))) {
    writes_.front().get();
    writes_.pop_front();
  }
  // The future keeps its task, so the task lets go of the earlier ones and of the state.
  auto task = [this, frame = std::move(frame), rows = std::exchange(unwritten_globals_, {}),
               earlier = writes_.back()]() mutable {
    Sizes sizes = std::exchange(earlier, {}).get();
    if (frame) {
      const std::string bytes = encode_frame(*std::exchange(frame, nullptr), atoms_, molecules_);
      frames_->append(bytes);
      sizes.frame_bytes += std::ssize(bytes);
    }
    if (!rows.empty()) {
      globals_->append(rows);
      sizes.globals_bytes = sizes.globals_bytes.value_or(0) + std::ssize(rows);
    }
    return sizes;
  };
  writes_.push_back(std::async(std::launch::async, std::move(task)).share());
}

}  // namespace foldpost::core
