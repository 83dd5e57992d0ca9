#pragma once

#include <memory>
#include <optional>
#include <string>

#include "common/base/id.hpp"
#include "common/os/disk.hpp"

struct evp_pkey_st;

namespace foldpost {

/// An Ed25519 public key: the identity of a network, a server, a donor or a host.
using PublicKey = Id<struct PublicKeyTag, 32>;
using Signature = Id<struct SignatureTag, 64>;

/// An Ed25519 private key. Copies share it, and any thread may use it.
class PrivateKey {
 public:
  static PrivateKey generate();
  /// The same 32 bytes always give the same key.
  static PrivateKey from_seed(std::string_view seed);
  /// Key files are PKCS #8 in PEM.
  static PrivateKey load(const fs::path& path);
  void save(os::Disk& disk, const fs::path& path) const;

  [[nodiscard]] const PublicKey& public_key() const { return public_key_; }
  [[nodiscard]] Signature sign(std::string_view message) const;

  [[nodiscard]] std::string pem() const;
  /// A self-signed certificate, which only carries the key into TLS.
  [[nodiscard]] std::string certificate_pem() const;

 private:
  explicit PrivateKey(evp_pkey_st* key);

  std::shared_ptr<evp_pkey_st> key_;
  PublicKey public_key_;
};

bool is_signed_by(const PublicKey& key, std::string_view message, const Signature& signature);

/// Empty unless it is an Ed25519 key.
std::optional<PublicKey> public_key_of(const evp_pkey_st* key);

/// The key as a certificate holds it (a DER SubjectPublicKeyInfo).
std::string subject_key_info(const PublicKey& key);

}  // namespace foldpost
