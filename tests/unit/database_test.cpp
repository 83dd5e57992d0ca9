#include <doctest/doctest.h>

#include <latch>

#include "common/server/database/database.hpp"
#include "common/server/database/migrate.hpp"
#include "common/server/database/private_postgres.hpp"
#include "common/server/database/writer.hpp"
#include "work_server/scheduling/groups.hpp"
#include "work_server/scheduling/shared_scheduler.hpp"

namespace foldpost {
namespace {

void add_row(Transaction& tx, std::int64_t number, std::vector<std::int64_t>& told) {
  tx.after_commit([&told, number] { told.push_back(number); });
  tx.execute("INSERT INTO numbers VALUES ($1)", number);
}

void check_savepoints(Database& database) {
  database.transact_blocking(
      [](Transaction& tx) { tx.run_script("CREATE TABLE numbers (number bigint PRIMARY KEY)"); });
  std::vector<std::int64_t> told;
  const auto add_two_with_one_twice = [&](Transaction& tx) {
    add_row(tx, 2, told);
    add_row(tx, 1, told);
  };
  const auto ignore_a_failure = [&](Transaction& tx) {
    CHECK_THROWS_AS(add_two_with_one_twice(tx), DatabaseError);
  };
  database.transact_blocking([&](Transaction& tx) {
    add_row(tx, 1, told);
    const std::int64_t before = tx.write_number();
    CHECK_THROWS_AS(tx.in_savepoint(add_two_with_one_twice), DatabaseError);
    CHECK_THROWS_AS(tx.in_savepoint(ignore_a_failure), DatabaseError);
    CHECK(tx.write_number() != before);
    tx.in_savepoint([&](Transaction& part) { add_row(part, 3, told); });
  });
  CHECK_THROWS_AS(database.transact_blocking(ignore_a_failure), DatabaseError);

  CHECK(told == std::vector<std::int64_t>{1, 3});
  CHECK(told == database.read_blocking([](Transaction& tx) {
    return tx.column<std::int64_t>("SELECT number FROM numbers ORDER BY number");
  }));
}

void check_nested_savepoints(Database& database) {
  std::vector<std::int64_t> told;
  std::vector<std::int64_t> undone;
  const auto add = [&](Transaction& tx, std::int64_t number) {
    tx.after_failure([&undone, number] { undone.push_back(number); });
    add_row(tx, number, told);
    tx.before_commit(std::to_string(number % 2),
                     [&, number](Transaction& last) { add_row(last, 10 * number, told); });
  };
  database.transact_blocking([&](Transaction& tx) {
    tx.in_savepoint([&](Transaction& part) { add(part, 4); });
    CHECK_THROWS(tx.in_savepoint([&](Transaction& part) {
      add(part, 5);
      part.in_savepoint([&](Transaction& inner) { add(inner, 6); });
      throw Error("this part fails");
    }));
    tx.in_savepoint([&](Transaction& part) { add(part, 7); });
    add(tx, 8);
  });
  CHECK_THROWS(database.transact_blocking([&](Transaction& tx) {
    add(tx, 9);
    tx.before_commit("fail", [&](Transaction& last) { add_row(last, 4, told); });
  }));

  CHECK(undone == std::vector<std::int64_t>{6, 5, 9});
  CHECK(told == std::vector<std::int64_t>{4, 7, 8, 40, 70});
  CHECK(told == database.read_blocking([](Transaction& tx) {
    return tx.column<std::int64_t>("SELECT number FROM numbers WHERE number > 3 ORDER BY number");
  }));
}

void check_shared_savepoint(const std::string& connection, Database& database) {
  std::vector<std::int64_t> told;
  std::vector<std::int64_t> failed;
  std::latch all_wait(1);
  Writer writer(connection);
  writer.add([&](Transaction& /*tx*/) { all_wait.wait(); }, [](const std::exception_ptr&) {});
  for (const std::int64_t number : {101, 102, 1, 103}) {
    writer.add([&told, number](Transaction& tx) { add_row(tx, number, told); },
               [&failed, number](const std::exception_ptr& failure) {
                 if (failure) failed.push_back(number);
               },
               WritePlace::repeatable);
  }
  all_wait.count_down();
  writer.catch_up();

  CHECK(failed == std::vector<std::int64_t>{1});
  CHECK(told == std::vector<std::int64_t>{101, 102, 103});
  CHECK(told == database.read_blocking([](Transaction& tx) {
    return tx.column<std::int64_t>("SELECT number FROM numbers WHERE number > 100 ORDER BY number");
  }));
}

void check_scheduler(Database& database) {
  database.transact_blocking([](Transaction& tx) { prepare_database(tx, "origin", {}); });
  SharedScheduler scheduler(24h, 5min, {});
  const auto knows_the_group = [&] {
    return scheduler.with(
        [](const Scheduler& locked) { return locked.books.tree().find("physics").has_value(); });
  };
  const auto add_and_fail = [&](Transaction& tx) {
    groups::change(tx, "physics", {});
    scheduler.reload(tx, std::nullopt, {});
    throw Error("no commit");
  };
  CHECK_THROWS(database.transact_blocking(add_and_fail));
  CHECK(!knows_the_group());

  // As if that commit had been made, and only its answer lost.
  database.transact_blocking([](Transaction& tx) { groups::change(tx, "physics", {}); });
  database.transact_blocking(
      [&](Transaction& tx) { scheduler.repeat_unconfirmed_reloads(tx, {}); });
  CHECK(knows_the_group());
}

}  // namespace

TEST_CASE("failed work is undone alone, and nothing in memory follows it") {
  const os::ScratchFolder folder(fs::temp_directory_path());
  const PrivatePostgres postgres(os::real_disk(), folder.path() / "postgres", {});
  Database database(postgres.connection_string());
  check_savepoints(database);
  check_nested_savepoints(database);
  check_shared_savepoint(postgres.connection_string(), database);
  check_scheduler(database);
}

}  // namespace foldpost
