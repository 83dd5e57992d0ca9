
#include "admin/network/network.hpp"
#include "admin/network/revision.hpp"
#include "admin/staff/staff_folder.hpp"
#include "common/records/names.hpp"

namespace foldpost {
namespace {

StaffCard read_staff_card(const fs::path& file) {
  if (!fs::is_regular_file(file)) {
    throw BadInput("there is no file {}: the person makes their card with 'foldpost staff init'",
                   file);
  }
  try {
    auto card = os::read_json<StaffCard>(file);
    check_identifier("the name", card.staff);
    return card;
  } catch (const BadInput& cause) {
    throw BadInput("{}. Give the card.json that 'foldpost staff init' wrote", cause.what());
  }
}

void require_own_key(const Directory& directory, const StaffCard& card) {
  const StaffEntry* holder = directory.find_staff(card.key);
  if (holder == nullptr) {
    if (directory.ever_spoke_for_staff(card.key))
      throw BadInput("the key on that card is a server's");
  } else if (!holder->connects_with(card.key)) {
    throw BadInput(
        "this key of {} was removed, for good: they make another with 'foldpost staff init'",
        holder->name);
  } else if (holder->name != card.staff) {
    throw BadInput("the key on that card is listed already, as {}", holder->name);
  }
}

StaffEntry& enter_person(Directory& directory, const StaffCard& card) {
  const auto listed = std::ranges::find(directory.staff, card.staff, &StaffEntry::name);
  StaffEntry& person =
      listed != directory.staff.end() ? *listed : directory.staff.emplace_back(card.staff);
  if (person.connects_with(card.key)) return person;
  if (!person.removed()) {
    throw BadInput(
        "{0} has another key: run 'foldpost staff remove' if that is lost or, for a second "
        "machine, make a card with a name such as {0}-laptop",
        person.name);
  }
  person.keys.push_back({.key = card.key});
  std::size_t keys = 0;
  for (const StaffEntry& each : directory.staff) keys += each.keys.size();
  require_between("the number of staff keys", keys, 1, kMaxStaffKeys);
  return person;
}

}  // namespace

void add_staff(const fs::path& network, const fs::path& card, const StaffTerms& terms) {
  if (terms.group && terms.no_limit) throw BadInput("give --group or --no-limit, not both");
  if (terms.group) check_identifier("a group's name", *terms.group);
  Revision revision(network);
  const StaffCard read = read_staff_card(card);
  require_own_key(revision.draft(), read);
  StaffEntry& person = enter_person(revision.draft(), read);
  if (terms.group || terms.no_limit) person.group = terms.group;
  revision.sign(
      fmt::format("{} (key {:.16}) is staff, {},", person.name, read.key.hex(),
                  person.group ? "limited to the group " + *person.group : "with no limit"));
}

void remove_staff(const fs::path& network, const std::string& name) {
  Revision revision(network);
  auto& staff = revision.draft().staff;
  const auto person = std::ranges::find(staff, name, &StaffEntry::name);
  if (person == staff.end()) {
    throw BadInput("nobody on the staff is named {}: 'foldpost staff list' shows them",
                   printable(name, 80));
  }
  if (person->removed()) throw BadInput("{} is removed already", name);
  for (ListedKey& listed : person->keys) listed.retired = true;
  revision.sign(name + " is removed");
}

}  // namespace foldpost
