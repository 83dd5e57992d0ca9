#include "admin/network/root_key.hpp"

#include "admin/network/revision.hpp"
#include "common/crypto/random.hpp"
#include "common/os/clock.hpp"

namespace foldpost {
namespace {

PrivateKey read_recovery_key(const fs::path& network, const std::optional<fs::path>& given) {
  const auto listed = RootHistory(read_directory(network)).recovery_key;
  if (!listed) {
    throw BadInput(
        "this network has no recovery key. If you still have its root key, run 'foldpost network "
        "recovery-key' at once, and then this command again");
  }
  const fs::path file = given.value_or(network / kRecoveryKeyFile);
  if (!fs::exists(file))
    throw BadInput("there is no file {}: give --recovery-key with the recovery key's file", file);
  PrivateKey key = PrivateKey::load(file);
  if (key.public_key() != listed) throw BadInput("{} is not this network's recovery key", file);
  return key;
}

}  // namespace

Envelope name_new_recovery_key(const fs::path& network, const PrivateKey& root) {
  const PrivateKey recovery = PrivateKey::generate();
  recovery.save(os::real_disk(), network / kRecoveryKeyFile);
  return Signed<RootChange>::sign({.before = root.public_key(),
                                   .after = root.public_key(),
                                   .at = os::real_clock().now(),
                                   .recovery_key = recovery.public_key()},
                                  root)
      .envelope();
}

PrivateKey read_root_key(const fs::path& network) {
  const PublicKey signer = read_directory(network).signer();
  // A replacement may have been cut off just before its last step.
  if (const fs::path next = network / kNewRootKeyFile;
      fs::exists(next) && PrivateKey::load(next).public_key() == signer)
    os::real_disk().rename(next, network / kRootKeyFile);
  if (!fs::exists(network / kRootKeyFile)) {
    throw BadInput(
        "changing the directory needs the root key: put {} back in {} or, if it is lost, run "
        "'foldpost network replace-root'",
        kRootKeyFile, network);
  }
  PrivateKey root = PrivateKey::load(network / kRootKeyFile);
  if (root.public_key() != signer)
    throw BadInput("{} is not this network's root key", network / kRootKeyFile);
  return root;
}

void make_recovery_key(const fs::path& network) {
  Revision revision(network);
  if (RootHistory(read_directory(network)).recovery_key)
    throw BadInput("this network has a recovery key already, and it cannot be changed");
  revision.draft().root_changes.push_back(name_new_recovery_key(network, read_root_key(network)));
  revision.sign("The network has a recovery key");
  fmt::println("{}", kRecoveryKeyAdvice);
}

void replace_root(const fs::path& network, RootReason reason,
                  const std::optional<fs::path>& recovery_file) {
  const PrivateKey authority = reason == RootReason::planned
                                   ? read_root_key(network)
                                   : read_recovery_key(network, recovery_file);
  const PrivateKey next = PrivateKey::generate();
  Revision revision(network, next);
  const RootChange change{.before = read_directory(network).signer(),
                          .after = next.public_key(),
                          .at = os::real_clock().now(),
                          .reason = reason};
  revision.draft().root_changes.push_back(Signed<RootChange>::sign(change, authority).envelope());
  // A host fetches the directory only if its version is not the one that it has from the thief.
  Random random = fresh_random();
  if (reason != RootReason::planned)
    revision.draft().version += std::uniform_int_distribution(1000, 1'000'000)(random);
  next.save(os::real_disk(), network / kNewRootKeyFile);
  revision.sign("The network has a new root key");
  read_root_key(network);
  fmt::println(
      "Back the new {} up. Servers and clients follow by themselves, but old join links stop "
      "working: 'foldpost network link' prints the new one.",
      kRootKeyFile);
}

}  // namespace foldpost
