#include "admin/backup/folder_database.hpp"

#include <fcntl.h>

#include "common/server/folder/disk_reserve.hpp"

namespace foldpost {

FolderDatabase::FolderDatabase(const ServerFolder& folder, bool server_is_running)
    : connection_(connect(folder, server_is_running)), database_(connection_) {}

std::string FolderDatabase::connect(const ServerFolder& folder, bool server_is_running) {
  if (folder.settings.database) return *folder.settings.database;
  DiskReserve(folder).draw();
  if (!server_is_running) {
    own_postgres_ =
        std::make_unique<PrivatePostgres>(os::real_disk(), folder.postgres(), std::stop_token());
  }
  socket_folder_ = os::Descriptor(folder.postgres(), O_PATH | O_DIRECTORY);
  return PrivatePostgres::connection_through(socket_folder_);
}

}  // namespace foldpost
