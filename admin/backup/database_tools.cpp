#include "admin/backup/database_tools.hpp"

#include <fcntl.h>
#include <libpq-fe.h>

#include <iomanip>
#include <sstream>

#include "common/os/process.hpp"

namespace foldpost {
namespace {

/// Any user can read a command line, so a password goes by the environment.
void add_connection(os::Launch& launch, const std::string& connection) {
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> options(
      PQconninfoParse(connection.c_str(), nullptr), PQconninfoFree);
  if (!options) throw BadInput("the setting 'database' is not a libpq connection string");
  std::ostringstream text;
  for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option) {
    if (option->val == nullptr) continue;
    if (std::string_view(option->keyword) == "password") {
      launch.environment["PGPASSWORD"] = option->val;
    } else {
      text << option->keyword << '=' << std::quoted(option->val, '\'') << ' ';
    }
  }
  launch.arguments.push_back("--dbname=" + text.str());
}

}  // namespace

DatabaseTools::DatabaseTools(const ServerFolder& folder, bool server_is_running)
    : connection_(connect(folder, server_is_running)), database_(connection_) {}

std::string DatabaseTools::connect(const ServerFolder& folder, bool server_is_running) {
  if (folder.settings.database) return *folder.settings.database;
  if (!server_is_running) {
    own_postgres_ =
        std::make_unique<PrivatePostgres>(os::real_disk(), folder.postgres(), std::stop_token());
  }
  socket_folder_ = os::Descriptor(folder.postgres(), O_PATH | O_DIRECTORY);
  return PrivatePostgres::connection_through(socket_folder_);
}

void DatabaseTools::dump_to(const fs::path& file) const {
  run("pg_dump", {"--format=custom", "--file=" + file.string()});
}

void DatabaseTools::load_from(const fs::path& file) const {
  run("pg_restore", {"--single-transaction", "--no-owner", "--no-privileges", file});
}

void DatabaseTools::run(const char* program, std::vector<std::string> arguments) const {
  arguments.emplace_back("--no-password");
  os::Launch launch{.program = postgres_program(program), .arguments = std::move(arguments)};
  add_connection(launch, connection_);
  const os::Exit exit = os::Process(launch).wait();
  if (!exit.succeeded()) throw Error("{} {}: its message is above", program, exit.describe());
}

}  // namespace foldpost
