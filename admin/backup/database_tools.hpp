#pragma once

#include "common/os/process.hpp"
#include "common/server/folder/server_folder.hpp"
#include "common/server/storage/database.hpp"
#include "common/server/storage/private_postgres.hpp"

namespace foldpost {

/// A server's database, for PostgreSQL's own dump and restore programs. A private one is started
/// for the time being, unless its server is running.
class DatabaseTools {
 public:
  DatabaseTools(const ServerFolder& folder, bool server_is_running);

  Database& database() { return database_; }
  /// One consistent snapshot, beside any writer.
  void dump_to(const fs::path& file) const;
  /// All or nothing. `script` is written on the way, and removed.
  void load_from(const fs::path& file, const fs::path& script) const;

 private:
  std::string connect(const ServerFolder& folder, bool server_is_running);
  [[nodiscard]] os::Launch connected(const char* program, std::vector<std::string> arguments) const;

  std::unique_ptr<PrivatePostgres> own_postgres_;
  os::Descriptor socket_folder_;
  std::string connection_;
  Database database_;
};

}  // namespace foldpost
