#include "common/science/state.hpp"

#include <algorithm>
#include <bit>
#include <span>

#include "common/base/compress.hpp"
#include "common/base/error.hpp"

namespace foldpost {
namespace {

static_assert(std::endian::native == std::endian::little, "the format is little-endian");

constexpr std::string_view kMagic = "FPSTATE1";
constexpr std::int64_t kMaxParameters = 100'000;

template <class T>
void put(std::string& out, const T& value) {
  out.append_range(std::bit_cast<std::array<char, sizeof value>>(value));
}

void put_section(std::string& out, std::string_view bytes) {
  put<std::int64_t>(out, std::ssize(bytes));
  out += bytes;
}

class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  std::string_view bytes(std::int64_t count) {
    if (count < 0 || count > std::ssize(rest_)) throw BadInput("the state is cut short");
    const auto taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }
  template <class T>
  T get() {
    std::array<char, sizeof(T)> raw{};
    std::ranges::copy(bytes(sizeof(T)), raw.begin());
    return std::bit_cast<T>(raw);
  }
  std::string_view section() { return bytes(get<std::int64_t>()); }
  [[nodiscard]] bool at_end() const { return rest_.empty(); }

 private:
  std::string_view rest_;
};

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

std::vector<double> unpack(std::string_view packed, std::size_t count) {
  const std::string planes = decompress(packed, count * sizeof(double));
  if (planes.size() != count * sizeof(double)) throw BadInput("the state lacks some of its atoms");
  std::vector<double> numbers(count);
  const auto bytes = std::as_writable_bytes(std::span(numbers));
  for (std::size_t plane = 0; plane < sizeof(double); ++plane) {
    for (std::size_t each = 0; each < count; ++each) {
      bytes[(each * sizeof(double)) + plane] =
          static_cast<std::byte>(planes[(plane * count) + each]);
    }
  }
  return numbers;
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
  if (!bytes.starts_with(kMagic)) throw BadInput("the state does not begin with {}", kMagic);
  Reader reader(bytes.substr(kMagic.size()));
  const auto atoms = reader.get<std::int64_t>();
  require_between("the state's number of atoms", atoms, 1, max_atoms);
  State state;
  state.step = reader.get<std::int64_t>();
  state.time = reader.get<double>();
  state.box = reader.get<decltype(state.box)>();
  const auto parameters = reader.get<std::int64_t>();
  require_between("the state's number of parameters", parameters, 0, kMaxParameters);
  for (std::int64_t each = 0; each < parameters; ++each) {
    const std::string name(reader.section());
    state.parameters[name] = reader.get<double>();
  }
  state.positions = unpack(reader.section(), 3 * atoms);
  state.velocities = unpack(reader.section(), 3 * atoms);
  state.integrator = reader.section();
  if (!reader.at_end()) throw BadInput("the state has bytes after its end");
  return state;
}

}  // namespace foldpost
