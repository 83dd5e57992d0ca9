#include "common/runner/trial.hpp"

namespace foldpost {
namespace {

constexpr std::int64_t kFrames = 10;

fs::path xml_in(const fs::path& project, std::string_view name) {
  const fs::path packed = project / fmt::format("{}.xml.gz", name);
  return fs::exists(packed) ? packed : project / packed.stem();
}

}  // namespace

Trial::Trial(const fs::path& project)
    : facts_(import_confined({.system = xml_in(project, "system"),
                              .integrator = xml_in(project, "integrator"),
                              .state = xml_in(project, "state"),
                              .folder = scratch_.path()})
                 .facts),
      inputs_(imported_inputs(scratch_.path())) {}

RunJob Trial::unit(std::int64_t steps, const std::string& device) {
  const ProjectSettings settings{.steps = steps,
                                 .frame_steps = std::max<std::int64_t>(steps / kFrames, 1)};
  RunJob job{.unit = {.project_name = "trial",
                      .steps = steps,
                      .frame_steps = settings.frame_steps,
                      .precision = settings.precision,
                      .draw_velocities_at = facts_.temperature,
                      .series_steps = settings.frame_steps,
                      .force_groups = facts_.force_groups},
             .limits = result_limits(settings, facts_),
             .inputs = inputs_,
             .folder = scratch_.path() / fmt::format("unit-{}", ++units_),
             .device = device};
  fs::create_directory(job.folder);
  return job;
}

std::int64_t Trial::steps_lasting(Duration length, const std::string& device) {
  constexpr std::int64_t kEndless = 1'000'000'000;
  // The first report comes before any step, and the second may include compiling GPU kernels.
  constexpr int kReports = 3;
  std::stop_source enough;
  std::vector<std::pair<std::chrono::steady_clock::time_point, std::int64_t>> reports;
  run_core(unit(kEndless, device),
           {.stop = enough.get_token(),
            .on_progress = [&](const Progress& progress, os::Process& /*core*/) {
              reports.emplace_back(std::chrono::steady_clock::now(), progress.steps);
              if (reports.size() == kReports) enough.request_stop();
            }});
  const auto& [from, first] = reports.at(kReports - 2);
  const auto& [to, last] = reports.at(kReports - 1);
  const std::int64_t steps = (last - first) * length / (to - from);
  return std::max<std::int64_t>(steps / kFrames, 1) * kFrames;
}

}  // namespace foldpost
