#pragma once

// Glue for the few files that call OpenSSL.

#include <openssl/err.h>

#include <memory>
#include <string>
#include <string_view>

#include "common/base/error.hpp"

namespace foldpost::openssl {

template <auto Free>
struct Freeing {
  void operator()(auto* object) const { Free(object); }
};
template <class T, auto Free>
using Owned = std::unique_ptr<T, Freeing<Free>>;

inline void require(bool succeeded, std::string_view action) {
  if (succeeded) return;
  const char* reason = ERR_reason_error_string(ERR_get_error());
  ERR_clear_error();
  throw Error("OpenSSL cannot {}: {}", action, reason != nullptr ? reason : "no reason given");
}

inline const unsigned char* input(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

inline unsigned char* output(std::string& bytes) {
  return reinterpret_cast<unsigned char*>(bytes.data());
}

}  // namespace foldpost::openssl
