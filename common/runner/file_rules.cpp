#include "common/runner/file_rules.hpp"

#include <fcntl.h>
#include <glob.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <span>

namespace foldpost {
namespace {

// Landlock is newer than the kernel headers that we build against.
constexpr long kCreateRuleset = 444;
constexpr long kAddRule = 445;
constexpr long kRestrictSelf = 446;
constexpr unsigned kAskVersion = 1;
constexpr int kPathBeneath = 1;

using Rights = std::uint64_t;
constexpr Rights kExecute = 1U << 0U;
constexpr Rights kWriteFile = 1U << 1U;
constexpr Rights kReadFile = 1U << 2U;
constexpr Rights kReadFolder = 1U << 3U;
constexpr Rights kRemoveFolder = 1U << 4U;
constexpr Rights kRemoveFile = 1U << 5U;
constexpr Rights kMakeFolder = 1U << 7U;
constexpr Rights kMakeFile = 1U << 8U;
constexpr Rights kAllOfVersion1 = (1U << 13U) - 1;
constexpr Rights kMoveBetweenFolders = 1U << 13U;
constexpr Rights kTruncate = 1U << 14U;
constexpr std::uint64_t kAbstractSocketsAndSignals = 3;

constexpr Rights kOfFiles = kExecute | kWriteFile | kReadFile | kTruncate;
constexpr Rights kRead = kExecute | kReadFile | kReadFolder;
constexpr Rights kUse = kReadFile | kReadFolder | kWriteFile | kTruncate;
/// No symbolic links: the client would follow one to the owner's files, and upload them.
constexpr Rights kWrite =
    kUse | kRemoveFolder | kRemoveFile | kMakeFolder | kMakeFile | kMoveBetweenFolders;

struct RulesetAttributes {
  Rights files = 0;
  std::uint64_t network = 0;
  std::uint64_t scopes = 0;
};

struct [[gnu::packed]] PathRule {
  Rights allowed;
  std::int32_t descriptor;
};

/// Landlock itself keeps other processes' memory, environment and open files closed in /proc.
constexpr std::array kSystemFiles{
    "/usr",         "/lib*",          "/bin",        "/sbin",
    "/proc",        "/sys",           "/nix/store",  "/run/opengl-driver",
    "/etc/ld.so.*", "/etc/localtime", "/etc/OpenCL", "/etc/nvidia",
    "/opt/rocm*",   "/opt/amdgpu*",   "/opt/cuda*",  "/opt/nvidia",
    "/opt/intel",   "/dev/random",    "/dev/urandom"};
constexpr std::array kDeviceFiles{"/dev/null", "/dev/zero", "/dev/nvidia*",
                                  "/dev/dri",  "/dev/kfd",  "/dev/dxg"};

std::vector<fs::path> matches_of(std::span<const char* const> patterns) {
  std::vector<fs::path> paths;
  for (const char* pattern : patterns) {
    glob_t found{};
    if (::glob(pattern, 0, nullptr, &found) == 0) {
      paths.append_range(std::span(found.gl_pathv, found.gl_pathc));
    }
    ::globfree(&found);
  }
  return paths;
}

long landlock_version() {
  return ::syscall(kCreateRuleset, nullptr, 0, kAskVersion);
}

class Ruleset {
 public:
  Ruleset() {
    const long version = landlock_version();
    if (version < 1) {
      throw Error("this kernel offers no Landlock ({}), which needs Linux 5.13 or later",
                  std::generic_category().message(errno));
    }
    handled_ =
        kAllOfVersion1 | (version >= 2 ? kMoveBetweenFolders : 0) | (version >= 3 ? kTruncate : 0);
    const RulesetAttributes attributes{.files = handled_,
                                       .scopes = version >= 6 ? kAbstractSocketsAndSignals : 0};
    rules_ = os::Descriptor(
        static_cast<int>(::syscall(kCreateRuleset, &attributes, sizeof attributes, 0)));
    if (rules_.get() < 0) os::fail("create", "Landlock's rules");
  }

  void allow(const std::vector<fs::path>& paths, Rights rights) const {
    for (const fs::path& path : paths) {
      const os::Descriptor place(::open(path.c_str(), O_PATH | O_CLOEXEC));
      if (place.get() < 0) continue;
      const PathRule rule{
          .allowed = rights & (fs::is_directory(path) ? handled_ : handled_ & kOfFiles),
          .descriptor = place.get()};
      if (::syscall(kAddRule, rules_.get(), kPathBeneath, &rule, 0) != 0) os::fail("allow", path);
    }
  }

  void enforce() const {
    if (::syscall(kRestrictSelf, rules_.get(), 0) != 0) os::fail("enforce", "Landlock's rules");
  }

 private:
  Rights handled_ = 0;
  os::Descriptor rules_;
};

}  // namespace

bool can_restrict_files() {
  return landlock_version() >= 1;
}

void restrict_files(const std::vector<fs::path>& readable, const std::vector<fs::path>& writable) {
  // NVIDIA's driver fails to start unless it can name its threads here. A rule holds for an inode,
  // and /proc makes a new one unless the old is kept open.
  static const os::Descriptor threads("/proc/self/task", O_PATH);
  const Ruleset rules;
  rules.allow(matches_of(kSystemFiles), kRead);
  rules.allow(matches_of(kDeviceFiles), kUse);
  rules.allow({"/proc/self/task"}, kUse);
  rules.allow({"/dev"}, kReadFolder);
  rules.allow(readable, kRead);
  rules.allow(writable, kWrite);
  rules.enforce();
}

}  // namespace foldpost
