#include "common/link/server_link.hpp"

#include <spdlog/spdlog.h>
#include "common/crypto/random.hpp"

namespace foldpost {

ServerLink::ServerLink(Membership self, std::string server, std::stop_token stop)
    : self_(std::move(self)), server_(std::move(server)), stop_(std::move(stop)) {}

net::HttpClient& ServerLink::client() {
  const auto listed = directory();
  const ServerEntry* entry = listed->find(server_);
  if (entry == nullptr || entry->retired()) throw Error("{} is no longer in the network", server_);
  net::Endpoint endpoint{.url = entry->url, .keys = entry->active_keys()};
  if (!client_ || client_->endpoint() != endpoint) {
    client_ = std::make_unique<net::HttpClient>(std::move(endpoint), self_.key, self_.options);
  }
  return *client_;
}

std::string ServerLink::send(const net::Call& call) {
  net::Reply reply;
  try {
    reply = client().send(call, stop_);
  } catch (const net::WrongServerKey&) {
    if (!keys_were_replaced()) throw;
    reply = client().send(call, stop_);
  }
  if (reply.directory_version) exchange_directories(*reply.directory_version);
  reply.require_success();
  return std::move(reply.body);
}

void ServerLink::exchange_directories(std::int64_t their_version) {
  const auto ours = directory();
  try {
    // After a leak of the root key, the true directory may have a lower version than the thief's.
    if (their_version != ours->version) self_.directory.take(fetch_directory(client(), stop_));
    if (their_version < directory()->version) send_directory(client(), directory(), stop_);
  } catch (const std::exception& error) {
    // The reply in hand still stands, and the next call tries again.
    spdlog::warn("cannot exchange directories with {}: {}", server_, error.what());
  }
}

// A directory is signed, so it is safe to take even from a server that we do not recognize.
bool ServerLink::keys_were_replaced() {
  const net::Endpoint before = client().endpoint();
  try {
    net::HttpClient stranger({.url = before.url}, self_.key, self_.options);
    self_.directory.take(fetch_directory(stranger, stop_));
  } catch (const Error&) {
    return false;
  }
  return client().endpoint() != before;
}

Envelope fetch_directory(net::HttpClient& client, const std::stop_token& stop) {
  const auto reply =
      client.send({.target = route::kDirectory, .max_reply_bytes = kMaxDirectoryBytes}, stop);
  reply.require_success();
  return decode<Envelope>(reply.body);
}

// We know no server's key yet, but need none: the link vouches for the directory's signer.
Signed<Directory> find_directory(JoinLink link, const net::ClientOptions& options) {
  Random random = fresh_random();
  std::ranges::shuffle(link.servers, random);
  std::string failures;
  for (const HostAndPort& server : link.servers) {
    try {
      net::HttpClient client({.url = server.https_url()}, PrivateKey::generate(), options);
      auto directory = Signed<Directory>::verify(fetch_directory(client));
      link.check(directory);
      return directory;
    } catch (const Error& failure) {
      failures += fmt::format("\n  {}: {}", server.text(), failure.what());
    }
  }
  throw Error(
      "no server in the link let us join; check the link and the connection, and try again:{}",
      failures);
}

void send_directory(net::HttpClient& client, const Signed<Directory>& directory,
                    const std::stop_token& stop) {
  client
      .send({.method = "PUT", .target = route::kDirectory, .body = encode(directory.envelope())},
            stop)
      .require_success();
}

std::optional<Duration> requested_wait(const std::exception& failure) {
  const auto* reply = dynamic_cast<const HttpError*>(&failure);
  return reply != nullptr ? reply->retry_after : std::nullopt;
}

}  // namespace foldpost
