#include "common/crypto/hash.hpp"

#include <openssl/evp.h>

#include "common/crypto/openssl.hpp"

namespace foldpost {

Digest::Digest() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  // Looking the algorithm up takes longer than hashing a record.
  static const EVP_MD* const kAlgorithm = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  openssl::require(EVP_DigestInit(context_.get(), kAlgorithm) == 1, "hash");
}

void Digest::add(std::string_view bytes) {
  openssl::require(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()) == 1, "hash");
}

Hash Digest::finish() {
  std::string bytes(Hash::kSize, '\0');
  openssl::require(EVP_DigestFinal(context_.get(), openssl::output(bytes), nullptr) == 1, "hash");
  return Hash::from_bytes(bytes);
}

Hash sha256(std::string_view bytes) {
  Digest digest;
  digest.add(bytes);
  return digest.finish();
}

Hash sha256_of_file(const os::ReadableFile& file) {
  Digest digest;
  file.for_each_piece([&](std::string_view piece) { digest.add(piece); });
  return digest.finish();
}

Hash sha256_of_file(const os::ReadableFile& file, std::int64_t offset, std::int64_t size) {
  Digest digest;
  std::string buffer(std::min(size, kMiB), '\0');
  for (std::int64_t done = 0; done < size; done += kMiB) {
    digest.add(file.read(offset + done, std::span(buffer).first(std::min(size - done, kMiB))));
  }
  return digest.finish();
}

}  // namespace foldpost
