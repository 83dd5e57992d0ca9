#include "core/run/last_frame.hpp"

#include "common/os/disk.hpp"
#include "common/protocol/project.hpp"
#include "core/engine/frames.hpp"

namespace foldpost::core {

LastFrame unpack_last_frame(const LastFrameJob& job) {
  const fs::path& frames = job.inputs.at(file_name::kFrames);
  const auto headers = read_frame_headers(frames, kMaxFramesInUnit + 1);
  if (headers.empty()) return {};
  std::vector<float> numbers;
  for_each_frame(frames, {headers.back()}, [&](const std::vector<OpenMM::Vec3>& positions) {
    for (const OpenMM::Vec3& atom : positions) {
      for (const int axis : {0, 1, 2}) numbers.push_back(static_cast<float>(atom[axis]));
    }
  });
  os::real_disk()
      .open(job.folder / LastFrameJob::kPositions, os::Readers::anyone)
      ->append({reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(float)});
  return {.frames = std::ssize(headers)};
}

}  // namespace foldpost::core
