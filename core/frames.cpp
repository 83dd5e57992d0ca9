#include "core/frames.hpp"

#include <bit>
#include <chemfiles.hpp>
#include <cmath>

namespace foldpost::core {
namespace {

constexpr double kAngstromsInNanometre = 10;

chemfiles::UnitCell cell_of(const OpenMM::State& state) {
  OpenMM::Vec3 a;
  OpenMM::Vec3 b;
  OpenMM::Vec3 c;
  state.getPeriodicBoxVectors(a, b, c);
  const chemfiles::Matrix3D columns(a[0], b[0], c[0], a[1], b[1], c[1], a[2], b[2], c[2]);
  return {columns * kAngstromsInNanometre};
}

/// XTC is made of big-endian 32-bit words.
std::uint32_t word_at(const os::ReadableFile& file, std::int64_t frame_start, std::int64_t index) {
  std::array<char, 4> bytes{};
  if (file.read(frame_start + (4 * index), bytes).size() != bytes.size()) {
    throw BadInput("the last frame is cut short");
  }
  return std::byteswap(std::bit_cast<std::uint32_t>(bytes));
}

}  // namespace

std::string encode_frame(const OpenMM::State& state, const std::vector<int>& atoms, bool periodic,
                         const fs::path& scratch) {
  chemfiles::Frame frame(periodic ? cell_of(state) : chemfiles::UnitCell());
  frame.resize(atoms.size());
  for (std::size_t index = 0; index < atoms.size(); ++index) {
    const OpenMM::Vec3 position = state.getPositions()[atoms[index]] * kAngstromsInNanometre;
    frame.positions()[index] = {position[0], position[1], position[2]};
  }
  frame.set_step(static_cast<std::uint32_t>(state.getStepCount()));
  frame.set("time", state.getTime());
  chemfiles::Trajectory(scratch, 'w', "XTC").write(frame);
  return os::read_file(scratch, kGiB);
}

std::vector<FrameHeader> read_frame_headers(const fs::path& path, std::int64_t max_frames) {
  constexpr std::uint32_t kMagic = 1995;
  constexpr std::int64_t kMaxUnpackedAtoms = 9;
  constexpr std::int64_t kAtomsAgainWord = 13;
  constexpr std::int64_t kPackedSizeWord = 22;
  const os::ReadableFile file(path);
  std::vector<FrameHeader> headers;
  for (std::int64_t start = 0; start != file.size();) {
    if (std::ssize(headers) == max_frames) throw BadInput("there are over {} frames", max_frames);
    const auto word = [&](std::int64_t index) { return word_at(file, start, index); };
    if (word(0) != kMagic || word(1) != word(kAtomsAgainWord)) {
      throw BadInput("frame {} is not in the XTC format", headers.size());
    }
    const FrameHeader header{
        .atoms = word(1), .step = word(2), .time = std::bit_cast<float>(word(3))};
    const std::int64_t last_word =
        header.atoms <= kMaxUnpackedAtoms
            ? kAtomsAgainWord + (3 * header.atoms)
            : kPackedSizeWord + ((std::int64_t{word(kPackedSizeWord)} + 3) / 4);
    word(last_word);
    start += 4 * (last_word + 1);
    headers.push_back(header);
  }
  return headers;
}

void for_each_frame(const fs::path& path,
                    const std::function<void(const std::vector<OpenMM::Vec3>&)>& visit) {
  chemfiles::set_warning_callback([](const std::string& /*repeated in the exception*/) {});
  try {
    for (chemfiles::Trajectory frames(path, 'r', "XTC"); !frames.done();) {
      const chemfiles::Frame frame = frames.read();
      std::vector<OpenMM::Vec3> positions;
      positions.reserve(frame.size());
      for (const auto& position : frame.positions()) {
        if (!std::isfinite(position.norm())) throw BadInput("a frame has a NaN or an infinity");
        positions.push_back(OpenMM::Vec3(position[0], position[1], position[2]) /
                            kAngstromsInNanometre);
      }
      visit(positions);
    }
  } catch (const chemfiles::Error& error) {
    throw BadInput("a frame does not unpack: {}", error.what());
  }
}

}  // namespace foldpost::core
