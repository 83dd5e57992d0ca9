#include "common/runner/sandbox.hpp"

#include <sys/prctl.h>

#include <algorithm>

#include "common/runner/file_rules.hpp"
#include "common/runner/system_call_rules.hpp"

namespace foldpost {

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

void confine(const Sandbox& sandbox) {
  if (sandbox.level == Confinement::off) return;
  if (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) os::fail("give up", "new privileges");
  if (sandbox.level == Confinement::full) restrict_files(sandbox.readable, sandbox.writable);
  restrict_system_calls();
}

}  // namespace foldpost
