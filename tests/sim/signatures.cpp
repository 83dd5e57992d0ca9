// Every machine here is in one process, and most of its time would go on checking one signature
// again for each machine that meets it. So the linker puts a memory of good signatures around the
// real check. Anything that differs by a bit from one that has passed still gets that check.

#include <unordered_set>

#include "common/crypto/keys.hpp"

namespace foldpost::sim {

// NOLINTBEGIN(misc-use-internal-linkage): the linker needs them
bool check_signature(const PublicKey& key, std::string_view message,
                     const Signature& signature) asm("__real_" FOLDPOST_SIGNATURE_CHECK);
bool recall_or_check_signature(const PublicKey& key, std::string_view message,
                               const Signature& signature) asm("__wrap_" FOLDPOST_SIGNATURE_CHECK);
// NOLINTEND(misc-use-internal-linkage)

bool recall_or_check_signature(const PublicKey& key, std::string_view message,
                               const Signature& signature) {
  constexpr std::size_t kMostRemembered = 20'000;
  thread_local std::unordered_set<std::string> good;
  std::string whole = std::string(key.bytes()).append(signature.bytes()).append(message);
  if (good.contains(whole)) return true;
  if (!check_signature(key, message, signature)) return false;
  if (good.size() == kMostRemembered) good.clear();
  good.insert(std::move(whole));
  return true;
}

}  // namespace foldpost::sim
