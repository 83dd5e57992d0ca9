#pragma once

#include <doctest/doctest.h>

#include "common/crypto/random.hpp"
#include "common/delivery/handover.hpp"
#include "common/records/ledger.hpp"

/// The expression throws BadInput whose message holds `text`.
#define CHECK_REJECTED(expression, text) \
  CHECK_THROWS_WITH_AS(std::ignore = (expression), doctest::Contains(text), foldpost::BadInput)

namespace foldpost::samples {

inline constexpr Time kIssuedAt{1'800'000'000'000ms};

/// The same name always gives the same key.
inline PrivateKey key_of(std::string_view name) {
  return PrivateKey::from_seed(sha256(name).bytes());
}

/// The work servers "origin" and "other"; "east" and "west" collect for "origin".
inline Directory directory() {
  const auto entry = [](const std::string& name, Role role, std::vector<std::string> collectors) {
    return ServerEntry{.name = name,
                       .role = role,
                       .url = fmt::format("https://{}.example:443", name),
                       .collectors = std::move(collectors),
                       .keys = {{.key = key_of(name).public_key()}}};
  };
  return {.version = 1,
          .servers = {entry("origin", Role::work, {"east", "west"}), entry("other", Role::work, {}),
                      entry("east", Role::collect, {}), entry("west", Role::collect, {})}};
}

inline Ticket ticket() {
  return {.id = random_id<TicketId>(),
          .origin = "origin",
          .unit = {.steps = 1000, .frame_steps = 100},
          .host = key_of("host").public_key(),
          .issued_at = kIssuedAt,
          .timeout = 24h,
          .deadline = 48h,
          .limits = {.atoms = 2,
                     .moving_atoms = 2,
                     .max_velocity = 10,
                     .max_state_bytes = 500,
                     .max_bytes = 900},
          .credit = {.base = 55'000,
                     .full_steps = 1000,
                     .bonus_k = 0.75,
                     .bonus_cap = 20,
                     .good_standing = true}};
}

inline Parcel parcel() {
  const Ticket issued = ticket();
  const Manifest manifest{
      .ticket = issued.id,
      .steps = 1000,
      .energies = Energies{},
      .files = {{.name = "state", .size = 300}, {.name = "frames", .size = 200}}};
  return {.ticket = Signed<Ticket>::sign(issued, key_of("origin")),
          .manifest = Signed<Manifest>::sign(manifest, key_of("host"))};
}

inline Signed<Receipt> receipt(const Parcel& result, const std::string& server, Duration after,
                               std::int64_t points,
                               const std::optional<Hash>& manifest = std::nullopt) {
  return Signed<Receipt>::sign({.ticket = result.ticket->id,
                                .manifest = manifest.value_or(result.manifest.hash()),
                                .server = server,
                                .accepted_at = kIssuedAt + after,
                                .steps = 1000,
                                .points = points},
                               key_of(server));
}

inline TicketHistory history_of(const Parcel& result, const std::vector<Envelope>& records = {}) {
  TicketHistory history;
  history.add(result.ticket.envelope());
  for (const Envelope& record : records) history.add(record);
  return history;
}

/// For a test that must come out the same every time.
inline Random seeded(std::uint64_t seed) {
  return Random(seed);
}

}  // namespace foldpost::samples
