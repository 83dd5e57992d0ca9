#include "common/records/root_history.hpp"

namespace foldpost {

std::string RootChange::when_and_why() const {
  const char* why = "";
  if (reason == RootReason::planned) why = ", as planned";
  if (reason == RootReason::leaked) why = ", as it had leaked";
  if (reason == RootReason::lost) why = ", as it was lost";
  return fmt::format("on {}{}", describe(at), why);
}

RootHistory::RootHistory(const Signed<Directory>& directory) {
  const std::vector<Envelope>& records = directory->root_changes;
  require_between("the number of root changes", records.size(), 0, kMaxRootChanges);
  first_key = records.empty() ? directory.signer() : records.front().peek<RootChange>().before;
  std::vector roots{first_key};
  for (const Envelope& record : records) {
    const auto change = Signed<RootChange>::verify(record);
    const bool is_recovery = change.signer() == recovery_key;
    // With an old key back in use, a thief could repeat the recovery key's records.
    const bool is_allowed = change->recovery_key ? !recovery_key && change->after == change->before
                                                 : !std::ranges::contains(roots, change->after);
    if (!is_allowed || change->before != roots.back() ||
        (!is_recovery && change.signer() != roots.back()))
      throw BadInput("a change of the root key is not signed by a key that may make it");
    if (change->recovery_key) {
      recovery_key = change->recovery_key;
      continue;
    }
    roots.push_back(change->after);
    replacements.push_back(*change);
    recoveries += is_recovery ? 1 : 0;
  }
  if (roots.back() != directory.signer())
    throw BadInput("the directory is not signed by this network's root key");
}

bool supersedes(const Signed<Directory>& candidate, const Signed<Directory>& held) {
  const RootHistory theirs(candidate);
  const RootHistory ours(held);
  if (theirs.first_key != ours.first_key)
    throw BadInput("the directory is not signed by this network's root key");
  const bool has_our_recovery_key = !ours.recovery_key || theirs.recovery_key == ours.recovery_key;
  if (has_our_recovery_key && theirs.recoveries != ours.recoveries)
    return theirs.recoveries > ours.recoveries;
  const auto [their_next, our_next] = std::ranges::mismatch(
      candidate->root_changes, held->root_changes, {}, &Envelope::hash, &Envelope::hash);
  const bool they_have_more = their_next != candidate->root_changes.end();
  const bool we_have_more = our_next != held->root_changes.end();
  if (they_have_more && we_have_more) {
    throw BadInput(
        "the directory follows another change of the root key than ours does, so that key may "
        "have leaked");
  }
  return they_have_more || (!we_have_more && candidate->version > held->version);
}

}  // namespace foldpost
