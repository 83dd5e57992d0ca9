#include "work_server/checking/remote_checks.hpp"

#include <spdlog/spdlog.h>

#include "common/link/download.hpp"
#include "common/link/server_link.hpp"
#include "work_server/checking/checkers.hpp"

namespace foldpost {
namespace {

constexpr std::int64_t kMaxOrderBytes = 4 * kMiB;
/// So that a machine which can check nothing leaves the results to the others.
constexpr Duration kRestAfterTrouble = 10s;

class RemoteSource : public CheckSource {
 public:
  CheckReply exchange(const CheckRequest& request, const std::stop_token& stop) final {
    const auto post = [&](const CheckRequest& message) {
      return decode<CheckReply>(send({.method = "POST",
                                      .target = kChecksRoute,
                                      .body = encode(message),
                                      .max_reply_bytes = kMaxOrderBytes},
                                     stop));
    };
    if (!request.answer || !request.answer->trouble) return post(request);
    spdlog::error("cannot check a result: {}", *request.answer->trouble);
    post({.answer = request.answer});
    os::pause_for(kRestAfterTrouble, stop);
    return {};
  }

 protected:
  virtual std::string send(const net::Call& call, const std::stop_token& stop) = 0;
};

class ReplicaSource final : public RemoteSource {
 public:
  ReplicaSource(const BlobStore& blobs, LeaderLink& leader) : blobs_(blobs), leader_(leader) {}

  fs::path lend(const FileRef& file, const fs::path& folder,
                const std::stop_token& /*stop*/) override {
    return blobs_.lend(file.sha256, folder);
  }

 protected:
  std::string send(const net::Call& call, const std::stop_token& /*stop*/) override {
    net::Reply reply = leader_.send_blocking(call);
    reply.require_success();
    return std::move(reply.body);
  }

 private:
  const BlobStore& blobs_;
  LeaderLink& leader_;
};

class ServerSource final : public RemoteSource {
 public:
  explicit ServerSource(const ServerFolder& folder)
      : folder_(folder), directory_(os::real_disk(), folder.path) {}

  fs::path lend(const FileRef& file, const fs::path& folder, const std::stop_token& stop) override {
    fs::path path = folder / file.sha256.hex();
    if (!fs::exists(path))
      download(file, path, os::real_disk(), [&](const net::Call& call) { send(call, stop); });
    return path;
  }

 protected:
  std::string send(const net::Call& call, const std::stop_token& stop) override {
    // Each thread has one stop token, and keeps its connection.
    thread_local ServerLink link({.key = folder_.key, .directory = directory_},
                                 folder_.settings.name, stop);
    return link.send(call);
  }

 private:
  const ServerFolder& folder_;
  DirectoryFile directory_;
};

void check_until_stopped(const ServerFolder& folder, CheckSource& source,
                         const std::stop_token& stop) {
  const Checkers checkers(folder, source);
  while (!stop.stop_requested()) os::pause_for(24h, stop);
}

}  // namespace

void check_as_replica(const ServerFolder& folder, const BlobStore& blobs, LeaderLink& leader,
                      const std::stop_token& stop) {
  ReplicaSource source(blobs, leader);
  check_until_stopped(folder, source, stop);
}

void check_for_server(const ServerFolder& folder, const std::stop_token& stop) {
  if (folder.settings.checkers == 0)
    throw BadInput(
        "server.toml has checkers = 0, so this would check nothing: remove that line from this "
        "machine's copy");
  require_confinable(folder.settings.sandbox, "add sandbox = \"no-network\" to server.toml");
  os::real_disk().remove(folder.scratch());
  os::real_disk().create_folder(folder.scratch());
  ServerSource source(folder);
  spdlog::info("checking results for {}", folder.settings.name);
  check_until_stopped(folder, source, stop);
}

}  // namespace foldpost
