#include "core/devices/survey.hpp"

#include <fmt/ranges.h>
#include <openmm/Context.h>
#include <openmm/VerletIntegrator.h>

#include <ranges>

#include "core/engine/devices.hpp"

namespace foldpost::core {
namespace {

Listing list(const GpuPlatform& platform) {
  Listing listing{.platform = platform.name, .problem = "it finds no GPU"};
  try {
    listing.cards = platform.cards();
  } catch (const std::exception& failure) {
    listing.problem = failure.what();
  }
  std::erase_if(listing.cards, [](const DeviceChoice& card) { return !card.device.is_gpu; });
  return listing;
}

Survey survey_all() {
  const auto is_set = [](const char* name) {
    const char* const value = std::getenv(name);
    return value != nullptr && *value != '\0';
  };
  return combine(kGpuPlatforms | std::views::transform(list) | std::ranges::to<std::vector>(),
                 {.nvidia = is_set("CUDA_VISIBLE_DEVICES"),
                  .amd = is_set("HIP_VISIBLE_DEVICES") || is_set("ROCR_VISIBLE_DEVICES")});
}

bool is_same_card(const DeviceInfo& one, const DeviceInfo& other) {
  return one.stable_id == other.stable_id || (one.pci && one.pci == other.pci);
}

DeviceChoice find_named(const std::string& name) {
  if (name.contains('-') && !name.contains(':')) {
    for (const DeviceChoice& each : survey_all().devices) {
      if (each.device.stable_id != name) continue;
      if (!each.usable) throw Error("{} cannot be used ({})", name, each.reason);
      return {.device = each.device, .reason = "it was asked for", .fallbacks = each.fallbacks};
    }
    throw Error("there is no device {}: 'foldpost-client devices' lists them", printable(name, 40));
  }
  return {.device = find_device(name).info, .reason = "it was asked for"};
}

void try_out(const Device& device) {
  OpenMM::System system;
  system.addParticle(1);
  OpenMM::VerletIntegrator integrator(0.001);
  const auto context =
      device.make_context(system, integrator, device.properties(device.usual_precision()));
  context->setPositions({OpenMM::Vec3()});
  integrator.step(1);
}

bool is_nvidia(const DeviceChoice& card) {
  return card.device.stable_id.starts_with("gpu-");
}

void leave_alone_unless_given(DeviceChoice& card, std::string_view platform, GivenCards given) {
  const bool was_given = is_nvidia(card) ? given.nvidia : given.amd && platform == "HIP";
  if (was_given || (!given.nvidia && !given.amd)) return;
  card.by_default = false;
  card.reason = "it is not among the cards that this job was given";
}

}  // namespace

Survey combine(const std::vector<Listing>& best_first, GivenCards given) {
  Survey survey;
  std::vector<std::string> obstacles;
  std::string no_cuda;
  for (const Listing& listing : best_first) {
    if (listing.cards.empty()) {
      obstacles.push_back(fmt::format("{}: {}", listing.platform, listing.problem));
      if (listing.platform == "CUDA") no_cuda = obstacles.back() + "; ";
    }
    for (DeviceChoice card : listing.cards) {
      card.reason = fmt::format("{}: {}", listing.platform, card.reason);
      // Most projects need double precision, and the CPU has it.
      card.by_default = card.usable && !card.device.single_only.value_or(false);
      if (!card.by_default) obstacles.push_back(card.reason);
      const auto known = std::ranges::find_if(survey.devices, [&](const DeviceChoice& each) {
        return is_same_card(each.device, card.device);
      });
      if (known == survey.devices.end()) {
        if (is_nvidia(card)) card.reason.insert(0, no_cuda);
        leave_alone_unless_given(card, listing.platform, given);
        survey.devices.push_back(std::move(card));
      } else if (!known->usable) {
        card.device.stable_id = known->device.stable_id;
        card.reason.insert(0, known->reason + "; ");
        *known = std::move(card);
      } else if (card.usable && card.device.address != known->device.address) {
        card.device.stable_id = known->device.stable_id;
        known->fallbacks.push_back(card.device);
      }
    }
  }
  const bool has_gpu = std::ranges::any_of(survey.devices, &DeviceChoice::by_default);
  survey.devices.push_back(
      {.device = cpu_info(),
       .reason = has_gpu ? "beside a GPU, it is used only if asked"
                         : fmt::format("no GPU can be used. {}", fmt::join(obstacles, "; ")),
       .by_default = !has_gpu});
  return survey;
}

Survey survey_devices(const SurveyJob& job) {
  if (job.devices.empty()) return survey_all();
  Survey survey;
  for (const std::string& name : job.devices) {
    const DeviceChoice found = find_named(name);
    for (const DeviceChoice& earlier : survey.devices) {
      if (is_same_card(earlier.device, found.device)) {
        throw BadInput("{} and {} are the same device: name it once", earlier.device.id, name);
      }
    }
    survey.devices.push_back(found);
  }
  return survey;
}

DeviceChoice choose_device(const DeviceJob& job) {
  if (job.device) {
    DeviceChoice named = find_named(*job.device);
    try_out(find_device(named.device.id));
    return named;
  }
  std::vector<std::string> failures;
  for (const DeviceChoice& choice : survey_all().devices) {
    try {
      if (!choice.usable || choice.device.single_only.value_or(false)) continue;
      try_out(find_device(choice.device.id));
      return choice;
    } catch (const std::exception& cause) {
      failures.push_back(fmt::format("{}: {}", choice.device.id, cause.what()));
    }
  }
  throw Error("no device works ({})", fmt::join(failures, "; "));
}

}  // namespace foldpost::core
