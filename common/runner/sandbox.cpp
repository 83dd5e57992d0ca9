#include "common/runner/sandbox.hpp"

#include <fcntl.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "common/runner/file_rules.hpp"
#include "common/runner/system_call_rules.hpp"

namespace foldpost {
namespace {

/// Root keeps only its way past files' modes, which it may need to reach the client's folder.
void give_up_privileges() {
  __user_cap_header_struct self{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, 2> held{};
  ::syscall(SYS_capget, &self, held.data());
  const auto kept = held[0].permitted & CAP_TO_MASK(CAP_DAC_OVERRIDE);
  held = {{{.effective = kept, .permitted = kept}, {}}};
  if (::syscall(SYS_capset, &self, held.data()) != 0 ||
      ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) {
    throw Error("cannot give up privileges: {}", std::generic_category().message(errno));
  }
}

/// A terminal is usually open both ways, and would give us the owner's keystrokes.
void keep_terminal_for_writing_only() {
  if (::isatty(STDERR_FILENO) == 0) return;
  const bool may_reopen = ::access("/proc/self/fd/2", W_OK) == 0;
  const os::Descriptor output(may_reopen ? "/proc/self/fd/2" : "/dev/null", O_WRONLY | O_NOCTTY);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) ::dup2(output.get(), stream);
}

}  // namespace

std::string describe(Confinement level) {
  std::string name(name_of(level));
  std::ranges::replace(name, '_', '-');
  return name;
}

Confinement parse_confinement(std::string_view text) {
  for (const auto level : {Confinement::full, Confinement::no_network, Confinement::off}) {
    if (describe(level) == text) return level;
  }
  throw BadInput("'{}' is none of: full, no-network, off", printable(text, 40));
}

void require_confinable(Confinement level, std::string_view remedy) {
  if (level != Confinement::full || can_restrict_files()) return;
  throw Error(
      "this kernel offers no Landlock, which needs Linux 5.13 or later, so the program that reads "
      "other people's files could read and change yours: to allow that, {}",
      remedy);
}

Confinement confinement_for_commands() try {
  const char* const given = std::getenv("FOLDPOST_SANDBOX");
  const Confinement level =
      given != nullptr && *given != '\0' ? parse_confinement(given) : Confinement::full;
  require_confinable(level, "set FOLDPOST_SANDBOX=no-network");
  return level;
} catch (const BadInput& fault) {
  throw BadInput("FOLDPOST_SANDBOX: {}", fault.what());
}

void confine(const Sandbox& sandbox) {
  if (sandbox.level == Confinement::off) return;
  keep_terminal_for_writing_only();
  give_up_privileges();
  if (sandbox.level == Confinement::full) restrict_files(sandbox.readable, sandbox.writable);
  restrict_system_calls();
}

}  // namespace foldpost
