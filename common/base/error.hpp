#pragma once

#include <fmt/format.h>
#include <fmt/std.h>

#include <stdexcept>
#include <utility>

namespace foldpost {

/// A failure of the world (a disk, a peer, the database) that may pass. Its message is for users.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// A fault in the input itself: the same input will fail the same way.
class BadInput : public Error {
 public:
  using Error::Error;
};

/// Throws BadInput unless `low <= value <= high`. NaN is out of every range.
template <class T>
void require_between(std::string_view what, T value, std::type_identity_t<T> low,
                     std::type_identity_t<T> high) {
  const bool inside = value >= low && value <= high;
  if (!inside) throw BadInput("{} is {}, but must be from {} to {}", what, value, low, high);
}

}  // namespace foldpost
