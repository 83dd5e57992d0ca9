#include "common/delivery/dispatcher.hpp"

#include "tests/unit/samples.hpp"

namespace foldpost {
namespace {

using Ending = Dispatcher::Ending;

struct Sender {
  TicketId add(const std::string& origin) {
    const auto id = random_id<TicketId>();
    dispatcher.add(id, origin);
    return id;
  }
  /// With no server if nothing may start.
  Dispatcher::Attempt start() {
    return dispatcher.start(directory, waits, now, random).value_or(Dispatcher::Attempt{});
  }
  void fail(const Dispatcher::Attempt& attempt) {
    waits[attempt.server].fail(now, random);
    finish(attempt, Ending::failed);
  }
  void finish(const Dispatcher::Attempt& attempt, Ending ending) {
    dispatcher.finish(attempt, ending, now, random);
  }

  Directory directory = samples::directory();
  Dispatcher dispatcher;
  ServerWaits waits;
  Instant now;
  Random random = samples::seeded(1);
};

}  // namespace

TEST_CASE("a result goes to its origin, then to the collectors in a random order") {
  std::map<std::string, int> first_collector;
  for (int seed = 0; seed < 100; ++seed) {
    Sender sender{.random = samples::seeded(seed)};
    sender.add("origin");
    std::vector<std::string> order;
    for (auto attempt = sender.start(); !attempt.server.empty(); attempt = sender.start()) {
      order.push_back(attempt.server);
      sender.fail(attempt);
    }
    REQUIRE(order.size() == 3);
    CHECK(order[0] == "origin");
    ++first_collector[order[1]];
  }
  CHECK(first_collector["east"] > 30);
  CHECK(first_collector["west"] > 30);
}

TEST_CASE("an hour's attempts on dead servers do not grow with the queue") {
  for (const int queued : {1, 300}) {
    Sender sender;
    for (int each = 0; each < queued; ++each) sender.add("origin");
    std::map<std::string, int> attempts;
    for (; sender.now < Instant(1h); sender.now += 5s) {
      for (auto attempt = sender.start(); !attempt.server.empty(); attempt = sender.start()) {
        ++attempts[attempt.server];
        sender.fail(attempt);
      }
    }
    REQUIRE(attempts.size() == 3);
    for (const auto& [server, count] : attempts) CHECK(count <= 18);
    CHECK(std::cmp_equal(sender.dispatcher.size(), queued));
  }
}

TEST_CASE("an origin that is slow to fail does not keep a result from the collectors") {
  Sender sender;
  sender.add("origin");
  sender.fail(sender.start());
  sender.now += 1h;
  CHECK(sender.start().server != "origin");
}

TEST_CASE("a server that hangs delays no other origin's result") {
  Sender sender;
  sender.add("origin");
  sender.add("origin");
  const TicketId elsewhere = sender.add("other");
  CHECK(sender.start().server == "origin");
  CHECK(sender.start().ticket == elsewhere);
  CHECK(sender.start().server.empty());
}

TEST_CASE("a result that nobody takes does not block the next") {
  Sender sender;
  sender.add("other");
  const TicketId next = sender.add("other");
  sender.fail(sender.start());
  sender.now += 1h;
  const auto attempt = sender.start();
  CHECK(attempt.ticket == next);
  sender.finish(attempt, Ending::settled);
  CHECK(sender.dispatcher.size() == 1);
}

TEST_CASE("declined results share one wait, which a new result does not wait for") {
  Sender sender;
  for (int each = 0; each < 50; ++each) sender.add("other");
  int attempts = 0;
  for (; sender.now < Instant(1h); sender.now += 1s) {
    for (auto attempt = sender.start(); !attempt.server.empty(); attempt = sender.start()) {
      ++attempts;
      sender.finish(attempt, Ending::declined);
    }
  }
  CHECK(attempts > 50);
  CHECK(attempts < 60);
  const TicketId fresh = sender.add("other");
  CHECK(sender.start().ticket == fresh);
}

TEST_CASE("a retired origin's results go straight to its collectors") {
  Sender sender;
  sender.directory.servers[0].keys[0].retired = true;
  sender.add("origin");
  CHECK(sender.directory.servers[0].is_collected_by(sender.start().server));
}

TEST_CASE("an attempt uploads at most twice, and a forward takes no refusal") {
  Parcel result = samples::parcel();
  const Directory directory = samples::directory();
  const auto ends_in_retry = [](const auto& step) {
    const auto* ended = std::get_if<Delivery>(&step);
    return ended != nullptr && std::holds_alternative<RetryAfter>(*ended);
  };
  Handover handover(result);
  CHECK(std::get<SendFrom>(handover.next(SendFrom{.offset = 400}, directory)).offset == 400);
  CHECK(std::get<SendFrom>(handover.next(SendFrom{}, directory)).offset == 0);
  CHECK(ends_in_retry(handover.next(SendFrom{}, directory)));
  CHECK(ends_in_retry(Handover(result).next(SendFrom{.offset = 501}, directory)));

  const auto refusal = Signed<Refusal>::sign(
      {.ticket = result.ticket->id, .manifest = result.manifest.hash(), .server = "origin"},
      samples::key_of("origin"));
  CHECK_FALSE(ends_in_retry(Handover(result).next(refusal, directory)));
  result.receipt = samples::receipt(result, "east", 1h, 1);
  CHECK(ends_in_retry(Handover(result).next(refusal, directory)));
}

}  // namespace foldpost
