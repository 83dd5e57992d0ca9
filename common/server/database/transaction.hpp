#pragma once

// SQL with bound parameters and typed rows. libpqxx is slow to compile, so only this folder
// includes it.

#include <functional>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "common/base/json.hpp"

namespace pqxx {
class transaction_base;  // NOLINT(readability-identifier-naming)
}

namespace foldpost {

/// A bytea parameter.
struct Binary {
  std::string bytes;
};

struct SqlParameter {
  /// Empty for NULL.
  std::optional<std::string> value;
  bool binary = false;
};

/// Ids are bytea, times are bigint, and structs are json.
template <class T>
SqlParameter to_sql(const T& value) {
  if constexpr (kIsA<T, std::optional>) {
    return value ? to_sql(*value) : SqlParameter{};
  } else if constexpr (std::is_same_v<T, Binary>) {
    return {.value = value.bytes, .binary = true};
  } else if constexpr (AnyId<T>) {
    return {.value = std::string(value.bytes()), .binary = true};
  } else if constexpr (std::is_convertible_v<T, std::string_view>) {
    return {.value = std::string(value)};
  } else {
    return {.value = encode(value)};
  }
}

/// Empty for NULL. A bytea is its bytes.
using SqlField = std::optional<std::string>;

/// A struct is json.
template <class T>
T from_sql(SqlField& field) {
  if constexpr (kIsA<T, std::optional>) {
    return field ? T(from_sql<typename T::value_type>(field)) : std::nullopt;
  } else {
    if (!field) throw Error("the database gave NULL where a value was due");
    if constexpr (AnyId<T>) {
      return T::from_bytes(*field);
    } else if constexpr (std::is_same_v<T, std::string>) {
      return *std::move(field);
    } else if constexpr (std::is_same_v<T, std::int64_t>) {
      return parse_integer("a column", *field);
    } else if constexpr (std::is_enum_v<T>) {
      return parse_enum<T>(*field);
    } else if constexpr (std::is_same_v<T, bool>) {
      return *field == "t";
    } else {
      return decode<T>(*field);
    }
  }
}

/// Fills a struct from `row[next]` on: a column for each member, and for each member of a member.
template <class T>
void take_columns(T& value, std::vector<SqlField>& row, std::size_t& next) {
  if constexpr (requires { T::value_type::kIsStoredApart; }) {
    value.reset();
  } else if constexpr (std::is_aggregate_v<T>) {
    boost::pfr::for_each_field(value, [&](auto& member) { take_columns(member, row, next); });
  } else {
    value = from_sql<T>(row.at(next++));
  }
}

/// Statement text. Only a literal converts, so nobody's input can become SQL.
struct Sql {
  consteval Sql(const char* literal) : text(literal) {}  // NOLINT(google-explicit-constructor)
  const char* text;
};

class DatabaseError : public Error {
 public:
  using Error::Error;
};

class Connection;

/// Runs statements in one of a connection's transactions. A failure throws DatabaseError.
class Transaction {
 public:
  using Work = std::function<void(Transaction&)>;

  template <class... Parameters>
  void execute(Sql sql, const Parameters&... parameters) {
    run(sql, bind(parameters...), {});
  }

  /// Gives the number of rows changed.
  template <class... Parameters>
  [[nodiscard]] std::int64_t change(Sql sql, const Parameters&... parameters) {
    return run(sql, bind(parameters...), {});
  }

  /// The first column of every row.
  template <class T, class... Parameters>
  std::vector<T> column(Sql sql, const Parameters&... parameters) {
    std::vector<T> values;
    for_each<T>([&](T value) { values.push_back(std::move(value)); }, sql, parameters...);
    return values;
  }

  template <class... Columns, class... Parameters>
  std::vector<std::tuple<Columns...>> rows(Sql sql, const Parameters&... parameters) {
    std::vector<std::tuple<Columns...>> typed;
    for_each<Columns...>([&](Columns... row) { typed.emplace_back(std::move(row)...); }, sql,
                         parameters...);
    return typed;
  }

