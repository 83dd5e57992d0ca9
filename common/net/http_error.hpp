#pragma once

#include <cstdint>
#include <optional>

#include "common/base/error.hpp"
#include "common/base/time.hpp"

namespace foldpost {
namespace net {

enum class Status : std::uint16_t {
  ok = 200,
  partial_content = 206,
  bad_request = 400,
  forbidden = 403,
  not_found = 404,
  method_not_allowed = 405,
  too_slow = 408,
  conflict = 409,
  length_required = 411,
  too_large = 413,
  bad_range = 416,
  too_many_requests = 429,
  header_too_large = 431,
  unavailable = 503,
};

/// A reply that is not a success: thrown by a handler to send one, and by a client that got one.
class HttpError : public Error {
 public:
  template <class... Args>
  HttpError(Status code, std::optional<Duration> wait, fmt::format_string<Args...> format,
            Args&&... args)
      : Error(format, std::forward<Args>(args)...), status(code), retry_after(wait) {}
  template <class... Args>
  HttpError(Status code, fmt::format_string<Args...> format, Args&&... args)
      : HttpError(code, std::nullopt, format, std::forward<Args>(args)...) {}

  Status status;
  std::optional<Duration> retry_after;
};

}  // namespace net

using net::HttpError, net::Status;

}  // namespace foldpost
