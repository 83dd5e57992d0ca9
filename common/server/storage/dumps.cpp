#include "common/server/storage/dumps.hpp"

#include <libpq-fe.h>
#include <fstream>
#include <iomanip>
#include <sstream>
#include "common/os/process.hpp"
#include "common/server/storage/private_postgres.hpp"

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

void run_tool(const os::Launch& launch) {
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

void run_connected(const std::string& connection, const char* program,
                   std::vector<std::string> arguments) {
  arguments.emplace_back("--no-password");
  os::Launch launch{.program = postgres_program(program), .arguments = std::move(arguments)};
  add_connection(launch, connection);
  run_tool(launch);
}

}  // namespace

void dump_database(const std::string& connection, const fs::path& file) {
  run_connected(connection, "pg_dump", {"--format=custom", "--file=" + file.string()});
}

void load_database(const std::string& connection, const fs::path& file, const fs::path& script) {
  run_tool({.program = postgres_program("pg_restore"),
            .arguments = {"--no-owner", "--no-privileges", "--file=" + script.string(), file}});
  comment_out(script, "SET transaction_timeout");  // PostgreSQL before 17 rejects it.
  run_connected(connection, "psql",
                {"--no-psqlrc", "--quiet", "--output=/dev/null", "--single-transaction",
                 "--set=ON_ERROR_STOP=on", "--file=" + script.string()});
  fs::remove(script);
}

}  // namespace foldpost
