#include <doctest/doctest.h>
#include <openmm/serialization/SerializationNode.h>

#include <future>

#include "common/science/sanity.hpp"
#include "core/devices/survey.hpp"
#include "core/engine/forces.hpp"
#include "core/run/throttle.hpp"

namespace foldpost::core {
namespace {

DeviceChoice card(const char* id, const char* stable_id, const char* pci,
                  const char* problem = nullptr) {
  return {.device = {.id = id, .stable_id = stable_id, .pci = pci, .is_gpu = true},
          .reason = problem != nullptr ? problem : "fine",
          .usable = problem == nullptr};
}

std::string used_by_default(const Survey& survey) {
  std::string ids;
  for (const DeviceChoice& each : survey.devices) {
    if (each.by_default) ids += fmt::format("{}={} ", each.device.stable_id, each.device.id);
  }
  return ids;
}

TEST_CASE("OpenMM's numbers survive being written and read on several threads at once") {
  const auto count_changed = [](unsigned seed) {
    std::mt19937_64 random(seed);
    int changed = 0;
    for (int each = 0; each < 100'000; ++each) {
      const double number = std::ldexp(std::uniform_real_distribution(-1.0, 1.0)(random),
                                       std::uniform_int_distribution(-300, 300)(random));
      OpenMM::SerializationNode node;
      changed += node.setDoubleProperty("x", number).getDoubleProperty("x") != number ? 1 : 0;
    }
    return changed;
  };
  auto other = std::async(std::launch::async, count_changed, 1);
  CHECK(count_changed(2) + other.get() == 0);
}

TEST_CASE("a mixed machine uses each card once, by its best platform") {
  const Survey survey = combine(
      {{.platform = "CUDA",
        .cards = {card("cuda:0", "gpu-new", "1"), card("cuda:1", "gpu-old", "2", "too old")}},
       {.platform = "HIP", .cards = {card("hip:0", "pci-3", "3")}},
       {.platform = "OpenCL",
        .cards = {card("opencl:0", "pci-2", "2"), card("opencl:1", "gpu-new", "1"),
                  card("opencl:2", "pci-3", "3"), card("opencl:3", "pci-4", "4", "no doubles")}}});
  CHECK(used_by_default(survey) == "gpu-new=cuda:0 gpu-old=opencl:0 pci-3=hip:0 ");
  CHECK(survey.devices.at(1).reason == "CUDA: too old; OpenCL: fine");
  CHECK(survey.devices.size() == 5);
}

TEST_CASE("a job that was given some cards leaves the others alone") {
  const std::vector<Listing> listings{
      {.platform = "CUDA", .cards = {card("cuda:0", "gpu-given", "1")}},
      {.platform = "OpenCL",
       .cards = {card("opencl:0", "gpu-given", "1"), card("opencl:1", "pci-2", "2")}}};
  CHECK(used_by_default(combine(listings, {.nvidia = true})) == "gpu-given=cuda:0 ");
  CHECK(used_by_default(combine(listings, {.amd = true})) == "cpu=cpu ");
  CHECK(used_by_default(combine(listings)) == "gpu-given=cuda:0 pci-2=opencl:1 ");
}

TEST_CASE("the CPU is used when no card can be, and says why") {
  const Survey survey =
      combine({{.platform = "CUDA", .problem = "no driver"},
               {.platform = "OpenCL", .cards = {card("opencl:0", "pci-4", "4", "no doubles")}}});
  CHECK(used_by_default(survey) == "cpu=cpu ");
  CHECK(survey.devices.back().reason == "no GPU can be used. CUDA: no driver; OpenCL: no doubles");
}

TEST_CASE("a duty holds with steps of any length and sleeps that overrun") {
  for (const int duty : {1, 50, 90}) {
    for (const Duration burst : {1ms, 200ms, 5000ms}) {
      Throttle throttle({.duty = duty});
      Duration worked{};
      Duration rested{};
      while (worked < 100s || throttle.rest_due() > 0ms) {
        const Duration rest = throttle.rest_due();
        rest > 0ms ? throttle.rested(rest + 3ms) : throttle.worked(burst);
        rest > 0ms ? rested += rest + 3ms : worked += burst;
      }
      CHECK(100 * to_seconds(worked) / to_seconds(worked + rested) ==
            doctest::Approx(duty).epsilon(0.001));
    }
  }
}

TEST_CASE("two platforms may differ by more energy on a large system, but not by more force") {
  CHECK_NOTHROW(check_agreement(4.9, -1009, -1000, "CPU"));
  CHECK_THROWS_AS(check_agreement(0, -1011, -1000, "CPU"), Error);
  CHECK_NOTHROW(check_agreement(0, -2'000'100, -2'000'000, "CPU"));
  CHECK_THROWS_AS(check_agreement(5.1, -2'000'000, -2'000'000, "CPU"), Error);
}

TEST_CASE("the force on a frozen atom counts for nothing") {
  OpenMM::System system;
  system.addParticle(0);
  system.addParticle(1);
  OpenMM::State::StateBuilder state(0, 0);
  state.setForces({{1e9, 0, 0}, {3, -4, 0}});
  CHECK(largest_force(system, state.getState()) == 4);
}

}  // namespace
}  // namespace foldpost::core
