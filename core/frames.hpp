#pragma once

// XTC frames. Files of them join as bytes.

#include <openmm/State.h>

#include <string>
#include <vector>

#include "common/os/file.hpp"

namespace foldpost::core {

/// The frame of `atoms` in `state`. `scratch` is overwritten: the XTC library only writes files.
std::string encode_frame(const OpenMM::State& state, const std::vector<int>& atoms, bool periodic,
                         const fs::path& scratch);

struct FrameHeader {
  std::int64_t atoms = 0;
  /// The low 32 bits of the step.
  std::int64_t step = 0;
  /// In ps.
  float time = 0;
};

/// Throws BadInput unless the file is whole frames and nothing else, `max_frames` at most.
std::vector<FrameHeader> read_frame_headers(const fs::path& path, std::int64_t max_frames);

/// Gives `visit` each frame's positions, in nm. Throws BadInput unless all unpack, and are finite.
void for_each_frame(const fs::path& path,
                    const std::function<void(const std::vector<OpenMM::Vec3>&)>& visit);

}  // namespace foldpost::core
