#pragma once

// A stand-in for NVIDIA's driver: as libcuda.so.1 and libnvidia-ml.so.1, and for the cuFFT calls
// that need more of a driver. It exports what driver 535 does, and most of that says "not
// supported". OpenMM's CUDA plugin can compile and step on it, but it computes no forces, and no
// atom moves. Files in the folder GPU_CONTROLS steer it:
//
//   cuda         cuInit's status, the driver's version, then "BUS MAJOR MINOR" for each card
//   temperature  in degrees
//   behaviour    lines of "NAME NUMBER", read once by each process: see Behaviour

#include <cstdint>
#include <cstdlib>
#include <format>
#include <fstream>
#include <iterator>
#include <map>
#include <string>
#include <vector>

namespace stand_in {

inline std::ifstream control_file(const char* name) {
  const char* const folder = std::getenv("GPU_CONTROLS");
  return std::ifstream(std::format("{}/{}", folder != nullptr ? folder : "", name));
}

inline std::vector<int> numbers_in(const char* file) {
  auto stream = control_file(file);
  return {std::istream_iterator<int>(stream), {}};
}

inline int driver_version() {
  return numbers_in("cuda").at(1);
}

enum CardFact : std::uint8_t { kBus, kMajor, kMinor };

inline int card_fact(int card, CardFact which) {
  return numbers_in("cuda").at(2 + (3 * card) + which);
}

struct Behaviour {
  /// How long the card takes for a step, and for one with PME on a stream of its own.
  std::int64_t step_us;
  std::int64_t stream_step_us;
  /// How much later a thread that blocks learns that the card is done.
  std::int64_t wake_us;
  /// Whether forces are wrong with the PME stream.
  bool stream_is_wrong;
  std::int64_t free_mb;
  /// The error that cuCtxCreate gives.
  std::int64_t context_error;
  /// Allocations fail once they come to this many kB.
  std::int64_t memory_kb;
  /// From this step on every call gives `error`, as after a real card's fault. With no error, the
  /// positions turn into NaN.
  std::int64_t fault_step;
  std::int64_t error;
};

inline const Behaviour& behaviour() {
  static const Behaviour read = [] {
    std::map<std::string, std::int64_t> given;
    auto stream = control_file("behaviour");
    for (std::string name; stream >> name;) stream >> given[name];
    const auto get = [&](const char* name, std::int64_t usual) {
      return given.try_emplace(name, usual).first->second;
    };
    return Behaviour{.step_us = get("step_us", 1000),
                     .stream_step_us = get("stream_step_us", get("step_us", 0)),
                     .wake_us = get("wake_us", 0),
                     .stream_is_wrong = get("stream_is_wrong", 0) != 0,
                     .free_mb = get("free_mb", 6000),
                     .context_error = get("context_error", 0),
                     .memory_kb = get("memory_kb", 8 << 20),
                     .fault_step = get("fault_step", -1),
                     .error = get("error", 0)};
  }();
  return read;
}

}  // namespace stand_in
