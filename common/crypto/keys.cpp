#include "common/crypto/keys.hpp"

#include <openssl/evp.h>
#include <openssl/pem.h>
#include <openssl/x509.h>

#include "common/crypto/openssl.hpp"
#include "common/crypto/random.hpp"

namespace foldpost {
namespace {

using openssl::input;
using openssl::output;
using openssl::Owned;
using openssl::require;

using Signer = Owned<EVP_MD_CTX, EVP_MD_CTX_free>;
using Memory = Owned<BIO, BIO_free>;

constexpr std::size_t kSeedBytes = 32;

std::string written_by(const std::function<int(BIO*)>& write) {
  const Memory memory(BIO_new(BIO_s_mem()));
  require(write(memory.get()) == 1, "encode a key");
  char* data = nullptr;
  const auto size = BIO_get_mem_data(memory.get(), &data);
  return {data, static_cast<std::size_t>(size)};
}

Owned<EVP_PKEY, EVP_PKEY_free> to_openssl(const PublicKey& key) {
  return Owned<EVP_PKEY, EVP_PKEY_free>(
      EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, nullptr, input(key.bytes()), PublicKey::kSize));
}

}  // namespace

PrivateKey::PrivateKey(EVP_PKEY* key) : key_(key, EVP_PKEY_free) {
  const auto public_key = public_key_of(key);
  if (!public_key) throw BadInput("not an Ed25519 private key");
  public_key_ = *public_key;
}

PrivateKey PrivateKey::generate() {
  return from_seed(random_bytes(kSeedBytes));
}

PrivateKey PrivateKey::from_seed(std::string_view seed) {
  return PrivateKey(
      EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, nullptr, input(seed), seed.size()));
}

PrivateKey PrivateKey::load(const fs::path& path) {
  const std::string text = os::read_file(path, 16 * kKiB);
  const Memory memory(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())));
  try {
    return PrivateKey(PEM_read_bio_PrivateKey(memory.get(), nullptr, nullptr, nullptr));
  } catch (const BadInput& cause) {
    throw BadInput("{} is {}: put it back from a backup", path, cause.what());
  }
}

void PrivateKey::save(os::Disk& disk, const fs::path& path) const {
  disk.replace(path, pem(), os::Readers::owner);
}

Signature PrivateKey::sign(std::string_view message) const {
  const Signer signer(EVP_MD_CTX_new());
  std::string bytes(Signature::kSize, '\0');
  std::size_t size = bytes.size();
  require(
      EVP_DigestSignInit(signer.get(), nullptr, nullptr, nullptr, key_.get()) == 1 &&
          EVP_DigestSign(signer.get(), output(bytes), &size, input(message), message.size()) == 1,
      "sign");
  return Signature::from_bytes(bytes);
}

std::string PrivateKey::pem() const {
  return written_by([&](BIO* out) {
    return PEM_write_bio_PrivateKey(out, key_.get(), nullptr, nullptr, 0, nullptr, nullptr);
  });
}

std::string PrivateKey::certificate_pem() const {
  const Owned<X509, X509_free> owner(X509_new());
  X509* const certificate = owner.get();
  X509_NAME* const name = X509_get_subject_name(certificate);
  require(
      X509_set_version(certificate, X509_VERSION_3) == 1 &&
          ASN1_INTEGER_set(X509_get_serialNumber(certificate), 1) == 1 &&
          ASN1_TIME_set_string(X509_getm_notBefore(certificate), "700101000000Z") == 1 &&
          ASN1_TIME_set_string(X509_getm_notAfter(certificate), "99991231235959Z") == 1 &&
          X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, input("foldpost"), -1, -1, 0) == 1 &&
          X509_set_issuer_name(certificate, name) == 1 &&
          X509_set_pubkey(certificate, key_.get()) == 1 &&
          X509_sign(certificate, key_.get(), nullptr) > 0,
      "make a certificate");
  return written_by([&](BIO* out) { return PEM_write_bio_X509(out, certificate); });
}

bool is_signed_by(const PublicKey& key, std::string_view message, const Signature& signature) {
  const Signer verifier(EVP_MD_CTX_new());
  const auto public_key = to_openssl(key);
  const bool valid =
      EVP_DigestVerifyInit(verifier.get(), nullptr, nullptr, nullptr, public_key.get()) == 1 &&
      EVP_DigestVerify(verifier.get(), input(signature.bytes()), Signature::kSize, input(message),
                       message.size()) == 1;
  ERR_clear_error();
  return valid;
}

std::optional<PublicKey> public_key_of(const EVP_PKEY* key) {
  if (key == nullptr || EVP_PKEY_get_id(key) != EVP_PKEY_ED25519) return std::nullopt;
  std::string bytes(PublicKey::kSize, '\0');
  std::size_t size = bytes.size();
  require(EVP_PKEY_get_raw_public_key(key, output(bytes), &size) == 1, "read a public key");
  return PublicKey::from_bytes(bytes);
}

std::string subject_key_info(const PublicKey& key) {
  return written_by([&](BIO* out) { return i2d_PUBKEY_bio(out, to_openssl(key).get()); });
}

}  // namespace foldpost
