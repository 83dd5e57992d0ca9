#include "common/net/router.hpp"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <ranges>

#include "common/protocol/messages.hpp"

namespace foldpost::net {
namespace {

constexpr std::string_view kWildcard = "{}";

std::string describe(const Request& request) {
  return printable(fmt::format("{} /{}", request.method, fmt::join(request.path, "/")), 200);
}

}  // namespace

void Request::require_body_within(std::int64_t max_bytes) const {
  if (body_size > max_bytes) {
    throw HttpError(Status::too_large, "the body has {} bytes, over the limit of {}", body_size,
                    max_bytes);
  }
}

Task<std::string> Request::read_body(std::int64_t max_bytes) {
  require_body_within(max_bytes);
  const auto began = std::chrono::steady_clock::now();
  std::string body(body_size, '\0');
  note_waiting(true);
  for (std::int64_t filled = 0; filled < body_size;) {
    const std::chrono::seconds earned(filled / kLeastBytesPerSecond);
    if (std::chrono::steady_clock::now() - began > stall_limit + earned) {
      throw HttpError(Status::too_slow, "the body comes at under {} bytes a second",
                      kLeastBytesPerSecond);
    }
    filled += std::ssize(co_await read_some(std::span(body).subspan(filled)));
  }
  note_waiting(false);
  co_return body;
}

Task<> Request::stream_body(Workers& workers, std::function<void(std::string_view)> store) {
  // A slow sender's bytes are stored without waiting for a full buffer.
  constexpr Duration kLongestHold = 1s;
  std::string buffer(std::min(body_size, 256 * kKiB), '\0');
  for (std::int64_t left = body_size; left > 0;) {
    std::size_t filled = 0;
    std::exception_ptr broken;
    const auto until = std::chrono::steady_clock::now() + kLongestHold;
    try {
      while (filled < buffer.size() && left > 0 && std::chrono::steady_clock::now() < until) {
        const auto piece = co_await read_some(std::span(buffer).subspan(filled));
        filled += piece.size();
        left -= std::ssize(piece);
      }
    } catch (const ConnectionLost&) {
      broken = std::current_exception();
    }
    co_await workers.run([&] { store(std::string_view(buffer).substr(0, filled)); });
    if (broken) std::rethrow_exception(broken);
  }
}

const PublicKey& Request::caller() const {
  if (!peer_key) {
    throw HttpError(Status::forbidden, "this route needs a client certificate with an Ed25519 key");
  }
  return *peer_key;
}

std::int64_t Request::integer(const std::string& name) const {
  const auto found = query.find(name);
  if (found == query.end()) throw BadInput("the query lacks {}", name);
  return parse_integer(name, found->second);
}

std::int64_t range_start(std::string_view range) {
  constexpr std::string_view kPrefix = "bytes=";
  if (!range.starts_with(kPrefix)) return 0;
  std::int64_t start = 0;
  const char* const rest = std::from_chars(range.begin() + kPrefix.size(), range.end(), start).ptr;
  return std::string_view(rest, range.end()) == "-" ? std::max<std::int64_t>(start, 0) : 0;
}

Response error_response(const HttpError& error) {
  Response response = json_response(ErrorReply{.error = printable(error.what(), 2000)});
  response.status = error.status;
  if (error.retry_after) {
    response.headers["Retry-After"] =
        std::to_string(std::chrono::ceil<std::chrono::seconds>(*error.retry_after).count());
  }
  return response;
}

void Router::add(std::string method, std::string_view pattern, Handler handler) {
  routes_.push_back({.method = std::move(method),
                     .pattern = pattern.substr(1) | std::views::split('/') |
                                std::ranges::to<std::vector<std::string>>(),
                     .handler = std::move(handler)});
}

const Handler& Router::match(Request& request) const {
  const auto fits = [](const std::string& wanted, const std::string& given) {
    return wanted == kWildcard || wanted == given;
  };
  const std::string method = request.method == "HEAD" ? "GET" : request.method;
  Status failure = Status::not_found;
  for (const Route& route : routes_) {
    if (!std::ranges::equal(route.pattern, request.path, fits)) continue;
    failure = Status::method_not_allowed;
    if (route.method != method) continue;
    for (const auto& [wanted, given] : std::views::zip(route.pattern, request.path)) {
      if (wanted == kWildcard) request.captures.push_back(given);
    }
    return route.handler;
  }
  if (otherwise_) return otherwise_;
  throw HttpError(failure, "this server has no route for {}", describe(request));
}

Task<Response> Router::answer(Request& request) const {
  Response response;
  try {
    if (start_) start_(request);
    response = co_await match(request)(request);
  } catch (const ConnectionLost&) {
    throw;
  } catch (const HttpError& error) {
    response = error_response(error);
  } catch (const BadInput& error) {
    response = error_response({Status::bad_request, "{}", error.what()});
  } catch (const std::exception& error) {
    spdlog::error("{}{} failed: {}", request.about, describe(request), error.what());
    response = error_response(
        {Status::unavailable, "the server cannot do this just now (its log says why): try later"});
  }
  if (finish_) finish_(response);
  co_return response;
}

}  // namespace foldpost::net
