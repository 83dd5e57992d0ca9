#pragma once

#include "common/link/directory_file.hpp"
#include "common/net/router.hpp"
#include "common/os/clock.hpp"
#include "common/protocol/upkeep_messages.hpp"
#include "common/server/database/transaction.hpp"

namespace foldpost {

struct StaffAuth;

/// A member of staff, at the moment of a request.
struct StaffMember {
  std::string name;
  PublicKey key;
  /// The budget group that the key is limited to.
  std::optional<std::string> group;
  Time now;
  /// Null for the server's own key.
  const StaffAuth* auth = nullptr;

  /// Logs that the key's group does not allow something, and answers 403.
  [[noreturn]] void refuse(std::string_view why) const;
  /// Keeps `action`, such as "added the project villin", if the transaction commits. Answers 403 if
  /// the key has been removed or limited since the request began, which may be long ago.
  // NOLINTNEXTLINE(modernize-use-nodiscard): few callers pass the entry on
  StaffAction record(Transaction& tx, const std::string& action) const;
};

/// Tells which member of staff is calling. Whoever can read the server's own key is staff too.
struct StaffAuth {
  /// Answers 403 to anyone else. The caller must heed a key's limit to a group.
  [[nodiscard]] StaffMember identify(const PublicKey& key) const;
  /// The same, but a key that is limited to a group gets 403 too.
  // NOLINTNEXTLINE(modernize-use-nodiscard): often called only for the check
  StaffMember require_unlimited(const Request& request) const;
  /// Whether the key is or was that of staff, with a limit or without.
  [[nodiscard]] bool knows(const PublicKey& key) const {
    return key == own_key || directory.current()->find_staff(key) != nullptr;
  }

  PublicKey own_key;
  const DirectoryFile& directory;
  const os::Clock& clock;
};

void add_to_staff_log(Transaction& tx, const StaffAction& entry);
StaffLog read_staff_log(Transaction& tx, std::int64_t last);

}  // namespace foldpost
