#include "common/records/donor_name.hpp"

#include "common/crypto/hash.hpp"
#include "common/crypto/random.hpp"

namespace foldpost {
namespace {

constexpr std::string_view kAliasStart = "name:";
constexpr std::size_t kAliasDigits = 24;

}  // namespace

DonorName DonorName::of(const PublicKey& donor, std::string name) {
  return {.donor = donor, .salt = random_id<NameSalt>(), .name = std::move(name)};
}

std::string DonorName::alias() const {
  const Hash hash = sha256(std::string(donor.bytes()).append(salt.bytes()).append(name));
  return std::string(kAliasStart) + hash.hex().substr(0, kAliasDigits);
}

bool is_alias(std::string_view name) {
  return name.starts_with(kAliasStart) && name.size() == kAliasStart.size() + kAliasDigits &&
         name.find_first_not_of("0123456789abcdef", kAliasStart.size()) == std::string_view::npos;
}

}  // namespace foldpost
