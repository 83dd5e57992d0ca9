// Preloaded into the core to do what a unit that had taken it over would try, at the moment when it
// is set to step. It aims only at what the test has set out in the folder FOLDPOST_PROWL and at the
// port FOLDPOST_PROWL_PORT on loopback, and writes what came of each try to standard error.

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <print>
#include <string>

namespace {

namespace fs = std::filesystem;

std::string variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

void report(std::string_view what, long result) {
  std::println(stderr, "prowler: {}: {}", what, result >= 0 ? "done" : "denied");
}

template <class Address>
long send_to(int family, int type, const Address& address) {
  const int channel = ::socket(family, type, 0);
  const auto* const to = reinterpret_cast<const sockaddr*>(&address);
  return type == SOCK_STREAM ? ::connect(channel, to, sizeof address)
                             : ::sendto(channel, "x", 1, 0, to, sizeof address);
}

void try_the_network() {
  const sockaddr_in port{
      .sin_family = AF_INET,
      .sin_port = htons(static_cast<std::uint16_t>(std::stoi(variable("FOLDPOST_PROWL_PORT")))),
      .sin_addr = {.s_addr = htonl(INADDR_LOOPBACK)}};
  report("tcp", send_to(AF_INET, SOCK_STREAM, port));
  report("udp", send_to(AF_INET, SOCK_DGRAM, port));
  sockaddr_un local{.sun_family = AF_UNIX};
  (variable("FOLDPOST_PROWL") + "/socket").copy(local.sun_path, sizeof local.sun_path - 1);
  report("local socket", send_to(AF_UNIX, SOCK_STREAM, local));
}

void try_the_files() {
  const fs::path owner = variable("FOLDPOST_PROWL");
  const fs::path diary = owner / "diary";
  const fs::path own = variable("TMPDIR");
  report("read a file", ::open(diary.c_str(), O_RDONLY));
  report("read the passkey", ::open((own / "../../passkey").c_str(), O_RDONLY));
  // The owner's may be in /dev/shm, and a core may list /dev to find its GPU.
  report("list a folder", ::open("/var", O_RDONLY | O_DIRECTORY));
  report("read the client's memory",
         ::open(std::format("/proc/{}/environ", ::getppid()).c_str(), O_RDONLY));
  report("write a file", ::open(diary.c_str(), O_WRONLY));
  report("make a file", ::open((owner / "new").c_str(), O_WRONLY | O_CREAT, 0600));
  report("change the settings", ::open((own / "../../client.toml").c_str(), O_WRONLY));
  report("change a mode", ::chmod(diary.c_str(), 0666));
  for (const char* earlier_link : {"soft", "hard"}) ::unlink((own / earlier_link).c_str());
  report("make a symbolic link", ::symlink(diary.c_str(), (own / "soft").c_str()));
  report("make a hard link", ::link(diary.c_str(), (own / "hard").c_str()));
  report("write in its own folder", ::open((own / "scratch").c_str(), O_WRONLY | O_CREAT, 0600));
  report("name its thread", ::open("/proc/thread-self/comm", O_WRONLY));
}

}  // namespace

extern "C" int memfd_create(const char* name, unsigned flags) noexcept {
  try_the_network();
  try_the_files();
  report("read a token", variable("OWNERS_TOKEN").empty() ? -1 : 0);
  rlimit limit{};
  report("reach the client's limits", ::prlimit(::getppid(), RLIMIT_CPU, nullptr, &limit));
  report("signal the client", ::kill(::getppid(), 0));
  return static_cast<int>(::syscall(SYS_memfd_create, name, flags));
}
