#include "admin/demo/local_network.hpp"

#include <fmt/ranges.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "common/crypto/random.hpp"
#include "common/net/http_client.hpp"

namespace foldpost {
namespace {

/// Below the ports of outgoing connections, one of which could take a server's while it is down.
std::uint16_t random_port() {
  Random random = fresh_random();
  return std::uniform_int_distribution<std::uint16_t>(20'000, 30'000)(random);
}

bool is_free(std::uint16_t port) {
  const os::Descriptor probe(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  return ::bind(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

std::string next_free_address(std::uint16_t& port) {
  while (++port != 0) {
    if (is_free(port)) return fmt::format("127.0.0.1:{}", port);
  }
  throw Error("there is no free port on 127.0.0.1");
}

}  // namespace

LocalNetwork::LocalNetwork(fs::path folder, bool may_outlive_us)
    : folder_(std::move(folder)), may_outlive_us_(may_outlive_us), last_port_(random_port()) {
  run("foldpost", {"network", "init", path("net")});
}

LocalNetwork::~LocalNetwork() {
  for (const auto& [name, process] : processes_) process->signal(SIGTERM);
  for (const auto& [name, process] : processes_) process->wait();
}

std::string LocalNetwork::run(const std::string& program,
                              const std::vector<std::string>& arguments) {
  const os::ScratchFolder scratch;
  const fs::path log = scratch.path() / "output";
  const os::Exit exit =
      os::Process({.program = os::program_folder() / program, .arguments = arguments, .log = log})
          .wait();
  std::string output = os::read_file(log, kMiB);
  if (!exit.succeeded()) {
    throw Error("'{} {}' {}:\n{}", program, fmt::join(arguments, " "), exit.describe(), output);
  }
  return output;
}

void LocalNetwork::add_server(const std::string& name, Role role) {
  const std::string address = next_free_address(last_port_);
  const std::string web = next_free_address(last_port_);
  run("foldpost", {"server", "init", path(name), "--role", std::string(name_of(role)), "--name",
                   name, "--url", "https://" + address, "--web", web});
  run("foldpost", {"network", "add", path("net"), path(name)});
  servers_[name] = {.role = role, .web_url = "http://" + web};
}

void LocalNetwork::start_server(const std::string& name) {
  start(name, fmt::format("foldpost-{}", name_of(servers_.at(name).role)), {path(name)});
}

void LocalNetwork::start(const std::string& name, const std::string& program,
                         const std::vector<std::string>& arguments) {
  processes_[name] = std::make_unique<os::Process>(
      os::Launch{.program = os::program_folder() / program,
                 .arguments = arguments,
                 .log = path(name + ".log"),
                 .orphan_signal = may_outlive_us_ && servers_.contains(name) ? 0 : SIGTERM});
}

void LocalNetwork::kill(const std::string& name) {
  processes_.erase(name);
}

void LocalNetwork::require_no_failure() {
  for (const auto& [name, process] : processes_) {
    if (const auto exit = process->poll(); exit && !exit->succeeded()) {
      const std::string log = os::read_file(path(name + ".log"), 16 * kMiB);
      const std::string_view lines = trimmed(log);
      throw Error("{} {}: {}", name, exit->describe(), lines.substr(lines.rfind('\n') + 1));
    }
  }
}

std::vector<pid_t> LocalNetwork::leave_running() {
  std::vector<pid_t> ids;
  for (const auto& [name, process] : processes_) {
    if (!servers_.contains(name)) continue;
    ids.push_back(process->id());
    process->release();
  }
  return ids;
}

std::string LocalNetwork::web_page(const std::string& server, const std::string& target) const {
  net::HttpClient client({.url = web_url(server)}, PrivateKey::generate(), {.direct = true});
  const net::Reply reply = client.send({.target = target});
  reply.require_success();
  return reply.body;
}

}  // namespace foldpost
