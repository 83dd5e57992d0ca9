#include "common/crypto/base64.hpp"

#include <openssl/evp.h>

#include "common/crypto/openssl.hpp"

namespace foldpost {

std::string to_base64(std::string_view bytes) {
  std::string text(((bytes.size() + 2) / 3 * 4) + 1, '\0');
  text.resize(EVP_EncodeBlock(openssl::output(text), openssl::input(bytes),
                              static_cast<int>(bytes.size())));
  return text;
}

std::string from_base64(std::string_view text) {
  std::string bytes(text.size(), '\0');
  const int size =
      EVP_DecodeBlock(openssl::output(bytes), openssl::input(text), static_cast<int>(text.size()));
  // OpenSSL counts the padding as zero bytes.
  const int padding = int{text.ends_with('=')} + int{text.ends_with("==")};
  if (size < padding) throw BadInput("not valid base64");
  bytes.resize(size - padding);
  return bytes;
}

}  // namespace foldpost
