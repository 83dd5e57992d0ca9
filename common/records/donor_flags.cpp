#include "common/records/donor_flags.hpp"

#include <fmt/ranges.h>

namespace foldpost {

std::optional<FlagChange> FlagChange::of(const Envelope& record) {
  if (record.holds<Hide>()) {
    const auto hide = record.peek<Hide>();
    return FlagChange{.donor = hide.donor,
                      .needs_staff = record.signer != hide.donor,
                      .which = record.signer == hide.donor ? &DonorFlags::hidden_by_donor
                                                           : &DonorFlags::hidden_by_staff,
                      .flag = {.version = hide.version, .set = hide.hidden, .reason = hide.reason}};
  }
  if (record.holds<Erase>()) {
    const PublicKey donor = record.peek<Erase>().donor;
    return FlagChange{.donor = donor, .needs_staff = record.signer != donor};
  }
  if (!record.holds<Cancel>()) return std::nullopt;
  const auto cancel = record.peek<Cancel>();
  return FlagChange{
      .donor = cancel.donor,
      .which = &DonorFlags::cancelled,
      .flag = {.version = cancel.version, .set = cancel.cancelled, .reason = cancel.reason}};
}

void FlagChange::apply_to(DonorFlags& flags) const {
  if (which == nullptr) {
    flags.erased = true;
  } else {
    flags.*which = std::max(flags.*which, flag);
  }
}

std::vector<std::string> describe(const DonorFlags& flags) {
  std::vector<std::string> lines;
  const auto add = [&](const Flag& flag, const std::string& meaning) {
    if (flag.set)
      lines.push_back(flag.reason ? fmt::format("{} ({})", meaning, printable(*flag.reason))
                                  : meaning);
  };
  if (flags.is_erased()) lines.emplace_back("name and machines erased");
  add(flags.hidden_by_donor, "name hidden by the donor");
  add(flags.hidden_by_staff, "name hidden by staff");
  add(flags.cancelled, "credit cancelled by staff");
  return lines;
}

std::string describe(const DonorReply& donor) {
  const auto flags = describe(donor.flags);
  std::string text =
      fmt::format("Donor key: {}\nIn the stats: {}\n", donor.donor,
                  flags.empty() ? "name and credit shown" : fmt::to_string(fmt::join(flags, "; ")));
  if (!donor.teams.empty()) text += fmt::format("Leads team: {}\n", fmt::join(donor.teams, ", "));
  return text;
}

PublicKey parse_donor_key(std::string_view text) {
  try {
    return PublicKey::parse(trimmed(text));
  } catch (const BadInput&) {
    throw BadInput(
        "a donor key is 64 hexadecimal digits, and is not the passkey: 'foldpost-client donor' "
        "prints its owner's");
  }
}

}  // namespace foldpost
