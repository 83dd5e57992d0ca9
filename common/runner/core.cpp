#include "common/runner/core.hpp"

#include <atomic>

namespace foldpost {

Json run_core_job(std::string_view name, const Json& job, const CoreHooks& hooks) {
  os::Process core(
      {.program = os::program_folder() / "foldpost-core", .arguments = {std::string(name)}});
  core.write_line(boost::json::serialize(job));
  std::atomic<bool> stepping = false;
  const std::stop_callback on_stop(hooks.stop, [&] {
    if (stepping) {
      core.write_line(kStopCommand);
    } else {
      core.signal(SIGKILL);
    }
  });
  while (const auto line = core.read_line()) {
    const Json json = parse_json(*line);
    const auto message = from_json<CoreMessage>(json);
    if (message.progress) stepping = true;
    if (message.progress && hooks.on_progress) hooks.on_progress(*message.progress, core);
    if (message.bad_input) throw BadInput("{}", *message.bad_input);
    if (message.error) throw Error("{}", *message.error);
    if (const Json* result = json.as_object().if_contains(kResultKey)) return *result;
  }
  throw CoreDied(core.wait());
}

NamedFiles imported_inputs(const fs::path& folder) {
  NamedFiles inputs;
  for (const auto* name :
       {file_name::kSystem, file_name::kIntegrator, file_name::kState, file_name::kFrameAtoms}) {
    if (fs::exists(folder / name)) inputs[name] = folder / name;
  }
  return inputs;
}

}  // namespace foldpost
