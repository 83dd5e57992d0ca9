#include "admin/backup/database_tools.hpp"

#include <fcntl.h>
#include <libpq-fe.h>

#include <fstream>
#include <iomanip>
#include <sstream>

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

void run(const os::Launch& launch) {
  const os::Exit exit = os::Process(launch).wait();
  if (!exit.succeeded()) {
    throw Error("{} {}: its message is above", launch.program.filename(), exit.describe());
  }
}

/// For a statement in the script's preamble.
void comment_out(const fs::path& script, std::string_view statement) {
  std::string buffer(4 * kKiB, '\0');
  const auto at = os::ReadableFile(script).read(0, buffer).find(statement);
  if (at != std::string_view::npos)
    std::fstream(script).seekp(static_cast<std::streamoff>(at)) << "--";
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
  run(connected("pg_dump", {"--format=custom", "--file=" + file.string()}));
}

void DatabaseTools::load_from(const fs::path& file, const fs::path& script) const {
  run({.program = postgres_program("pg_restore"),
       .arguments = {"--no-owner", "--no-privileges", "--file=" + script.string(), file}});
  comment_out(script, "SET transaction_timeout");  // PostgreSQL before 17 rejects it.
  run(connected("psql", {"--no-psqlrc", "--quiet", "--output=/dev/null", "--single-transaction",
                         "--set=ON_ERROR_STOP=on", "--file=" + script.string()}));
  fs::remove(script);
}

os::Launch DatabaseTools::connected(const char* program, std::vector<std::string> arguments) const {
  arguments.emplace_back("--no-password");
  os::Launch launch{.program = postgres_program(program), .arguments = std::move(arguments)};
  add_connection(launch, connection_);
  return launch;
}

}  // namespace foldpost
