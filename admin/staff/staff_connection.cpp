#include "admin/staff/staff_connection.hpp"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>
#include "admin/staff/staff_folder.hpp"
#include "common/link/server_link.hpp"
#include "common/os/clock.hpp"

namespace foldpost {
namespace {

/// An audit reads every file before it says a word.
constexpr Duration kPatience = 24h;
constexpr Duration kTimeToAnswer = 10s;
constexpr Duration kTimeToLaunch = 1s;
constexpr Duration kTimeToStart = 60s;

class FolderConnection final : public StaffConnection {
 public:
  explicit FolderConnection(const fs::path& folder)
      : folder_(ServerFolder::open(folder)),
        client_(folder_.local_endpoint(), folder_.key, {.stall_limit = kPatience, .direct = true}) {
  }

  [[nodiscard]] std::string name() const override { return folder_.settings.name; }
  [[nodiscard]] Role role() const override { return folder_.settings.role; }
  [[nodiscard]] const PrivateKey& key() const override { return folder_.key; }

  std::string send(const net::Call& call) override {
    const os::Clock& clock = os::real_clock();
    for (const Instant began = clock.steady();; os::pause_for(50ms, {})) {
      try {
        net::Reply reply = client_.send(call);
        reply.require_success();
        return std::move(reply.body);
      } catch (const net::CannotConnect& failure) {
        // A script may have launched the server only a moment ago.
        const bool launched = os::is_locked(folder_.lock_file());
        if (clock.steady() - began < (launched ? kTimeToStart : kTimeToLaunch)) continue;
        if (launched)
          throw Error("{} has not finished starting ({}): see its log", name(), failure.what());
        throw Error("{} is not running: start it with 'foldpost-{} {}'", name(), name_of(role()),
                    folder_.path.string());
      }
    }
  }

 private:
  ServerFolder folder_;
  net::HttpClient client_;
};

class NetworkConnection final : public StaffConnection {
 public:
  explicit NetworkConnection(const std::optional<std::string>& server)
      : folder_(StaffFolder::open()),
        directory_(os::real_disk(), folder_.path),
        link_({.key = folder_.key, .directory = directory_, .options = {.stall_limit = kPatience}},
              server ? reach(*server) : reach_any(std::nullopt), {}) {}

  [[nodiscard]] std::string name() const override { return link_.server(); }
  [[nodiscard]] Role role() const override { return directory_.current()->find(name())->role; }
  [[nodiscard]] const PrivateKey& key() const override { return folder_.key; }
  [[nodiscard]] std::optional<std::string> group() const override {
    const auto listed = directory_.current();
    const StaffEntry* self = listed->find_staff(folder_.key.public_key());
    return self != nullptr ? self->group : std::nullopt;
  }

  std::string send(const net::Call& call) override { return link_.send(call); }

 private:
  /// Says why not if it does not answer. If it does, we both have the newer of our directories.
  std::optional<std::string> greet(const std::string& server) {
    try {
      ServerLink(
          {.key = folder_.key, .directory = directory_, .options = {.stall_limit = kTimeToAnswer}},
          server, {})
          .send({.target = route::kDirectory, .max_reply_bytes = kMaxDirectoryBytes});
      return std::nullopt;
    } catch (const Error& failure) {
      return failure.what();
    }
  }

  std::string reach_any(const std::optional<std::string>& except) {
    std::string failures;
    for (const auto listed = directory_.current(); const ServerEntry& server : listed->servers) {
      if (server.retired() || server.name == except) continue;
      const auto problem = greet(server.name);
      if (!problem) return server.name;
      failures += fmt::format("\n  {} at {}: {}", server.name, server.url, *problem);
    }
    throw net::CannotConnect(
        "no server answers; if all have moved, run 'foldpost staff init' with a new link{}",
        failures);
  }

  std::string reach(const std::string& server) {
    const std::int64_t version = directory_.current()->version;
    auto problem = greet(server);
    if (!problem) return server;
    try {
      reach_any(server);  // It may be new, or have moved.
    } catch (const net::CannotConnect& failure) {
      spdlog::debug("{}", failure.what());
    }
    const auto listed = directory_.current();
    if (listed->version > version) problem = greet(server);
    if (!problem) return server;
    const ServerEntry* entry = listed->find(server);
    if (entry == nullptr) {
      throw BadInput("'{}' is neither a server's folder nor one of the network's servers: {}",
                     printable(server, 200),
                     fmt::join(listed->servers | std::views::transform(&ServerEntry::name), ", "));
    }
    throw Error("{} does not answer at {}: {}", server, entry->url, *problem);
  }

  StaffFolder folder_;
  DirectoryFile directory_;
  ServerLink link_;
};

}  // namespace

bool StaffConnection::is_folder(const fs::path& server) {
  return server.has_parent_path() || fs::exists(server / kServerSettingsFile) ||
         !StaffFolder::exists();
}

std::unique_ptr<StaffConnection> StaffConnection::to(const std::optional<fs::path>& server) {
  if (!server || !is_folder(*server)) return std::make_unique<NetworkConnection>(server);
  if (!server->has_parent_path() && !fs::exists(*server)) {
    throw BadInput(
        "{} is not a server's folder: give the path that 'foldpost server init' was given or, to "
        "reach servers by name, make a key with 'foldpost staff init'",
        *server);
  }
  return std::make_unique<FolderConnection>(*server);
}

}  // namespace foldpost
