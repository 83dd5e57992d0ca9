#pragma once

#include "common/server/database/database.hpp"
#include "common/server/database/private_postgres.hpp"
#include "common/server/folder/server_folder.hpp"

namespace foldpost {

/// The database of a server's folder. A private one is started for the time being, unless its
/// server is running.
class FolderDatabase {
 public:
  FolderDatabase(const ServerFolder& folder, bool server_is_running);

  Database& database() { return database_; }
  [[nodiscard]] const std::string& connection() const { return connection_; }

 private:
  std::string connect(const ServerFolder& folder, bool server_is_running);

  std::unique_ptr<PrivatePostgres> own_postgres_;
  os::Descriptor socket_folder_;
  std::string connection_;
  Database database_;
};

}  // namespace foldpost
