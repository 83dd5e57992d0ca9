#include "common/science/state.hpp"

#include <algorithm>
#include <bit>
#include <span>

#include "common/base/compress.hpp"
#include "common/base/error.hpp"
#include "common/os/disk.hpp"

namespace foldpost {
namespace {

static_assert(std::endian::native == std::endian::little, "the format is little-endian");

constexpr std::string_view kMagic = "FPSTATE1";
constexpr std::int64_t kMaxParameters = 100'000;
constexpr std::int64_t kMaxBytesOfNames = 10 * kMiB;
constexpr std::int64_t kNumbersAtOnce = 16'384;
constexpr std::int64_t kMostUnpackedInMemory = 4 * kMiB;

template <class T>
void put(std::string& out, const T& value) {
  out.append_range(std::bit_cast<std::array<char, sizeof value>>(value));
}

void put_section(std::string& out, std::string_view bytes) {
  put<std::int64_t>(out, std::ssize(bytes));
  out += bytes;
}

// Byte 0 of every number, then byte 1, and so on: signs and exponents then lie together, and pack.
std::string pack(const std::vector<double>& numbers) {
  const auto bytes = std::as_bytes(std::span(numbers));
  std::string planes(bytes.size(), '\0');
  for (std::size_t plane = 0; plane < sizeof(double); ++plane) {
    for (std::size_t each = 0; each < numbers.size(); ++each) {
      planes[(plane * numbers.size()) + each] =
          static_cast<char>(bytes[(each * sizeof(double)) + plane]);
    }
  }
  return compress(planes);
}

/// `plane(n)` gives byte n of each of the numbers.
void merge_planes(const auto& plane, std::span<double> numbers) {
  std::array<const char*, sizeof(double)> planes{};
  for (std::size_t each = 0; each < planes.size(); ++each) planes.at(each) = plane(each);
  for (std::size_t each = 0; each < numbers.size(); ++each) {
    std::uint64_t bits = 0;
#pragma GCC unroll 8
    for (std::size_t byte = 0; byte < planes.size(); ++byte) {
      bits |= std::uint64_t{static_cast<std::uint8_t>(planes[byte][each])} << (8 * byte);
    }
    numbers[each] = std::bit_cast<double>(bits);
  }
}

}  // namespace

std::string encode_state(const State& state) {
  std::string out(kMagic);
  put(out, state.atoms());
  put(out, state.step);
  put(out, state.time);
  put(out, state.box);
  put<std::int64_t>(out, std::ssize(state.parameters));
  for (const auto& [name, value] : state.parameters) {
    put_section(out, name);
    put(out, value);
  }
  put_section(out, pack(state.positions));
  put_section(out, pack(state.velocities));
  put_section(out, state.integrator);
  return out;
}

State decode_state(std::string_view bytes, std::int64_t max_atoms) {
  const StateReader reader(bytes, max_atoms);
  State state = reader.heading();
  reader.read_positions([&](auto numbers) { state.positions.append_range(numbers); });
  reader.read_velocities([&](auto numbers) { state.velocities.append_range(numbers); });
  state.integrator = reader.read_integrator();
  return state;
}

StateReader::StateReader(std::string_view bytes, std::int64_t max_atoms)
    : read_([bytes](Extent part) { return std::string(bytes.substr(part.offset, part.size)); }) {
  read_layout(std::ssize(bytes), max_atoms);
}

StateReader::StateReader(const os::ReadableFile& file, std::int64_t max_atoms, fs::path scratch)
    : read_(reader_of(file)), scratch_(std::move(scratch)) {
  read_layout(file.size(), max_atoms);
}

StateReader::Read StateReader::reader_of(const os::ReadableFile& file) {
  return [file](Extent part) {
    std::string bytes(part.size, '\0');
    if (file.read(part.offset, bytes).size() != bytes.size())
      throw Error("a state's file has shrunk");
    return bytes;
  };
}

void StateReader::read_layout(std::int64_t size, std::int64_t max_atoms) {
  std::int64_t at = std::min(size, std::ssize(kMagic));
  if (read_({.size = at}) != kMagic) throw BadInput("the state does not begin with {}", kMagic);
  const auto skip = [&](std::int64_t count) {
    if (count < 0 || count > size - at) throw BadInput("the state is cut short");
    return Extent{.offset = std::exchange(at, at + count), .size = count};
  };
  const auto get = [&]<class T>(T& value) {
    std::array<char, sizeof(T)> raw{};
    std::ranges::copy(read_(skip(sizeof(T))), raw.begin());
    value = std::bit_cast<T>(raw);
  };
  const auto section = [&] {
    std::int64_t length = 0;
    get(length);
    return skip(length);
  };

  get(atoms_);
  require_between("the state's number of atoms", atoms_, 1, max_atoms);
  get(heading_.step);
  get(heading_.time);
  get(heading_.box);
  std::int64_t parameters = 0;
  get(parameters);
  require_between("the state's number of parameters", parameters, 0, kMaxParameters);
  for (std::int64_t each = 0, total = 0; each < parameters; ++each) {
    const Extent name = section();
    total += name.size;
    require_between("the length of all the state's parameters' names", total, 0, kMaxBytesOfNames);
    get(heading_.parameters[read_(name)]);
  }
  positions_ = section();
  velocities_ = section();
  integrator_ = section();
  if (at != size) throw BadInput("the state has bytes after its end");
}

void StateReader::unpack(Extent packed, const TakeNumbers& take) const {
  const std::int64_t count = 3 * atoms_;
  const std::int64_t size = count * std::int64_t{sizeof(double)};
  std::string in_memory;
  std::optional<os::ReadableFile> on_disk;
  if (!scratch_ || std::max(size, packed.size) <= kMostUnpackedInMemory) {
    in_memory = decompress(read_(packed), size);
  } else {
    const os::ScratchFolder folder(*scratch_);
    const auto file = os::real_disk().open(folder.path() / "planes", os::Readers::owner);
    const auto next = [&] {
      const std::int64_t part = std::min(packed.size, kMiB);
      packed.size -= part;
      return read_({.offset = std::exchange(packed.offset, packed.offset + part), .size = part});
    };
    decompress(next, size, [&](std::string_view bytes) { file->append(bytes); });
    on_disk.emplace(folder.path() / "planes");
  }
  if ((on_disk ? on_disk->size() : std::ssize(in_memory)) != size) {
    throw BadInput("the state lacks some of its atoms");
  }

  std::vector<double> numbers;
  std::array<std::string, sizeof(double)> pieces;
  for (std::int64_t first = 0; first < count; first += kNumbersAtOnce) {
    numbers.resize(std::min(count - first, kNumbersAtOnce));
    const auto plane = [&](std::size_t byte) {
      const std::int64_t offset = (static_cast<std::int64_t>(byte) * count) + first;
      if (!on_disk) return &in_memory[offset];
      pieces.at(byte) = reader_of(*on_disk)({.offset = offset, .size = std::ssize(numbers)});
      return pieces.at(byte).data();
    };
    merge_planes(plane, numbers);
    take(numbers);
  }
}

}  // namespace foldpost
