// Runs a program as on a kernel that was built without Landlock. It needs only the C library.

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <array>
#include <cerrno>

int main(int /*argc*/, char** argv) {
  constexpr unsigned kCreateRuleset = 444;
  std::array<sock_filter, 4> steps{{{.code = BPF_LD | BPF_W | BPF_ABS},
                                    {.code = BPF_JMP | BPF_JEQ, .jf = 1, .k = kCreateRuleset},
                                    {.code = BPF_RET, .k = SECCOMP_RET_ERRNO | ENOSYS},
                                    {.code = BPF_RET, .k = SECCOMP_RET_ALLOW}}};
  const sock_fprog filter{.len = steps.size(), .filter = steps.data()};
  if (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
      ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0) {
    ::execv(argv[1], argv + 1);
  }
  return 1;
}
