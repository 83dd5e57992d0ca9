#include "common/records/signature_cache.hpp"

#include "common/records/envelope.hpp"

namespace foldpost {
namespace {

/// 16 MiB. With 80,000 hosts, about three records in four are still here when they come again.
constexpr std::size_t kSlots = std::size_t{1} << 19;

Hash fingerprint_of(const Envelope& record) {
  return sha256(std::string(record.hash().bytes()).append(record.signature.bytes()));
}

std::size_t slot_of(const Hash& fingerprint) {
  return std::hash<std::string_view>()(fingerprint.bytes()) % kSlots;
}

}  // namespace

void SignatureCache::add(const Envelope& record) {
  const Hash fingerprint = fingerprint_of(record);
  const std::scoped_lock lock(mutex_);
  slots_.resize(kSlots);
  slots_[slot_of(fingerprint)] = fingerprint;
}

bool SignatureCache::has(const Envelope& record) const {
  const std::scoped_lock lock(mutex_);
  if (slots_.empty()) return false;
  const Hash fingerprint = fingerprint_of(record);
  return slots_[slot_of(fingerprint)] == fingerprint;
}

}  // namespace foldpost
