#include "common/server/database/private_postgres.hpp"

#include <fcntl.h>
#include <spdlog/spdlog.h>

#include <fstream>
#include <future>

#include "common/os/event.hpp"
#include "common/os/process.hpp"

namespace foldpost {
namespace {

constexpr int kMaxFailedStarts = 10;
constexpr Duration kRestartPause = 500ms;
/// PostgreSQL's "fast" shutdown: it ends its sessions and writes a checkpoint.
constexpr int kCleanShutdown = SIGINT;

// PostgreSQL's chores, in pieces too short to hold tickets up. By default ANALYZE sorts 30,000 rows
// of every table that is due at once, and a commit may have to wait while 16 MB of log is zeroed.
constexpr auto kSmallSamples = "--default_statistics_target=10";
constexpr auto kFrequentUpkeep = "--autovacuum_naptime=5s";
constexpr auto kSmallLogFiles = "--wal-segsize=2";
/// initdb would shrink it with the files, and so bring checkpoints eight times as often.
constexpr auto kUsualLogSize = "--set=max_wal_size=1GB";

os::Launch launch_of(const char* program, std::vector<std::string> arguments, const fs::path& log) {
  return {.program = postgres_program(program),
          .arguments = std::move(arguments),
          .environment = {{"LC_ALL", "C"}, {"TZ", "UTC0"}},
          .log = log,
          .orphan_signal = kCleanShutdown,
          .hide_root = true};
}

/// The postmaster that still works in `folder`. The pid file alone proves nothing: after a power
/// cut its number may be another process's.
std::optional<pid_t> live_postmaster(const fs::path& folder) {
  pid_t id = 0;
  std::ifstream(folder / "postmaster.pid") >> id;
  std::error_code gone;
  if (fs::equivalent(fmt::format("/proc/{}/cwd", id), folder, gone) &&
      fs::read_symlink(fmt::format("/proc/{}/exe", id), gone)
          .filename()
          .string()
          .starts_with("postgres")) {
    return id;
  }
  return std::nullopt;
}

/// By the last line of the pid file, as pg_ctl does.
bool is_ready(const fs::path& folder) {
  return trimmed(os::read_system_file(folder / "postmaster.pid")).ends_with("\nready");
}

void clear_previous(const fs::path& folder, const std::stop_token& stop) {
  if (const auto previous = live_postmaster(folder)) {
    spdlog::info("waiting for the previous PostgreSQL (process {}) to shut down", *previous);
    ::kill(*previous, kCleanShutdown);
  }
  while (live_postmaster(folder)) {
    if (stop.stop_requested()) throw Error("stopped");
    os::pause_for(20ms, stop);
  }
  // PostgreSQL itself still refuses to start while an old backend holds the shared memory.
  fs::remove(folder / "postmaster.pid");
  fs::remove(folder / ".s.PGSQL.5432.lock");
}

}  // namespace

fs::path postgres_program(const char* name) {
  return fs::weakly_canonical(os::program_folder() / "../libexec/postgresql" / name);
}

PrivatePostgres::PrivatePostgres(os::Disk& disk, fs::path folder, const std::stop_token& stop)
    : folder_(std::move(folder)), log_(folder_.string() + ".log") {
  // Not from a process's only thread: ThreadSanitizer would give the child a second one, and a user
  // namespace needs it to have none.
  if (!fs::exists(folder_)) std::async(std::launch::async, [&] { initialize(disk); }).get();
  folder_handle_ = os::Descriptor(folder_, O_PATH | O_DIRECTORY);
  clear_previous(folder_, stop);
  supervisor_ = std::jthread(std::bind_front(&PrivatePostgres::supervise, this));
  wait_until_ready(stop);
}

// A socket's path is limited to 107 bytes and the folder's is not, so both ends go through /proc.
std::string PrivatePostgres::connection_through(const os::Descriptor& folder) {
  return fmt::format("host=/proc/{}/fd/{} port=5432 user=foldpost dbname=postgres sslmode=disable",
                     fs::read_symlink("/proc/self").string(), folder.get());
}

void PrivatePostgres::initialize(os::Disk& disk) const {
  spdlog::info("making a private PostgreSQL in {}", folder_);
  const fs::path draft = folder_.string() + ".new";
  disk.remove(draft);
  const os::Exit exit =
      os::Process(
          launch_of("initdb",
                    {"--pgdata", draft, "--username=foldpost", "--auth=trust", "--encoding=UTF8",
                     "--locale=C", "--no-instructions",
                     "--set=listen_addresses=", "--set=unix_socket_directories=/proc/self/cwd",
                     "--set=log_checkpoints=off", kSmallLogFiles, kUsualLogSize},
                    log_))
          .wait();
  if (!exit.succeeded()) throw Error("initdb {}: {} says why", exit.describe(), log_);
  disk.commit(draft, folder_);
}

void PrivatePostgres::supervise(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    try {
      clear_previous(folder_, stop);
      os::Process postgres(launch_of(
          "postgres", {"-D", folder_, "-p", "5432", "--fsync=on", kSmallSamples, kFrequentUpkeep},
          log_));
      const std::stop_callback on_stop(stop, [&] { postgres.signal(kCleanShutdown); });
      const os::Exit exit = postgres.wait();
      if (!stop.stop_requested()) spdlog::warn("PostgreSQL {}; starting it again", exit.describe());
    } catch (const std::exception& failure) {
      spdlog::error("{}", failure.what());
    }
    ++exits_;
    os::pause_for(kRestartPause, stop);
  }
}

void PrivatePostgres::wait_until_ready(const std::stop_token& stop) const {
  // No time limit: recovery after a crash takes as long as it takes.
  while (!is_ready(folder_)) {
    if (stop.stop_requested()) throw Error("stopped before PostgreSQL was ready");
    if (exits_ >= kMaxFailedStarts) {
      throw Error("the private PostgreSQL does not start: {} says why", log_);
    }
    os::pause_for(20ms, stop);
  }
}

}  // namespace foldpost
