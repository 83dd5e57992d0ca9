#pragma once

#include <mutex>
#include <vector>

#include "common/crypto/hash.hpp"

namespace foldpost {

struct Envelope;

/// Records whose signatures are known to hold, and which will come again: a ticket with its result,
/// and a host's grant with each request. Only the very same bytes match. A later record may take an
/// earlier one's place. Any thread may call it.
class SignatureCache {
 public:
  /// The caller has signed or verified it.
  void add(const Envelope& record);
  [[nodiscard]] bool has(const Envelope& record) const;

 private:
  mutable std::mutex mutex_;
  /// Empty until the first record.
  std::vector<Hash> slots_;
};

}  // namespace foldpost
