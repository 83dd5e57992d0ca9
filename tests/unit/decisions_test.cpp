#include "client/fetch/ticket_requester.hpp"
#include "common/server/intake/offer_rules.hpp"
#include "tests/unit/samples.hpp"
#include "work_server/issuing/heartbeats.hpp"

namespace foldpost {

using samples::kIssuedAt;

TEST_CASE("a result is taken up to its deadline, and later only with an earlier receipt") {
  const Parcel result = samples::parcel();
  const auto ruling = [&](const TicketHistory& history, Duration after) {
    return rule_on(result, history, std::nullopt, "origin", kIssuedAt + after);
  };
  CHECK(std::holds_alternative<TakeFiles>(ruling(samples::history_of(result), 48h)));
  CHECK(std::get<Fault>(ruling(samples::history_of(result), 48h + 1ms)).code == FaultCode::late);

  const auto forwarded =
      samples::history_of(result, {samples::receipt(result, "east", 2h, 233'345).envelope()});
  CHECK(std::holds_alternative<TakeFiles>(ruling(forwarded, 900h)));
  CHECK(receipt_for(result, forwarded, "origin", kIssuedAt + 900h).points == 233'345);
}

TEST_CASE("a forward is never late") {
  Parcel result = samples::parcel();
  const auto receipt = samples::receipt(result, "west", 49h, 55'000);
  result.receipt = receipt;
  const auto history = samples::history_of(result, {receipt.envelope()});
  CHECK(std::holds_alternative<TakeFiles>(
      rule_on(result, history, std::nullopt, "origin", kIssuedAt + 50h)));
}

TEST_CASE("a collector whose clock is before the ticket's issue pays no bonus for it") {
  const Parcel result = samples::parcel();
  const Ruling ruling =
      rule_on(result, samples::history_of(result), std::nullopt, "east", kIssuedAt - 72h);
  CHECK(std::get<Fault>(ruling).code == FaultCode::cannot_judge);
}

TEST_CASE("a server repeats its receipt only while it has the files") {
  const Parcel result = samples::parcel();
  const auto history =
      samples::history_of(result, {samples::receipt(result, "east", 1h, 5).envelope()});
  CHECK(std::holds_alternative<Signed<Receipt>>(
      rule_on(result, history, result.manifest.hash(), "east", kIssuedAt)));
  CHECK(
      std::holds_alternative<TakeFiles>(rule_on(result, history, std::nullopt, "east", kIssuedAt)));
  CHECK(
      std::holds_alternative<TakeFiles>(rule_on(result, history, std::nullopt, "west", kIssuedAt)));
}

TEST_CASE("only the origin and its collectors take a result") {
  const Offer offer = samples::parcel().offer();
  const PublicKey host = samples::key_of("host").public_key();
  CHECK(authenticate(offer, host, "west", samples::directory()).has_value());
  CHECK(authenticate(offer, host, "other", samples::directory()).error().code ==
        FaultCode::cannot_judge);
}

TEST_CASE("an indivisible unit is asked back only once it can earn nothing") {
  Ticket ticket = samples::ticket();
  const auto asked_back = [&](bool superseded, Duration after) {
    return answer_heartbeat(ticket, superseded, 5min, kIssuedAt + after).hand_back.has_value();
  };
  CHECK_FALSE(asked_back(false, 47h));
  CHECK(asked_back(false, 47h + 55min));
  CHECK(asked_back(true, 1h));
  ticket.unit.divisible = false;
  CHECK_FALSE(asked_back(true, 47h + 55min));
  CHECK(asked_back(false, 49h));
}

TEST_CASE("work servers are asked first in proportion to their shares") {
  Directory directory = samples::directory();
  directory.servers[0].share = 3;
  Random random = samples::seeded(1);
  int origin_first = 0;
  for (int draw = 0; draw < 4000; ++draw) {
    const auto order = order_by_share(directory, random);
    REQUIRE(order.size() == 2);
    origin_first += order[0] == "origin" ? 1 : 0;
  }
  CHECK(std::abs(origin_first - 3000) < 100);
}

TEST_CASE("a unit holds the frames after its first step, up to its last") {
  const Unit unit{.first_step = 100, .steps = 250, .frame_steps = 100};
  CHECK(unit.frames_in(0) == 0);
  CHECK(unit.frames_in(99) == 0);
  CHECK(unit.frames_in(100) == 1);
  CHECK(unit.frames_in(250) == 2);
}

}  // namespace foldpost
