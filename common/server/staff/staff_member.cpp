#include "common/server/staff/staff_member.hpp"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

namespace foldpost {
namespace {

constexpr std::size_t kMaxActionBytes = 2000;
/// With a space, so that no person can have it.
constexpr auto kOwnKeyName = "server key";

}  // namespace

StaffMember StaffAuth::identify(const PublicKey& key) const {
  if (key == own_key) return {.name = kOwnKeyName, .key = key, .now = clock.now()};
  const auto listed = directory.current();
  const StaffEntry* person = listed->find_staff(key);
  if (person == nullptr) {
    throw HttpError(
        Status::forbidden,
        "only staff may do this, and version {} of the directory does not list this key: "
        "whoever has the root key runs 'foldpost staff add', then 'foldpost network publish'",
        listed->version);
  }
  if (!person->connects_with(key)) {
    spdlog::warn("staff {}: refused, as the key was removed", person->name);
    throw HttpError(Status::forbidden,
                    "only staff may do this, and this key of {} was removed: make "
                    "a new one with 'foldpost staff init'",
                    person->name);
  }
  return {
      .name = person->name, .key = key, .group = person->group, .now = clock.now(), .auth = this};
}

StaffMember StaffAuth::require_unlimited(const Request& request) const {
  StaffMember member = identify(request.caller());
  if (member.group) {
    member.refuse(fmt::format("{} /{} concerns the whole server", request.method,
                              fmt::join(request.path, "/")));
  }
  return member;
}

void StaffMember::refuse(std::string_view why) const {
  spdlog::warn("staff {}: refused, as {}", name, printable(why));
  throw HttpError(Status::forbidden, "the key of {} is limited to the group {}, and {}", name,
                  group.value_or(""), why);
}

StaffAction StaffMember::record(Transaction& tx, const std::string& action) const {
  if (auth != nullptr && auth->identify(key).group != group) {
    throw HttpError(Status::conflict, "the key's limit has just been changed: try again");
  }
  StaffAction entry{
      .at = now, .who = name, .key = key, .action = printable(action, kMaxActionBytes)};
  add_to_staff_log(tx, entry);
  tx.after_commit([entry] { spdlog::info("staff {}: {}", entry.who, entry.action); });
  return entry;
}

void add_to_staff_log(Transaction& tx, const StaffAction& entry) {
  tx.execute("INSERT INTO staff_actions (at, who, key, action) VALUES ($1, $2, $3, $4)", entry.at,
             entry.who, entry.key, entry.action);
}

StaffLog read_staff_log(Transaction& tx, std::int64_t last) {
  require_between("the number of actions", last, 1, StaffLog::kMaxActions);
  StaffLog log{
      .actions = tx.rows_as<StaffAction>(
          "SELECT at, who, key, action FROM staff_actions ORDER BY position DESC LIMIT $1", last)};
  std::ranges::reverse(log.actions);
  return log;
}

}  // namespace foldpost
