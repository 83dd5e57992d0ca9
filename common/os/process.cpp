#include "common/os/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "common/os/processors.hpp"

namespace foldpost::os {
namespace {

constexpr std::size_t kMaxLineBytes = 16 * kMiB;
/// close_range() and its flag, which are newer than the C library that we build against.
constexpr long kCloseRange = 436;
constexpr unsigned kCloseOnExec = 4;

std::array<Descriptor, 2> socket_pair() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    fail("create", "a socket pair");
  }
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

std::vector<char*> c_strings(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (auto& each : strings) pointers.push_back(each.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_of(const Launch& launch) {
  std::vector<std::string> entries;
  for (const char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    const std::string name = text.substr(0, text.find('='));
    if (launch.environment.contains(name) || (launch.inherits && !launch.inherits(name))) continue;
    entries.push_back(text);
  }
  for (const auto& [name, value] : launch.environment)
    entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

// What follows, up to Process, runs between fork and exec: system calls only.

bool write_setting(const char* path, std::string_view text) {
  const Descriptor file(::open(path, O_WRONLY | O_CLOEXEC));
  return ::write(file.get(), text.data(), text.size()) == std::ssize(text);
}

// Changing user instead would lock the child out of any folder that only root can enter.
bool appear_as_nobody() {
  return ::unshare(CLONE_NEWUSER) == 0 && write_setting("/proc/self/uid_map", "65534 0 1");
}

void take_lowest_priority() {
  constexpr int kAutogroupTries = 20;
  // A session may be a scheduling group, within which alone a thread's priority would count. The
  // kernel takes one such change every 100 ms.
  for (int each = 0; each < kAutogroupTries; ++each) {
    if (write_setting("/proc/self/autogroup", "19") || errno != EAGAIN) break;
    ::poll(nullptr, 0, 100);
  }
  lower_thread_priority();
}

struct LaunchFailure {
  bool in_namespace;
  int error;
};

LaunchFailure become(const Launch& launch, pid_t parent, const std::array<int, 3>& streams,
                     char* const* arguments, char* const* environment) {
  ::setsid();
  if (launch.lowest_priority) take_lowest_priority();
  if (launch.hide_root && ::geteuid() == 0 && !appear_as_nobody()) {
    return {.in_namespace = true, .error = errno};
  }
  ::prctl(PR_SET_PDEATHSIG, launch.orphan_signal);
  if (::getppid() != parent) ::_exit(1);
  sigset_t none;
  sigemptyset(&none);
  ::pthread_sigmask(SIG_SETMASK, &none, nullptr);
  for (int stream = 0; stream < 3; ++stream) ::dup2(streams[stream], stream);
  // Asio opens its sockets without close-on-exec.
  ::syscall(kCloseRange, 3, ~0U, kCloseOnExec);
  ::execve(launch.program.c_str(), arguments, environment);
  return {.in_namespace = false, .error = errno};
}

}  // namespace

std::string Exit::describe() const {
  return signal != 0 ? fmt::format("was killed by signal {}", signal)
                     : fmt::format("exited with status {}", code);
}

Process::Process(const Launch& launch) : leaves_nothing_(launch.leaves_nothing) {
  std::vector<std::string> words{launch.program};
  words.append_range(launch.arguments);
  auto entries = environment_of(launch);
  const auto arguments = c_strings(words);
  const auto environment = c_strings(entries);

  auto [ours, theirs] = socket_pair();
  auto [report, reporter] = socket_pair();
  Descriptor log;
  std::array streams{theirs.get(), theirs.get(), STDERR_FILENO};
  if (launch.log) {
    log = Descriptor(*launch.log, O_WRONLY | O_CREAT | O_APPEND);
    streams = {theirs.get(), log.get(), log.get()};
  }

  const pid_t parent = ::getpid();
  id_ = ::fork();
  if (id_ < 0) fail("start", launch.program);
  LaunchFailure failure{};
  if (id_ == 0) {
    failure = become(launch, parent, streams, arguments.data(), environment.data());
    ::send(reporter.get(), &failure, sizeof failure, MSG_NOSIGNAL);
    ::_exit(1);
  }
  channel_ = std::move(ours);
  reporter = Descriptor();
  if (::recv(report.get(), &failure, sizeof failure, MSG_WAITALL) <= 0) return;
  wait();
  const std::string cause = std::generic_category().message(failure.error);
  if (failure.in_namespace) {
    throw Error(
        "{} cannot run as root, and this system forbids the user namespace that would hide root "
        "from it ({}): run as an ordinary user",
        launch.program.filename(), cause);
  }
  throw Error("cannot start {}: {}", launch.program, cause);
}

Process::~Process() {
  signal(SIGKILL);
  // After a GPU's fault, a process in its driver may never end.
  constexpr int kPatienceMs = 10'000;
  for (int waited = 0; waited < kPatienceMs && !poll(); ++waited) ::poll(nullptr, 0, 1);
}

void Process::signal(int number) {
  const std::scoped_lock lock(mutex_);
  if (!exit_) ::kill(id_, number);
}

void Process::write_line(std::string_view line) {
  const std::string text = std::string(line) + '\n';
  ::send(channel_.get(), text.data(), text.size(), MSG_NOSIGNAL);
}

std::optional<std::string> Process::read_line() {
  std::array<char, 4096> buffer{};
  while (!unread_.contains('\n')) {
    if (unread_.size() > kMaxLineBytes) throw Error("a child process wrote an endless line");
    const auto count = ::read(channel_.get(), buffer.data(), buffer.size());
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return std::nullopt;
    unread_.append(buffer.data(), count);
  }
  std::string line = unread_.substr(0, unread_.find('\n'));
  unread_.erase(0, line.size() + 1);
  return line;
}

bool Process::has_output_within(Duration limit) {
  pollfd wanted{.fd = channel_.get(), .events = POLLIN};
  return unread_.contains('\n') || ::poll(&wanted, 1, static_cast<int>(limit.count())) > 0;
}

Duration Process::time_kept_waiting() const {
  std::chrono::nanoseconds longest{};
  for (const fs::path& thread : entries_of(fmt::format("/proc/{}/task", id_))) {
    longest = std::max(longest, os::time_kept_waiting(thread));
  }
  return std::chrono::floor<Duration>(longest);
}

Exit Process::wait() {
  for (;;) {
    if (const auto ended = poll()) return *ended;
    // Waits without reaping, so that `signal` can never reach a reused process id.
    siginfo_t ignored{};
    ::waitid(P_PID, id_, &ignored, WEXITED | WNOWAIT);
  }
}

std::optional<Exit> Process::poll() {
  const std::scoped_lock lock(mutex_);
  siginfo_t ended{};
  if (exit_ ||
      (::waitid(P_PID, id_, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid == 0))
    return exit_;
  // Before it is reaped, while its group's number can be nobody else's.
  if (leaves_nothing_) ::kill(-id_, SIGKILL);
  int status = 0;
  ::waitpid(id_, &status, 0);
  exit_ =
      WIFSIGNALED(status) ? Exit{.signal = WTERMSIG(status)} : Exit{.code = WEXITSTATUS(status)};
  return exit_;
}

void Process::release() {
  const std::scoped_lock lock(mutex_);
  exit_ = Exit{};
}

fs::path program_folder() {
  return fs::read_symlink("/proc/self/exe").parent_path();
}

fs::path user_folder(const char* variable, const char* under_home) {
  if (const char* given = std::getenv(variable); given != nullptr && fs::path(given).is_absolute())
    return given;
  const char* home = std::getenv("HOME");
  if (home == nullptr) throw BadInput("HOME is not set, so there is no default folder: give --dir");
  return fs::path(home) / under_home;
}

}  // namespace foldpost::os
