#include "tests/power_cut/commits.hpp"

#include <dlfcn.h>
#include <libpq-fe.h>

namespace foldpost {
namespace {

struct Watched {
  std::map<std::string, std::string> statements;
  /// What the open transaction has written.
  std::string kind;
  bool is_committing = false;
};

Watched& watched(const PGconn* connection) {
  static std::mutex mutex;
  static std::map<const PGconn*, Watched> all;
  const std::scoped_lock lock(mutex);
  return all[connection];
}

void note_statement(Watched& session, const std::string& text) {
  if (text.starts_with("BEGIN")) session.kind.clear();
  if (text.contains("INSERT INTO") && session.kind.empty()) session.kind = "records";
  if (text.contains("INSERT INTO results") || text.contains("UPDATE results"))
    session.kind = "results";
  session.is_committing = text == "COMMIT" && !session.kind.empty();
  if (session.is_committing) the_disk()->step("commit of " + session.kind, session.kind);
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
extern "C" int PQsendPrepare(PGconn* conn, const char* stmtName, const char* query, int nParams,
                             const Oid* paramTypes) {
  foldpost::watched(conn).statements[stmtName] = query;
  return foldpost::real<&PQsendPrepare>("PQsendPrepare")(conn, stmtName, query, nParams,
                                                         paramTypes);
}

extern "C" int PQsendQueryPrepared(PGconn* conn, const char* stmtName, int nParams,
                                   const char* const* paramValues, const int* paramLengths,
                                   const int* paramFormats, int resultFormat) {
  auto& session = foldpost::watched(conn);
  foldpost::note_statement(session, session.statements.at(stmtName));
  return foldpost::real<&PQsendQueryPrepared>("PQsendQueryPrepared")(
      conn, stmtName, nParams, paramValues, paramLengths, paramFormats, resultFormat);
}

extern "C" PGresult* PQgetResult(PGconn* conn) {
  PGresult* const result = foldpost::real<&PQgetResult>("PQgetResult")(conn);
  auto& session = foldpost::watched(conn);
  if (PQresultStatus(result) == PGRES_PIPELINE_SYNC &&
      std::exchange(session.is_committing, false)) {
    foldpost::the_disk()->step("acting on " + session.kind, session.kind);
  }
  return result;
}
// NOLINTEND(readability-identifier-naming)
