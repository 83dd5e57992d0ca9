#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "common/crypto/keys.hpp"
#include "common/net/async.hpp"
#include "common/net/http_error.hpp"

namespace foldpost {
namespace net {

/// The least that a sender must manage with a message, and with a file while others wait.
inline constexpr std::int64_t kLeastBytesPerSecond = kKiB;

/// A request whose header has arrived. Its body is read only if the handler asks.
class Request {
 public:
  virtual ~Request() = default;

  /// Waits for some more of the body, and gives the part of `buffer` that it filled: none at the
  /// end. Throws if the connection breaks or stalls.
  virtual Task<std::string_view> read_some(std::span<char> buffer) = 0;
  /// While a connection only waits for a message, it may have to give way to another.
  virtual void note_waiting(bool waiting) = 0;
  /// Empty if it was not sent.
  [[nodiscard]] virtual std::string_view header(std::string_view name) const = 0;
  /// Answers 413 if the body is over `max_bytes`.
  void require_body_within(std::int64_t max_bytes) const;
  /// The whole body. Answers 413, before reading any, if it is over `max_bytes`, and 408 if it
  /// falls behind the least speed by more than the stall limit.
  Task<std::string> read_body(std::int64_t max_bytes);

  /// Hands the body to `store`, in large pieces, on one of `workers`. If the connection breaks,
  /// `store` still gets every byte that arrived.
  Task<> stream_body(Workers& workers, std::function<void(std::string_view)> store);

  /// The key that the caller proved to hold. Answers 403 if it presented none.
  [[nodiscard]] const PublicKey& caller() const;
  /// A query parameter that must be there.
  [[nodiscard]] std::int64_t integer(const std::string& name) const;

  std::string method;
  /// The path as it was sent.
  std::string encoded_path;
  /// Both are percent-decoded.
  std::vector<std::string> path;
  std::map<std::string, std::string> query;
  /// What stood in the place of each `{}` of the route.
  std::vector<std::string> captures;
  std::int64_t body_size = 0;
  std::optional<PublicKey> peer_key;
  /// The caller's IPv4 address, or its IPv6 /64: one household or one campus may share either.
  std::string address;
  std::uint16_t peer_port = 0;
  Duration stall_limit{};
  /// Set by a handler once it knows, for the log: "ticket 5f0c...: ".
  std::string about;
};

struct Response {
  Status status = Status::ok;
  std::string content_type = "application/json";
  std::string body;
  /// Sent in place of `body`: however many callers get it, it is in memory once.
  std::shared_ptr<const std::string> shared_body;
  /// Sent in place of `body`, from where the request's Range header says.
  std::shared_ptr<os::ReadableFile> file;
  std::map<std::string, std::string> headers;
  /// Told of each part of `file` that has been sent. It may throw to cut the transfer.
  std::function<void(std::int64_t bytes)> on_sent;

  [[nodiscard]] std::string_view text() const { return shared_body ? *shared_body : body; }
};

template <class T>
Response json_response(const T& value) {
  return {.body = encode(value)};
}

/// Where the header "Range: bytes=N-" says to start. Other kinds of range get the whole file.
std::int64_t range_start(std::string_view range);

Response error_response(const HttpError& error);

/// A handler answers a failure by throwing: HttpError for its status, BadInput for 400, and
/// anything else for 503.
using Handler = std::function<Task<Response>(Request&)>;

class Router {
 public:
  /// In `pattern`, `{}` stands for one segment of the path. A GET route also answers HEAD.
  void add(std::string method, std::string_view pattern, Handler handler);
  /// The same for a member function. An `object` that is no pointer is copied.
  template <class Method, class Object>
  void add(std::string method, std::string_view pattern, Method handler, const Object& object) {
    add(std::move(method), pattern, std::bind_front(handler, object));
  }
  /// Answers in place of the router's own 404 and 405.
  void otherwise(Handler handler) { otherwise_ = std::move(handler); }
  /// Runs on every request before its handler, and may throw in its place.
  void start_with(std::function<void(Request&)> start) { start_ = std::move(start); }
  /// Runs on every response before it is sent.
  void finish_with(std::function<void(Response&)> finish) { finish_ = std::move(finish); }

  Task<Response> answer(Request& request) const;

 private:
  struct Route {
    std::string method;
    std::vector<std::string> pattern;
    Handler handler;
  };

  const Handler& match(Request& request) const;

  std::vector<Route> routes_;
  Handler otherwise_;
  std::function<void(Request&)> start_;
  std::function<void(Response&)> finish_;
};

/// The connection broke or stalled, so there is nobody to answer.
class ConnectionLost : public Error {
 public:
  using Error::Error;
};

}  // namespace net

using net::json_response, net::Request, net::Response, net::Router;

}  // namespace foldpost