  /// Calls `take` with the columns of each row, and keeps none.
  template <class... Columns, class Take, class... Parameters>
  void for_each(const Take& take, Sql sql, const Parameters&... parameters) {
    run(sql, bind(parameters...), [&](std::vector<SqlField>& row) {
      auto field = row.begin();
      std::apply(take, std::tuple<Columns...>{from_sql<Columns>(*field++)...});
    });
  }

  /// The first row, if there is one.
  template <class... Columns, class... Parameters>
  std::optional<std::tuple<Columns...>> row(Sql sql, const Parameters&... parameters) {
    return first_of(rows<Columns...>(sql, parameters...));
  }

  /// The first column of the first row, if there is one.
  template <class T, class... Parameters>
  std::optional<T> find(Sql sql, const Parameters&... parameters) {
    return first_of(column<T>(sql, parameters...));
  }

  /// For a query that always gives a row.
  template <class T, class... Parameters>
  T value(Sql sql, const Parameters&... parameters) {
    auto found = find<T>(sql, parameters...);
    if (!found) throw Error("the database has no row for: {}", sql.text);
    return *std::move(found);
  }

  /// Each row as a struct, whose members are the columns in order.
  template <class T, class... Parameters>
  std::vector<T> rows_as(Sql sql, const Parameters&... parameters) {
    std::vector<T> found;
    run(sql, bind(parameters...), [&](std::vector<SqlField>& row) {
      std::size_t next = 0;
      take_columns(found.emplace_back(), row, next);
    });
    return found;
  }

  template <class T, class... Parameters>
  std::optional<T> row_as(Sql sql, const Parameters&... parameters) {
    return first_of(rows_as<T>(sql, parameters...));
  }

  /// Several statements with no parameters: a migration.
  void run_script(std::string_view script);
  /// If `work` throws, only what it did is undone.
  void in_savepoint(const Work& work);
  /// Calls `action` once the transaction is durable, and not if it fails.
  void after_commit(std::function<void()> action) { actions_.push_back(std::move(action)); }

  /// Calls `action` if the work so far is undone, or if its commit is not confirmed.
  void after_failure(std::function<void()> action) { undoings_.push_back(std::move(action)); }
  /// Runs `work` last before the commit, and only once however many ask for it by this `name`.
  void before_commit(std::string name, Work work);

  /// For work whose `after_commit` actions the next write must see: no later write joins its
  /// commit.
  void commit_next() { commits_next_ = true; }
  [[nodiscard]] bool commits_next() const { return commits_next_ || has_failed_; }
  /// While this stays the same, only this transaction has changed the database, and none of its
  /// changes has been undone. Throws unless it holds the writers' lock.
  [[nodiscard]] std::int64_t write_number() const;

 private:
  friend class Connection;
  using TakeRow = std::function<void(std::vector<SqlField>&)>;

  Transaction(Connection& connection, pqxx::transaction_base& open)
      : connection_(connection), open_(open) {}

  void lock_for_writing();
  void require_no_failure() const;
  void commit();
  /// Calls all but the first `kept` of what was given to `after_failure`, latest first.
  void undo_in_memory(std::size_t kept);
  /// Gives the number of rows changed.
  std::int64_t run(Sql sql, const std::vector<SqlParameter>& parameters, const TakeRow& take);

  template <class T>
  static std::optional<T> first_of(std::vector<T> all) {
    return all.empty() ? std::optional<T>() : std::make_optional(std::move(all.front()));
  }

  // Not a braced list in the call itself: GCC leaks that when the call throws.
  template <class... Parameters>
  static std::vector<SqlParameter> bind(const Parameters&... parameters) {
    std::vector<SqlParameter> bound;
    (bound.push_back(to_sql(parameters)), ...);
    return bound;
  }

  Connection& connection_;
  pqxx::transaction_base& open_;
  std::vector<std::function<void()>> actions_;
  std::vector<std::function<void()>> undoings_;
  std::vector<std::pair<std::string, Work>> last_works_;
  /// How many calls of `in_savepoint` are under way, and whether one has ended since the last
  /// began.
  int depth_ = 0;
  bool has_spent_savepoint_ = false;
  std::optional<std::int64_t> write_number_;
  bool commits_next_ = false;
  bool has_failed_ = false;
};

}  // namespace foldpost
