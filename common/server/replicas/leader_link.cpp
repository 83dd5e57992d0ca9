#include "common/server/replicas/leader_link.hpp"

#include <spdlog/spdlog.h>

#include <boost/url/url.hpp>

#include "common/protocol/project.hpp"
#include "common/protocol/upkeep_messages.hpp"

namespace foldpost {
namespace {

constexpr auto kAddressHeader = "Foldpost-Caller-Address";
constexpr auto kKeyHeader = "Foldpost-Caller-Key";
constexpr std::size_t kCallsAtOnce = 64;
/// An audit may take this long. A leader that hangs loses the lead far sooner.
constexpr Duration kLongestCall = 24h;

[[noreturn]] void throw_no_leader() {
  throw HttpError(Status::unavailable,
                  "this process cannot reach the one that leads its server: try later");
}

std::string target_of(const Request& request) {
  boost::urls::url url("/");
  for (const std::string& segment : request.path) url.segments().push_back(segment);
  for (const auto& [name, value] : request.query) url.params().append({name, value});
  return url.buffer();
}

/// Bytes on their way through: in memory while they are few.
class Spool {
 public:
  explicit Spool(fs::path scratch) : scratch_(std::move(scratch)) {}

  void append(std::string_view bytes) {
    text_ += bytes;
    if (!file_ && std::ssize(text_) <= kMaxMessageBytes) return;
    if (!file_)
      file_ = os::real_disk().open(folder_.emplace(scratch_).path() / "spool", os::Readers::owner);
    file_->append(std::exchange(text_, {}));
  }
  [[nodiscard]] const std::string& text() const { return text_; }
  /// Null unless they were many. It outlives the spool.
  [[nodiscard]] std::shared_ptr<os::ReadableFile> file() const {
    return folder_ ? std::make_shared<os::ReadableFile>(folder_->path() / "spool") : nullptr;
  }

 private:
  fs::path scratch_;
  std::string text_;
  std::optional<os::ScratchFolder> folder_;
  std::unique_ptr<os::AppendFile> file_;
};

}  // namespace

LeaderLink::LeaderLink(Parts parts) : parts_(std::move(parts)), callers_(kCallsAtOnce) {}

void LeaderLink::follow(const std::optional<Term>& leader) {
  const std::scoped_lock lock(mutex_);
  if (connections_ ? connections_->leader == leader : !leader) return;
  if (connections_) connections_->ended.request_stop();
  connections_ = leader ? std::make_shared<Connections>(*leader) : nullptr;
  if (leader) spdlog::info("working for the process at {}", leader->url);
}

void LeaderLink::stop() {
  follow(std::nullopt);
  callers_.join();
}

net::Reply LeaderLink::send_blocking(net::Call call) {
  if (!call.headers.contains(kAddressHeader)) {
    call.headers = {{kAddressHeader, "replica"}, {kKeyHeader, parts_.key.public_key().hex()}};
  }
  std::unique_lock lock(mutex_);
  const auto connections = connections_;
  if (!connections) throw_no_leader();
  std::unique_ptr<net::HttpClient> client;
  if (!connections->idle.empty()) {
    client = std::move(connections->idle.back());
    connections->idle.pop_back();
  }
  lock.unlock();
  try {
    const PrivateKey& key = parts_.key;
    if (!client) {
      client = std::make_unique<net::HttpClient>(
          net::Endpoint{.url = connections->leader.url, .keys = {key.public_key()}}, key,
          net::ClientOptions{.stall_limit = kLongestCall, .direct = true});
    }
    net::Reply reply = client->send(call, connections->ended.get_token());
    is_failing_ = false;
    lock.lock();
    connections->idle.push_back(std::move(client));
    return reply;
  } catch (const Error& failure) {
    if (!is_failing_.exchange(true) && !connections->ended.stop_requested()) {
      spdlog::warn(
          "cannot reach the process that leads: {}; if it is running, check its 'process_address' "
          "and that both have the same server.key",
          failure.what());
    }
    throw_no_leader();
  }
}

Task<net::Reply> LeaderLink::send(net::Call call) {
  co_return co_await callers_.run([&] { return send_blocking(std::move(call)); });
}

Task<> LeaderLink::spool_body(Request& request, net::Call& call) {
  const auto directory = parts_.directory.current();
  const StaffEntry* person = directory->find_staff(request.caller());
  const bool is_staff = request.caller() == parts_.key.public_key() ||
                        (person != nullptr && person->connects_with(request.caller()));
  request.require_body_within(is_staff ? kMaxInputBytes : kMaxDirectoryBytes);
  const auto pass = co_await parts_.disk_workers.run(
      [&] { return parts_.admission.begin_upload(request, request.body_size); });
  if (!pass) throw HttpError(Status::unavailable, pass.error().after, "{}", pass.error().reason);
  Spool spool(parts_.scratch);
  co_await request.stream_body(parts_.disk_workers, [&](std::string_view bytes) {
    spool.append(bytes);
    (*pass)->note_moved(std::ssize(bytes));
  });
  call.source_size = request.body_size;
  call.source = [file = spool.file(), place = *pass,
                 offset = std::int64_t{0}](std::span<char> buffer) mutable {
    const std::size_t size = file->read(offset, buffer).size();
    offset += static_cast<std::int64_t>(size);
    return size;
  };
}

Task<Response> LeaderLink::pass_on(Request& request) {
  // From a replica that takes us for the leader. Passed on again, it could go round for ever.
  if (request.peer_key == parts_.key.public_key() && !request.header(kAddressHeader).empty())
    throw_no_leader();
  Spool answer(parts_.scratch);
  net::Call call{.method = request.method == "HEAD" ? "GET" : request.method,
                 .target = target_of(request),
                 .sink = [&](std::string_view bytes) { answer.append(bytes); },
                 .max_reply_bytes = std::numeric_limits<std::int64_t>::max()};
  call.headers[kAddressHeader] = request.address;
  if (request.peer_key) call.headers[kKeyHeader] = request.peer_key->hex();
  std::shared_ptr<Admission::Permit> place;
  if (request.body_size > kMaxMessageBytes) {
    co_await spool_body(request, call);
  } else {
    auto body = co_await parts_.admission.read_text(request, kMaxMessageBytes);
    call.body = std::move(body.message);
    place = std::move(body.place);
  }
  const net::Reply reply = co_await send(std::move(call));
  Response response{
      .status = reply.status, .body = reply.body + answer.text(), .file = answer.file()};
  if (reply.status == Status::ok && target_of(request) == route::kBackupDatabase)
    response.content_type = "application/octet-stream";
  if (reply.retry_after) response.headers["Retry-After"] = std::to_string(*reply.retry_after / 1s);
  if (reply.directory_version)
    response.headers[kDirectoryVersionHeader] = std::to_string(*reply.directory_version);
  co_return response;
}

void take_as_relayed(Request& request, const PublicKey& own_key) {
  const std::string_view address = request.header(kAddressHeader);
  if (request.peer_key != own_key || address.empty()) return;
  const std::string_view key = request.header(kKeyHeader);
  request.peer_key = key.empty() ? std::nullopt : std::optional(PublicKey::parse(key));
  request.address = address;
}

}  // namespace foldpost
