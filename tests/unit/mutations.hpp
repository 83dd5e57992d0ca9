#pragma once

// Seeded property tests: a parser meets thousands of spoiled copies of good input.

#include <functional>

#include "tests/unit/samples.hpp"

namespace foldpost::samples {

/// `sample` with a few bytes changed, dropped, repeated or replaced by what parsers trip on.
inline std::string mutated(std::string sample, Random& random) {
  using namespace std::string_view_literals;
  static constexpr std::array kTraps{"-1"sv,
                                     "0"sv,
                                     "9223372036854775807"sv,
                                     "-9223372036854775808"sv,
                                     "1e999"sv,
                                     "nan"sv,
                                     "null"sv,
                                     "[]"sv,
                                     "\""sv,
                                     "\0"sv,
                                     "\xff\xff\xff\xff\xff\xff\xff\x7f"sv,
                                     "\xff\xff\xff\xff"sv,
                                     "\xc3"sv,
                                     "\r\n"sv,
                                     "%00"sv,
                                     "../"sv,
                                     ","sv,
                                     ":"sv,
                                     "="sv,
                                     " "sv};
  const auto below = [&](std::size_t limit) { return static_cast<std::size_t>(random() % limit); };
  for (std::size_t changes = 1 + below(3); changes > 0; --changes) {
    const std::size_t at = below(sample.size() + 1);
    const std::string_view trap = kTraps.at(below(kTraps.size()));
    switch (below(6)) {
      case 0:
        sample.replace(at, 1, 1, static_cast<char>(random()));
        break;
      case 1:
        sample.erase(at, 1 + below(8));
        break;
      case 2:
        sample.insert(at, sample.substr(below(sample.size() + 1), below(40)));
        break;
      case 3:
        sample.insert(at, trap);
        break;
      case 4:
        sample.replace(at, trap.size(), trap);
        break;
      default:
        sample.resize(below(4) == 0 ? at : sample.size());
    }
  }
  return sample;
}

/// `parse` must take `sample`. Each spoiled copy it must either take or reject with BadInput, and
/// it may check more of those that it takes.
inline void try_mutations(const std::string& sample,
                          const std::function<void(const std::string&)>& parse, int seeds = 3000) {
  REQUIRE_NOTHROW(parse(sample));
  int rejected = 0;
  for (int seed = 1; seed <= seeds; ++seed) {
    Random random = seeded(seed);
    const std::string input = mutated(sample, random);
    INFO("seed ", seed, ": ", printable(input, 300));
    try {
      parse(input);
    } catch (const BadInput&) {
      ++rejected;
    } catch (const std::exception& failure) {
      FAIL(std::string(failure.what()));
    }
  }
  CHECK(rejected > 0);
}

/// The same, for a parser that reads a file.
inline void try_mutated_files(const std::string& name, const std::string& sample,
                              const std::function<void(const fs::path&)>& parse) {
  const os::ScratchFolder folder;
  const fs::path path = folder.path() / name;
  const auto write_and_parse = [&](const std::string& bytes) {
    os::real_disk().remove(path);
    os::real_disk().open(path, os::Readers::anyone)->append(bytes);
    parse(path);
  };
  try_mutations(sample, write_and_parse, 1500);
}

}  // namespace foldpost::samples
