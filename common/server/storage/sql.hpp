#pragma once

// SQL with bound parameters and typed rows. libpq stays behind this header.

#include <any>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "common/base/json.hpp"

namespace foldpost {

/// A bytea column.
struct Binary {
  std::string bytes;
};

struct SqlParameter {
  /// Empty for NULL.
  std::optional<std::string> value;
  bool binary = false;
};

/// Ids are bytea, times are bigint, and described structs are json.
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

using SqlField = std::optional<std::string_view>;

template <class T>
T from_sql(const SqlField& field) {
  if constexpr (kIsA<T, std::optional>) {
    return field ? T(from_sql<typename T::value_type>(field)) : std::nullopt;
  } else {
    if (!field) throw Error("the database gave NULL where a value was due");
    constexpr std::size_t kHexPrefix = 2;
    if constexpr (std::is_same_v<T, Binary>) {
      return {from_hex(field->substr(kHexPrefix), (field->size() - kHexPrefix) / 2)};
    } else if constexpr (AnyId<T>) {
      return T::parse(field->substr(kHexPrefix));
    } else if constexpr (std::is_same_v<T, std::string>) {
      return std::string(*field);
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

/// Statement text. Only a literal converts, so nobody's input can become SQL.
struct Sql {
  consteval Sql(const char* literal) : text(literal) {}  // NOLINT(google-explicit-constructor)
  const char* text;
};

class DatabaseError : public Error {
 public:
  using Error::Error;
};

class Transaction {
 public:
  virtual ~Transaction() = default;

  /// Waits for no answer, which saves a round trip: if it fails, the next call that does wait
  /// throws, or else the commit.
  template <class... Parameters>
  void execute(Sql sql, const Parameters&... parameters) {
    send(sql, bind(parameters...));
  }

  /// Gives the number of rows changed.
  template <class... Parameters>
  [[nodiscard]] std::int64_t change(Sql sql, const Parameters&... parameters) {
    send(sql, bind(parameters...));
    return receive({});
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
    send(sql, bind(parameters...));
    receive([&](const std::vector<SqlField>& row) {
      auto field = row.begin();
      std::apply(take, std::tuple<Columns...>{from_sql<Columns>(*field++)...});
    });
  }

  /// The first row, if there is one.
  template <class... Columns, class... Parameters>
  std::optional<std::tuple<Columns...>> row(Sql sql, const Parameters&... parameters) {
    auto all = rows<Columns...>(sql, parameters...);
    if (all.empty()) return std::nullopt;
    return std::move(all.front());
  }

  /// The first column of the first row, if there is one.
  template <class T, class... Parameters>
  std::optional<T> find(Sql sql, const Parameters&... parameters) {
    return row<T>(sql, parameters...).transform([](auto found) {
      return std::get<0>(std::move(found));
    });
  }

  /// For a query that always gives a row.
  template <class T, class... Parameters>
  T value(Sql sql, const Parameters&... parameters) {
    auto found = find<T>(sql, parameters...);
    if (!found) throw Error("the database has no row for: {}", sql.text);
    return *std::move(found);
  }

  /// Several statements with no parameters: a migration.
  virtual void run_script(std::string_view script) = 0;
  /// Calls `action` once the transaction is durable, and not if it fails.
  virtual void after_commit(std::function<void()> action) = 0;
  /// Where the journal keeps what it has read, until the transaction ends or a part is undone. Null
  /// unless this is the writer, as others could then change it meanwhile.
  virtual std::any* memory() = 0;

 protected:
  using TakeRow = std::function<void(const std::vector<SqlField>&)>;

  virtual void send(Sql sql, const std::vector<SqlParameter>& parameters) = 0;
  /// Waits for all that was sent. Gives the last statement's rows, and the number that it changed.
  virtual std::int64_t receive(const TakeRow& take) = 0;

 private:
  // Not a braced list in the call itself: GCC leaks that when the call throws.
  template <class... Parameters>
  static std::vector<SqlParameter> bind(const Parameters&... parameters) {
    std::vector<SqlParameter> bound;
    (bound.push_back(to_sql(parameters)), ...);
    return bound;
  }
};

}  // namespace foldpost
