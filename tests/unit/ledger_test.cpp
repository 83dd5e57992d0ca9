#include "tests/unit/samples.hpp"

namespace foldpost {
namespace {

Envelope verdict(const Parcel& result, const Hash& manifest, Outcome outcome, Duration after) {
  return Signed<Verdict>::sign({.ticket = result.ticket->id,
                                .manifest = manifest,
                                .judged_at = samples::kIssuedAt + after,
                                .outcome = outcome},
                               samples::key_of("origin"))
      .envelope();
}

/// The points, having checked that every order of the records gives the same entry.
std::int64_t points_in_any_order(const Parcel& result, std::vector<Envelope> records) {
  std::ranges::sort(records, {}, &Envelope::hash);
  const auto entry = settle(samples::history_of(result, records));
  while (std::ranges::next_permutation(records, {}, &Envelope::hash).found) {
    REQUIRE((settle(samples::history_of(result, records)) == entry));
  }
  return entry.value_or(LedgerEntry{.points = -1}).points;
}

}  // namespace

TEST_CASE("the ledger is a function of the set of a ticket's records") {
  const Parcel result = samples::parcel();
  const Hash& first = result.manifest.hash();
  const Hash second = sha256("another manifest");
  const auto receipt = [&](const char* server, Duration after, std::int64_t points,
                           const Hash& manifest) {
    return samples::receipt(result, server, after, points, manifest).envelope();
  };

  SUBCASE("a ticket alone has no entry") {
    CHECK_FALSE(settle(samples::history_of(result)));
  }
  SUBCASE("the earliest receipt counts, once") {
    CHECK(points_in_any_order(
              result,
              {receipt("east", 2h, 20, first), receipt("west", 1h, 30, first),
               receipt("origin", 3h, 10, first), verdict(result, first, Outcome::used, 4h)}) == 30);
  }
  SUBCASE("a tie goes to the lower hash") {
    const Envelope east = receipt("east", 1h, 1, first);
    const Envelope west = receipt("west", 1h, 2, first);
    CHECK(points_in_any_order(result, {east, west}) == (east.hash() < west.hash() ? 1 : 2));
  }
  SUBCASE("only the manifest that the origin got first counts") {
    CHECK(points_in_any_order(result,
                              {receipt("east", 1h, 99, second), receipt("origin", 3h, 10, first),
                               verdict(result, second, Outcome::invalid, 2h)}) == 10);
  }
  SUBCASE("a result that was not needed is credited") {
    CHECK(points_in_any_order(result, {receipt("origin", 1h, 10, first),
                                       verdict(result, first, Outcome::not_needed, 2h)}) == 10);
  }
  SUBCASE("nothing counts after an invalid verdict") {
    CHECK(points_in_any_order(result,
                              {receipt("east", 1h, 10, first), receipt("west", 1h, 99, second),
                               verdict(result, first, Outcome::used, 2h),
                               verdict(result, first, Outcome::invalid, 3h)}) == 0);
  }
}

}  // namespace foldpost
