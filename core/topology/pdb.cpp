#include <numbers>
#include <ranges>

#include "common/protocol/project.hpp"
#include "common/xml/xml_file.hpp"
#include "core/engine/mechanics.hpp"
#include "core/topology/topology.hpp"

namespace foldpost::core {
namespace {

constexpr std::size_t kSerialStart = 6;
constexpr std::size_t kSerialWidth = 5;
/// The columns hold no larger numbers.
constexpr std::size_t kSerialLimit = 100'000;
constexpr std::int64_t kResidueLimit = 10'000;

std::string field(std::string_view line, std::size_t start, std::size_t width) {
  return std::string(trimmed(line.substr(std::min(start, line.size()), width)));
}

/// Past 9,999, programs write residue numbers in hexadecimal, in base 36, or from 0 again.
class ResidueCounter {
 public:
  std::int64_t number_of(const std::string& text) {
    if (text == text_) return number_;
    const bool is_decimal =
        !text.empty() &&
        text.find_first_not_of("0123456789", text[0] == '-' ? 1 : 0) == std::string::npos;
    const bool goes_past_limit = number_ >= kResidueLimit - 1 && text != "1";
    number_ =
        is_decimal && !goes_past_limit ? parse_integer("a residue's number", text) : number_ + 1;
    text_ = text;
    return number_;
  }

 private:
  std::string text_;
  std::int64_t number_ = 0;
};

/// Eight columns, with fewer decimals where the number needs the room.
std::string coordinate(double nanometres) {
  return fmt::format("{:8.3f}", 10 * nanometres).substr(0, 8);
}

std::string box_line(const Box& box) {
  const auto angle = [](const OpenMM::Vec3& one, const OpenMM::Vec3& other) {
    return std::acos(one.dot(other) / (length_of(one) * length_of(other))) * 180 / std::numbers::pi;
  };
  const auto& [a, b, c] = box;
  return fmt::format("CRYST1{:9.3f}{:9.3f}{:9.3f}{:7.2f}{:7.2f}{:7.2f} P 1           1\n",
                     10 * length_of(a), 10 * length_of(b), 10 * length_of(c), angle(b, c),
                     angle(a, c), angle(a, b));
}

std::string atom_line(const NamedAtom& atom, std::size_t serial, const OpenMM::Vec3& position) {
  const Residue& residue = atom.residue;
  // The first two columns of a name are the element's, which tells calcium from an alpha carbon.
  const bool is_indented = atom.element.size() < 2 && atom.name.size() < kLongestPdbName;
  return fmt::format(
      "{:6}{:5} {:4.4} {:4.4}{:1.1}{:4}{}   {}{}{}  1.00  0.00      {:4.4}{:>2.2}  \n",
      residue.is_hetero ? "HETATM" : "ATOM", serial % kSerialLimit,
      (is_indented ? " " : "") + atom.name, fmt::format("{:>3}", residue.name), residue.chain,
      residue.number % kResidueLimit, residue.insertion, coordinate(position[0]),
      coordinate(position[1]), coordinate(position[2]), residue.segment, atom.element);
}

}  // namespace

Topology read_pdb(const fs::path& path) {
  std::string text = read_unpacked(path, kMaxInputBytes);
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  Topology topology;
  // A serial number that has wrapped round names no one atom.
  std::map<std::string, std::optional<int>> by_serial;
  ResidueCounter counter;
  bool is_past_first_model = false;
  for (const auto part : std::views::split(text, '\n')) {
    const std::string_view line = trimmed(std::string_view(part));
    const std::string serial = field(line, kSerialStart, kSerialWidth);
    is_past_first_model = is_past_first_model || line.starts_with("ENDMDL");
    if (line.starts_with("CONECT")) {
      for (auto column = kSerialStart + kSerialWidth; column < line.size();
           column += kSerialWidth) {
        const auto one = by_serial[serial];
        const auto other = by_serial[field(line, column, kSerialWidth)];
        if (one && other) topology.bonds.insert(std::minmax(*one, *other));
      }
    } else if (is_past_first_model) {
      continue;
    } else if (line.starts_with("TER") && !topology.atoms.empty()) {
      topology.atoms.back().ends_chain = true;
    } else if (line.starts_with("ATOM") || line.starts_with("HETATM")) {
      const auto [known, is_new] = by_serial.emplace(serial, topology.atoms.size());
      if (!is_new) known->second.reset();
      topology.atoms.push_back({.name = field(line, 12, 4),
                                .element = field(line, 76, 2),
                                .residue = {.name = field(line, 17, 4),
                                            .chain = field(line, 21, 1),
                                            .segment = field(line, 72, 4),
                                            .number = counter.number_of(field(line, 22, 4)),
                                            .insertion = (field(line, 26, 1) + ' ').front(),
                                            .is_hetero = line.starts_with("HETATM")}});
    }
  }
  return topology;
}

std::string write_pdb(const Topology& topology, const std::vector<int>& atoms,
                      const OpenMM::State& state, bool has_box) {
  std::string text = has_box ? box_line(box_of(state)) : "";
  for (const auto [place, atom] : std::views::enumerate(atoms)) {
    text += atom_line(topology.atoms[atom], place + 1, state.getPositions()[atom]);
    if (topology.atoms[atom].ends_chain) text += "TER\n";
  }
  const auto serial = [&](int atom) {
    return std::ranges::lower_bound(atoms, atom) - atoms.begin() + 1;
  };
  for (const auto& [first, second] : topology.bonds) {
    if (atoms.size() < kSerialLimit && std::ranges::binary_search(atoms, first) &&
        std::ranges::binary_search(atoms, second)) {
      text += fmt::format("CONECT{:5}{:5}\n", serial(first), serial(second));
    }
  }
  return text + "END\n";
}

}  // namespace foldpost::core
