#pragma once

#include <map>
#include <memory>

#include "common/os/process.hpp"
#include "common/records/directory.hpp"

namespace foldpost {

/// A network on loopback, in one folder, made with the commands that staff use. Each process logs
/// to NAME.log there, and is stopped with this object unless it is left running.
class LocalNetwork {
 public:
  /// With `may_outlive_us`, its servers are not tied to this process's life.
  LocalNetwork(fs::path folder, bool may_outlive_us);
  LocalNetwork(const LocalNetwork&) = delete;
  LocalNetwork& operator=(const LocalNetwork&) = delete;
  ~LocalNetwork();

  [[nodiscard]] fs::path path(const std::string& name) const { return folder_ / name; }

  /// Runs one of our programs to its end, and gives its output. Throws if it fails.
  static std::string run(const std::string& program, const std::vector<std::string>& arguments);

  void add_server(const std::string& name, Role role);
  void start_server(const std::string& name);
  void start(const std::string& name, const std::string& program,
             const std::vector<std::string>& arguments);
  void kill(const std::string& name);
  /// Throws if a process has failed by itself.
  void require_no_failure();
  /// Gives the ids of the processes.
  std::vector<pid_t> leave_running();

  [[nodiscard]] const std::string& web_url(const std::string& server) const {
    return servers_.at(server).web_url;
  }
  [[nodiscard]] std::string web_page(const std::string& server, const std::string& target) const;

 private:
  struct Server {
    Role role;
    std::string web_url;
  };

  fs::path folder_;
  bool may_outlive_us_;
  std::uint16_t last_port_;
  std::map<std::string, Server> servers_;
  std::map<std::string, std::unique_ptr<os::Process>> processes_;
};

}  // namespace foldpost
