#include "common/runner/system_call_rules.hpp"

#include <linux/fs.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <memory>
#include <vector>

#include "common/base/error.hpp"

namespace foldpost {
namespace {

// A list of what is forbidden, not of what is allowed: closed drivers change what they call.
constexpr std::array kForbidden{
    // Other processes
    "ptrace", "process_vm_readv", "process_vm_writev", "process_madvise", "pidfd_getfd",
    "pidfd_send_signal", "tkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo",
    // Files
    "chmod", "fchmod", "fchmodat", "fchmodat2", "chown", "fchown", "lchown", "fchownat", "utime",
    "utimes", "futimesat", "utimensat", "setxattr", "lsetxattr", "fsetxattr", "setxattrat",
    "removexattr", "lremovexattr", "fremovexattr", "removexattrat", "truncate", "open_by_handle_at",
    "fanotify_init", "inotify_add_watch",
    // Ways round these rules, and the owner's keys
    "io_uring_setup", "bpf", "perf_event_open", "userfaultfd", "keyctl", "add_key", "request_key",
    "unshare", "setns", "setsid", "setpgid"};

constexpr scmp_datum_t kSocketTypeBits = 0xF;
constexpr scmp_datum_t kIntBits = 0xFFFF'FFFF;

scmp_arg_cmp differs(unsigned argument, scmp_datum_t value) {
  return {.arg = argument, .op = SCMP_CMP_NE, .datum_a = value};
}

scmp_arg_cmp equals(unsigned argument, scmp_datum_t bits, scmp_datum_t value) {
  return {.arg = argument, .op = SCMP_CMP_MASKED_EQ, .datum_a = bits, .datum_b = value};
}

void require_done(int status) {
  if (status < 0) {
    throw Error("this kernel takes no seccomp filter ({})",
                std::generic_category().message(-status));
  }
}

}  // namespace

void restrict_system_calls() {
  const std::unique_ptr<void, decltype(&seccomp_release)> filter(seccomp_init(SCMP_ACT_ALLOW),
                                                                 seccomp_release);
  const auto forbid = [&](const char* name, const std::vector<scmp_arg_cmp>& when = {},
                          unsigned error = EPERM) {
    const int call = seccomp_syscall_resolve_name(name);
    if (call == __NR_SCMP_ERROR) throw Error("libseccomp is too old to know {}", name);
    require_done(seccomp_rule_add_array(filter.get(), SCMP_ACT_ERRNO(error), call,
                                        static_cast<unsigned>(when.size()), when.data()));
  };
  // Before Linux 5.16 a filter would also turn on a slow defence against speculation.
  require_done(seccomp_attr_set(filter.get(), SCMP_FLTATR_CTL_SSB, 1));
  for (const char* name : kForbidden) forbid(name);

  // NVIDIA's driver needs a local socket of its own, and looks for a server that it can do without.
  for (const char* name : {"socket", "socketpair"}) {
    forbid(name, {differs(0, AF_UNIX)});
    forbid(name, {equals(1, kSocketTypeBits, SOCK_DGRAM)});
    forbid(name, {equals(1, kSocketTypeBits, SOCK_RAW)});
  }
  forbid("connect", {}, ENOENT);
  for (const char* name : {"kill", "tgkill"}) forbid(name, {differs(0, ::getpid())});
  forbid("prlimit64", {differs(0, 0)});
  forbid("clone", {equals(0, CLONE_NEWUSER, CLONE_NEWUSER)});
  // Its flags cannot be seen from here, and the C library then uses the older call.
  forbid("clone3", {}, ENOSYS);
  // Standard error may be the owner's terminal.
  for (const scmp_datum_t request : std::initializer_list<scmp_datum_t>{
           TIOCSTI, TIOCLINUX, FS_IOC_SETFLAGS, FS_IOC_FSSETXATTR}) {
    forbid("ioctl", {equals(1, kIntBits, request)});
  }
  require_done(seccomp_load(filter.get()));
}

}  // namespace foldpost
