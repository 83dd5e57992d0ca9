#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "common/base/error.hpp"
#include "common/base/text.hpp"

namespace foldpost {

/// A fixed number of bytes, written as hexadecimal. Each `Tag` makes a type of its own.
template <class Tag, std::size_t Size>
class Id {
 public:
  static constexpr std::size_t kSize = Size;

  static Id from_bytes(std::string_view bytes) {
    if (bytes.size() != Size) throw BadInput("expected {} bytes, not {}", Size, bytes.size());
    Id id;
    std::ranges::copy(bytes, id.bytes_.begin());
    return id;
  }
  static Id parse(std::string_view hex) { return from_bytes(from_hex(hex, Size)); }

  [[nodiscard]] std::string_view bytes() const { return {bytes_.data(), Size}; }
  [[nodiscard]] std::string hex() const { return to_hex(bytes()); }

  bool operator==(const Id&) const = default;
  // As unsigned bytes, like PostgreSQL and like the hexadecimal text.
  auto operator<=>(const Id& other) const { return bytes() <=> other.bytes(); }
  friend std::string format_as(const Id& id) { return id.hex(); }

 private:
  std::array<char, Size> bytes_{};
};

template <class T>
concept AnyId = requires(const T& id) {
  T::kSize;
  id.hex();
};

}  // namespace foldpost
