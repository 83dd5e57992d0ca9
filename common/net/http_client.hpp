#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "common/crypto/keys.hpp"
#include "common/net/http_error.hpp"
#include "common/net/traffic_meter.hpp"
#include "common/os/file.hpp"
#include "common/protocol/messages.hpp"

namespace foldpost::net {

inline constexpr Duration kDefaultStallLimit = 60s;

struct Endpoint {
  std::string url;
  /// The server must prove one of these. Empty takes any, for answers that are signed anyway.
  std::vector<PublicKey> keys;

  bool operator==(const Endpoint&) const = default;
};

struct ClientOptions {
  /// A call may take any time, but fails once no byte has moved for this long.
  Duration stall_limit = kDefaultStallLimit;
  /// Ignores the https_proxy environment variable, as a call to loopback always does.
  bool direct = false;
  /// Used for every call, whatever the environment says. It looks the server's name up.
  std::optional<std::string> proxy;
  /// Must outlive the client.
  TrafficMeter* line = nullptr;
};

struct Call {
  std::string method = "GET";
  /// The path and the query, percent-encoded.
  std::string target;
  std::map<std::string, std::string> headers;
  std::string body;
  /// Streams the body instead: fills the buffer's start, and says how much of it.
  std::function<std::size_t(std::span<char>)> source;
  std::int64_t source_size = 0;
  /// Takes a successful reply's body as it arrives, from byte `resume_from` on.
  std::function<void(std::string_view)> sink;
  std::int64_t resume_from = 0;
  std::int64_t max_reply_bytes = kMaxMessageBytes;
};

/// A PUT of the whole file.
Call upload_call(std::string target, os::ReadableFile file);

struct Reply {
  Status status = Status::ok;
  std::string body;
  std::optional<Duration> retry_after;
  std::optional<std::int64_t> directory_version;

  /// Throws HttpError, with the server's own words if it gave any, unless the call succeeded.
  void require_success() const;
};

/// Nothing took the connection, so the call has had no effect.
class CannotConnect : public Error {
 public:
  using Error::Error;
};

/// The server proved a key, but not one of the endpoint's.
class WrongServerKey : public Error {
 public:
  using Error::Error;
};

/// Calls one server, as `identity`, over a connection that it keeps. For one thread at a time.
class HttpClient {
 public:
  HttpClient(Endpoint endpoint, const PrivateKey& identity, ClientOptions options = {});
  ~HttpClient();

  [[nodiscard]] const Endpoint& endpoint() const;
  /// Blocks. Throws Error unless a whole reply arrives, of whatever status, before a stop request.
  Reply send(const Call& call, const std::stop_token& stop = {});

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace foldpost::net
