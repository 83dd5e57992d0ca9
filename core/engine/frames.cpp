#include "core/engine/frames.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <chemfiles.hpp>
#include <chemfiles/Format.hpp>
#include <chemfiles/FormatFactory.hpp>
#include <cmath>

#include "core/engine/diagnosis.hpp"

namespace foldpost::core {
namespace {

constexpr double kAngstromsInNanometre = 10;

/// The XTC library works only on files, and does not tell when a disk is full.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view bytes = {}) {
    if (::write(file_.get(), bytes.data(), bytes.size()) != std::ssize(bytes)) {
      os::fail("write", "a frame to memory");
    }
  }
  [[nodiscard]] std::string path() const { return fmt::format("/proc/self/fd/{}", file_.get()); }

 private:
  os::Descriptor file_{::memfd_create("frame", MFD_CLOEXEC)};
};

chemfiles::UnitCell cell_of(const OpenMM::State& state) {
  const auto [a, b, c] = box_of(state);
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

std::string encode_frame(const OpenMM::State& state, const std::vector<int>& atoms,
                         const Wrapping& wrapping) {
  const auto positions = wrapping.positions_of(state);
  chemfiles::Frame frame(wrapping.has_box() ? cell_of(state) : chemfiles::UnitCell());
  frame.resize(atoms.size());
  for (std::size_t index = 0; index < atoms.size(); ++index) {
    const OpenMM::Vec3 position = positions[atoms[index]] * kAngstromsInNanometre;
    // The XTC library would refuse it in words of its own.
    if (!std::isfinite(position.dot(position))) {
      throw BadInput("{}: the position of atom {} is not finite", kUnstable, atoms[index]);
    }
    frame.positions()[index] = {position[0], position[1], position[2]};
  }
  frame.set_step(state.getStepCount() % kFrameStepModulus);
  frame.set("time", state.getTime());
  const MemoryFile file;
  chemfiles::Trajectory(file.path(), 'w', "XTC").write(frame);
  return os::read_file(file.path(), kGiB);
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
    FrameHeader header{.atoms = word(1),
                       .step = word(2) % kFrameStepModulus,
                       .time = std::bit_cast<float>(word(3)),
                       .offset = start};
    const std::int64_t last_word =
        header.atoms <= kMaxUnpackedAtoms
            ? kAtomsAgainWord + (3 * header.atoms)
            : kPackedSizeWord + ((std::int64_t{word(kPackedSizeWord)} + 3) / 4);
    word(last_word);
    header.bytes = 4 * (last_word + 1);
    start += header.bytes;
    headers.push_back(header);
  }
  return headers;
}

Box read_frame_box(const fs::path& path, const FrameHeader& header) {
  constexpr int kBoxWord = 4;
  const os::ReadableFile file(path);
  Box box;
  for (int number = 0; number < 9; ++number)
    box.at(number / 3)[number % 3] =
        std::bit_cast<float>(word_at(file, header.offset, kBoxWord + number));
  return box;
}

void for_each_frame(const fs::path& path, const std::vector<FrameHeader>& headers,
                    const std::function<void(std::vector<OpenMM::Vec3>&)>& visit) {
  constexpr std::size_t kStepOffset = 8;
  const os::ReadableFile file(path);
  chemfiles::set_warning_callback([](const std::string& /*repeated in the exception*/) {});
  // A Trajectory would make a new Frame each time, whose atoms cost as much as unpacking it.
  const auto& open_xtc = chemfiles::FormatFactory::get().by_name("XTC").creator;
  chemfiles::Frame frame;
  std::vector<OpenMM::Vec3> positions;
  try {
    for (const FrameHeader& header : headers) {
      std::string bytes(header.bytes, '\0');
      std::ignore = file.read(header.offset, bytes);
      // Releases up to 0.2.0 wrote the step's 32nd bit too, and the XTC library refuses that.
      bytes[kStepOffset] &= 0x7F;
      const MemoryFile one(bytes);
      open_xtc(one.path(), chemfiles::File::READ, chemfiles::File::DEFAULT)->read(frame);
      positions.resize(frame.size());
      double sum = 0;
      for (auto&& [to, from] : std::views::zip(positions, frame.positions())) {
        to = OpenMM::Vec3(from[0], from[1], from[2]) / kAngstromsInNanometre;
        sum += from[0] + from[1] + from[2];
      }
      if (!std::isfinite(sum)) throw BadInput("a frame has a NaN or an infinity");
      visit(positions);
    }
  } catch (const chemfiles::Error& error) {
    throw BadInput("a frame does not unpack: {}", error.what());
  }
}

}  // namespace foldpost::core
