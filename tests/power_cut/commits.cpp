#include "tests/power_cut/commits.hpp"

#include <dlfcn.h>
#include <libpq-fe.h>

namespace foldpost {
namespace {

struct Watched {
  std::map<std::string, std::string> statements;
  /// What the open transaction has written.
  std::string kind;
};

Watched& watched(const PGconn* connection) {
  static std::mutex mutex;
  static std::map<const PGconn*, Watched> all;
  const std::scoped_lock lock(mutex);
  return all[connection];
}

void note_statement(Watched& session, std::string_view text) {
  if (text.contains("INSERT INTO") && session.kind.empty()) session.kind = "records";
  if (text.contains("INSERT INTO results") || text.contains("UPDATE results"))
    session.kind = "results";
}

template <auto Function>
auto real(const char* name) {
  static const auto found = reinterpret_cast<decltype(Function)>(::dlsym(RTLD_NEXT, name));
  return found;
}

}  // namespace

std::unique_ptr<VolatileDisk>& the_disk() {
  static std::unique_ptr<VolatileDisk> disk;
  return disk;
}

}  // namespace foldpost

// NOLINTBEGIN(readability-identifier-naming): libpq's names
extern "C" PGresult* PQprepare(PGconn* conn, const char* stmtName, const char* query, int nParams,
                               const Oid* paramTypes) {
  foldpost::watched(conn).statements[stmtName] = query;
  return foldpost::real<&PQprepare>("PQprepare")(conn, stmtName, query, nParams, paramTypes);
}

extern "C" PGresult* PQexecPrepared(PGconn* conn, const char* stmtName, int nParams,
                                    const char* const* paramValues, const int* paramLengths,
                                    const int* paramFormats, int resultFormat) {
  auto& session = foldpost::watched(conn);
  foldpost::note_statement(session, session.statements.at(stmtName));
  return foldpost::real<&PQexecPrepared>("PQexecPrepared")(
      conn, stmtName, nParams, paramValues, paramLengths, paramFormats, resultFormat);
}

extern "C" PGresult* PQexec(PGconn* conn, const char* query) {
  const std::string_view text = query;
  std::string& kind = foldpost::watched(conn).kind;
  if (text.starts_with("BEGIN")) kind.clear();
  const bool is_step = text == "COMMIT" && !kind.empty();
  if (is_step) foldpost::the_disk()->step("commit of " + kind, kind);
  PGresult* const result = foldpost::real<&PQexec>("PQexec")(conn, query);
  if (is_step) foldpost::the_disk()->step("acting on " + kind, kind);
  return result;
}
// NOLINTEND(readability-identifier-naming)
