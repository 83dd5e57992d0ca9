#include "common/server/database/postgres_tools.hpp"

#include <spdlog/spdlog.h>

#include <fstream>
#include <iomanip>
#include <pqxx/connection>
#include <sstream>

#include "common/os/event.hpp"
#include "common/os/process.hpp"
#include "common/server/database/private_postgres.hpp"

namespace foldpost {
namespace {

/// Any user can read a command line, so a password goes by the environment.
void add_connection(os::Launch& launch, const std::string& connection) try {
  const pqxx::internal::connection_string_parser parser(connection.c_str());
  const auto [keys, values] = parser.parse();
  std::ostringstream text;
  for (const auto& [key, value] : std::views::zip(keys, values)) {
    if (std::string_view(key) == "password") {
      launch.environment["PGPASSWORD"] = value;
    } else {
      text << key << '=' << std::quoted(value, '\'') << ' ';
    }
  }
  launch.arguments.push_back("--dbname=" + text.str());
} catch (const pqxx::failure&) {
  throw BadInput("the setting 'database' is not a libpq connection string");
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

void wait_while_starting(const std::string& connection, const std::stop_token& stop) {
  constexpr int kRejectsConnections = 1;
  os::Launch ping{.program = postgres_program("pg_isready"), .arguments = {"--quiet"}};
  add_connection(ping, connection);
  for (bool said = false; os::Process(ping).wait().code == kRejectsConnections; said = true) {
    if (stop.stop_requested()) throw Error("stopped before PostgreSQL was ready");
    if (!said) spdlog::info("waiting for PostgreSQL, which takes no connections just now");
    os::pause_for(200ms, stop);
  }
}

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
