#pragma once

// XTC frames. Files of them join as bytes.

#include <openmm/State.h>

#include <string>
#include <vector>

#include "common/os/file.hpp"
#include "core/engine/wrapping.hpp"

namespace foldpost::core {

/// XTC's step is a signed 32-bit number, so a frame has the step's remainder by this.
inline constexpr std::int64_t kFrameStepModulus = std::int64_t{1} << 31U;

/// The frame of `atoms` in `state`.
std::string encode_frame(const OpenMM::State& state, const std::vector<int>& atoms,
                         const Wrapping& wrapping);

struct FrameHeader {
  std::int64_t atoms = 0;
  /// By kFrameStepModulus.
  std::int64_t step = 0;
  /// In ps.
  float time = 0;
  /// Where the frame lies in its file.
  std::int64_t offset = 0;
  std::int64_t bytes = 0;
};

/// Throws BadInput unless the file is whole frames and nothing else, `max_frames` at most.
std::vector<FrameHeader> read_frame_headers(const fs::path& path, std::int64_t max_frames);

Box read_frame_box(const fs::path& path, const FrameHeader& header);

/// Gives `visit` each frame's positions, in nm, which it may take. Throws BadInput unless all
/// unpack, and are finite.
void for_each_frame(const fs::path& path, const std::vector<FrameHeader>& headers,
                    const std::function<void(std::vector<OpenMM::Vec3>&)>& visit);

}  // namespace foldpost::core
