#include "work_server/checking/result_checker.hpp"

namespace foldpost {
namespace {

/// A check that hangs must not stop its project. The size counts too: a second for each MiB.
constexpr Duration kLeastTimeToCheck = 60s;
constexpr Duration kMostAddedTime = 30min;

/// Whether the core brought this on itself, as opposed to being killed from outside.
bool crashed(const os::Exit& exit) {
  return exit.signal == SIGSEGV || exit.signal == SIGABRT || exit.signal == SIGFPE;
}

}  // namespace

CheckAnswer ResultChecker::examine(const CheckOrder& order, const std::stop_token& stop) try {
  drop_copies_but(order.inputs);
  CheckJob job = order.job;
  for (const FileRef& file : order.inputs)
    job.inputs[file.name] = source_.lend(file, copies_.path(), stop);
  for (const FileRef& file : order.result)
    job.result[file.name] = source_.lend(file, copies_.path(), stop);
  const Duration limit = kLeastTimeToCheck + (total_size(order.result) / kMiB * 1s);
  std::string fault;
  try {
    return {
        .lease = order.lease,
        .passed = ask(
            job, {.set_up = limit + std::min(order.waited, kMostAddedTime), .work = limit}, stop)};
  } catch (const BadInput& bad) {
    fault = bad.what();
  } catch (const CoreDied& death) {
    if (!crashed(death.exit)) throw;
    fault = "its files crash the program that reads them";
  }
  // The volunteer is not to blame for what our disk has done.
  for (const auto& [files, paths] :
       {std::tie(order.result, job.result), std::tie(order.inputs, job.inputs)}) {
    for (const FileRef& file : files) {
      if (sha256_of_file(os::ReadableFile(paths.at(file.name))) != file.sha256)
        throw Error("the {} file {} is damaged", file.name, paths.at(file.name));
    }
  }
  return {.lease = order.lease, .invalid = fault};
} catch (const std::exception& failure) {
  return {.lease = order.lease, .trouble = failure.what()};
}

void ResultChecker::drop_copies_but(const std::vector<FileRef>& needed) const {
  for (const fs::path& copy : os::entries_of(copies_.path())) {
    const auto is_it = [&](const FileRef& file) { return file.sha256.hex() == copy.filename(); };
    if (std::ranges::none_of(needed, is_it)) fs::remove(copy);
  }
}

Checked ResultChecker::ask(const CheckJob& job, const StandingCore::Patience& patience,
                           const std::stop_token& stop) {
  const bool is_fresh = core_ == nullptr;
  if (is_fresh) launch(stop);
  try {
    return from_json<Checked>(core_->ask(to_json(job), patience, stop));
  } catch (const BadInput&) {
    throw;
  } catch (const CoreDied& death) {
    const bool had_read_the_result = std::exchange(core_, nullptr)->was_under_way();
    if (is_fresh && !had_read_the_result)
      throw Error("{}, on the project's own files", death.what());
    // An earlier result, or anything since, may be what killed it.
    if (is_fresh || stop.stop_requested()) throw;
    return ask(job, patience, stop);
  } catch (const std::exception&) {
    core_.reset();
    throw;
  }
}

void ResultChecker::launch(const std::stop_token& stop) {
  CoreSetup setup{.sandbox = {.level = folder_.settings.sandbox, .readable = {copies_.path()}},
                  .threads = 1};
  if (fs::exists(folder_.blobs())) setup.sandbox.readable.push_back(folder_.blobs());
  try {
    core_ = std::make_unique<StandingCore>(CheckerJob::kName, setup, stop);
  } catch (const Error& failure) {
    throw Error("the core that checks results does not start with the setting sandbox = \"{}\": {}",
                describe(setup.sandbox.level), failure.what());
  }
}

}  // namespace foldpost
