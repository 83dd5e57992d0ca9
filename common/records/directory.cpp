#include "common/records/directory.hpp"

#include <algorithm>
#include <cstring>

namespace foldpost {
namespace {

bool lists_as_active(const std::vector<ListedKey>& keys, const PublicKey& key) {
  return std::ranges::any_of(
      keys, [&](const ListedKey& listed) { return listed.key == key && !listed.retired; });
}

}  // namespace

bool ClientReleases::refuses(const std::string& version) const {
  return oldest && ::strverscmp(version.c_str(), oldest->c_str()) < 0;
}

bool ClientReleases::has_newer_than(const std::string& version) const {
  return newest && ::strverscmp(version.c_str(), newest->c_str()) < 0;
}

std::string Directory::where_to_update() const {
  return site_url ? "at " + *site_url + "/join" : "from the network's staff";
}

std::vector<PublicKey> ServerEntry::active_keys() const {
  std::vector<PublicKey> active;
  for (const auto& listed : keys) {
    if (!listed.retired) active.push_back(listed.key);
  }
  return active;
}

bool ServerEntry::ever_had(const PublicKey& key) const {
  return std::ranges::contains(keys, key, &ListedKey::key);
}

bool ServerEntry::is_collected_by(std::string_view server) const {
  return std::ranges::contains(collectors, server);
}

bool StaffEntry::ever_had(const PublicKey& key) const {
  return std::ranges::contains(keys, key, &ListedKey::key);
}

bool StaffEntry::connects_with(const PublicKey& key) const {
  return lists_as_active(keys, key);
}

bool StaffEntry::removed() const {
  return std::ranges::all_of(keys, &ListedKey::retired);
}

const ServerEntry* Directory::find(std::string_view name) const {
  const auto found = std::ranges::find(servers, name, &ServerEntry::name);
  return found == servers.end() ? nullptr : &*found;
}

const ServerEntry* Directory::find_active(const PublicKey& key) const {
  const auto found = std::ranges::find_if(
      servers, [&](const ServerEntry& server) { return lists_as_active(server.keys, key); });
  return found == servers.end() ? nullptr : &*found;
}

bool Directory::ever_had(std::string_view server, const PublicKey& key) const {
  const ServerEntry* entry = find(server);
  return entry != nullptr && entry->ever_had(key);
}

const StaffEntry* Directory::find_staff(const PublicKey& key) const {
  const auto found =
      std::ranges::find_if(staff, [&](const StaffEntry& person) { return person.ever_had(key); });
  return found == staff.end() ? nullptr : &*found;
}

bool Directory::ever_spoke_for_staff(const PublicKey& key) const {
  const auto had_it = [&](const auto& entry) {
    return std::ranges::contains(entry.keys, key, &ListedKey::key);
  };
  // Whatever a person's group is now: a record that has once passed must pass for ever.
  return std::ranges::any_of(servers, had_it) || std::ranges::any_of(staff, had_it);
}

bool Directory::may_refuse(std::string_view server, std::string_view origin) const {
  const ServerEntry* entry = find(origin);
  return server == origin ||
         (entry != nullptr && entry->retired() && entry->is_collected_by(server));
}

}  // namespace foldpost
