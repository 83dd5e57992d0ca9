#pragma once

#include "common/link/directory_file.hpp"
#include "common/net/http_error.hpp"
#include "common/protocol/upkeep_messages.hpp"
#include "common/server/storage/sql.hpp"

namespace foldpost {

/// A member of staff, at the moment of a request.
struct Staffer {
  std::string name;
  PublicKey key;
  /// The budget group that the key is limited to.
  std::optional<std::string> group;
  Time now;
  /// Null for the server's own key.
  const DirectoryFile* listed_in = nullptr;

  /// Whoever can read the server's own key is staff too. Answers 403 to anyone else.
  static Staffer identify(const PublicKey& key, const PublicKey& own_key,
                          const DirectoryFile& listed_in, Time now);

  /// Logs that the key's group does not allow something, and answers 403.
  [[noreturn]] void refuse(std::string_view why) const;
  /// Keeps `action`, such as "added the project villin", if the transaction commits. Answers 403 if
  /// the key has been removed or limited since the request began, which may be long ago.
  void record(Transaction& tx, const std::string& action) const;
};

StaffLog read_staff_log(Transaction& tx, std::int64_t last);

}  // namespace foldpost
