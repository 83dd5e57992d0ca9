#include <doctest/doctest.h>

#include "core/engine/diagnosis.hpp"
#include "core/tuning/tuner.hpp"

namespace foldpost::core {
namespace {

constexpr GpuSettings kBothOpen{.spin = true, .pme_stream = true};

/// Times candidates until there are no more, and says how many there were.
int settle(Tuner& tuner, Instant now, bool is_busy, double spinning_gain, double stream_gain) {
  const auto speed_of = [&](const GpuSettings& settings) {
    return (settings.spin ? spinning_gain : 1) * (settings.pme_stream ? stream_gain : 1);
  };
  int trials = 0;
  while (const auto candidate = tuner.next_candidate(now, is_busy)) {
    REQUIRE(++trials < 10);
    tuner.judge(*candidate, speed_of(*candidate) / speed_of(tuner.settings()), now, is_busy);
  }
  return trials;
}

}  // namespace

TEST_CASE("a core spins only where that is worth a processor, and times each setting once") {
  for (const double spinning_gain : {0.9, 1.005, 1.02}) {
    for (const double stream_gain : {0.99, 1.01}) {
      Tuner tuner({}, kBothOpen, {}, false);
      CHECK(settle(tuner, {}, false, spinning_gain, stream_gain) == 2);
      CHECK(tuner.settings() ==
            GpuSettings{.spin = spinning_gain > 1.01, .pme_stream = stream_gain > 1});
      const Tuner later(tuner.known(), kBothOpen, {}, false);
      CHECK(later.settings() == tuner.settings());
      CHECK(!later.next_candidate({}, false));
    }
  }
}

TEST_CASE("a core that blocks as the machine is busy tries spinning again, but not at once") {
  const Tuning known{.spin = true, .pme_stream = true};
  Tuner tuner(known, kBothOpen, {}, false);
  CHECK(settle(tuner, {}, true, 0.5, 1) == 1);
  CHECK(!tuner.settings().spin);
  CHECK(settle(tuner, Instant(59s), true, 0.5, 1) == 0);
  CHECK(settle(tuner, Instant(1min), true, 0.5, 1) == 1);
  CHECK(settle(tuner, Instant(2min), false, 1.2, 1) == 0);
  CHECK(settle(tuner, Instant(3min), false, 1.2, 1) == 1);
  CHECK(tuner.settings().spin);
  CHECK(tuner.known() == known);
}

TEST_CASE("a unit that starts on a busy machine blocks, and still times the PME stream") {
  Tuner tuner({}, kBothOpen, {}, true);
  CHECK(settle(tuner, {}, true, 0.5, 1.1) == 1);
  CHECK(tuner.settings() == GpuSettings{.spin = false, .pme_stream = true});
  CHECK(tuner.known() == Tuning{.pme_stream = true});
}

TEST_CASE("a GPU goes on repeating unless that costs it speed") {
  for (const double gain : {1.002, 1.02}) {
    Tuner tuner({}, {.repeats = true}, {}, false);
    CHECK(tuner.settings().repeats == true);
    tuner.judge(tuner.next_candidate({}, false).value_or(tuner.settings()), gain, {}, false);
    const Tuner later(tuner.known(), {.repeats = true}, {}, false);
    CHECK(later.settings().repeats.has_value() == (gain < 1.01));
    CHECK(!later.next_candidate({}, false));
  }
}

TEST_CASE("a setting that is not open stays off, whatever is remembered") {
  Tuner tuner({.spin = true, .pme_stream = true}, {}, {}, false);
  CHECK(settle(tuner, {}, true, 2, 2) == 0);
  CHECK(tuner.settings() == GpuSettings());
}

TEST_CASE("OpenMM's messages are told apart on every platform") {
  CHECK(diagnose("Error creating array posq: clCreateBuffer (-4)").contains("out of memory"));
  CHECK(diagnose("Error initializing FFT: 2").contains("out of memory"));
  CHECK(diagnose("Error downloading array: clEnqueueReadBuffer (-5)").contains("has failed"));
  CHECK(diagnose("Error invoking kernel: hipErrorLaunchFailure (719)").contains("has failed"));
  CHECK(diagnose("Error loading CUDA module: CUDA_ERROR_UNSUPPORTED_PTX_VERSION (222)")
            .starts_with("the driver cannot load the kernels"));
  CHECK(diagnose("Particle coordinate is NaN.").starts_with(kUnstable));
  CHECK(diagnose("Unknown variable 'x'") == "Unknown variable 'x'");
}

}  // namespace foldpost::core
