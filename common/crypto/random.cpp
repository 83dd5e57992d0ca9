#include "common/crypto/random.hpp"

#include <openssl/rand.h>

#include "common/crypto/openssl.hpp"

namespace foldpost {

std::string random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  openssl::require(RAND_bytes(openssl::output(bytes), static_cast<int>(count)) == 1,
                   "draw random bytes");
  return bytes;
}

Random fresh_random() {
  const std::string bytes = random_bytes(32);
  std::seed_seq seed(bytes.begin(), bytes.end());
  return Random(seed);
}

}  // namespace foldpost
