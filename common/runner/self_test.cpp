#include "common/runner/self_test.hpp"

namespace foldpost {
namespace {

bool passes(const SelfTestJob& job, CoreHooks hooks, Confinement level) {
  // A confined core may have written to the cache, and a looser one must not run that.
  const os::ScratchFolder clean_cache;
  hooks.setup.kernel_cache = clean_cache.path();
  hooks.setup.sandbox.level = level;
  try {
    run_core(job, hooks);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

SelfTested self_test(const std::string& device, const CoreHooks& hooks) {
  const SelfTestJob job{.device = device};
  const Confinement wanted = hooks.setup.sandbox.level;
  try {
    return run_core(job, hooks);
  } catch (const os::DiskFull&) {
    throw;
  } catch (const Error& failure) {
    if (wanted == Confinement::off || !passes(job, hooks, Confinement::off)) throw;
    // A device that fails now and then is not the sandbox's doing.
    if (passes(job, hooks, wanted)) throw;
    const bool files_matter =
        wanted == Confinement::full && passes(job, hooks, Confinement::no_network);
    throw SandboxProblem(failure.what(), files_matter ? Confinement::no_network : Confinement::off);
  }
}

}  // namespace foldpost
