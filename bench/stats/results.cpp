#include "bench/stats/results.hpp"

#include <future>
#include "common/crypto/random.hpp"
#include "common/delivery/courier.hpp"
#include "common/os/clock.hpp"
#include "common/science/state.hpp"
#include "common/server/folder/server_folder.hpp"

namespace foldpost::bench {
namespace {

constexpr std::int64_t kAtoms = 64;
constexpr std::int64_t kSteps = 1000;

Ticket ticket_for(const Load& load, const ServerFolder& origin, const PublicKey& host) {
  return {.id = random_id<TicketId>(),
          .origin = origin.settings.name,
          .unit = {.project_name = "load", .steps = kSteps, .frame_steps = kSteps},
          .host = host,
          .donor = host,
          .name = load.name,
          .team = 1,
          .issued_at = os::real_clock().now(),
          .timeout = 24h,
          .deadline = 48h,
          .limits = {.atoms = kAtoms,
                     .moving_atoms = kAtoms,
                     .max_velocity = 10,
                     .max_state_bytes = kMiB,
                     .max_bytes = kMiB},
          .credit = {.base = 1000, .full_steps = kSteps}};
}

/// No two are alike, as the blob store keeps a file once.
std::map<std::string, std::string> result_files(Random& random) {
  State state{.step = kSteps,
              .box = {1, 0, 0, 0, 1, 0, 0, 0, 1},
              .positions = std::vector<double>(3 * kAtoms)};
  std::ranges::generate(state.positions, [&] { return std::uniform_real_distribution()(random); });
  state.velocities = state.positions;
  return {{file_name::kState, encode_state(state)}, {file_name::kFrames, random_bytes(kKiB)}};
}

Time deliver_one(const Ticket& ticket, const PrivateKey& origin, const PrivateKey& host,
                 ServerLink& link, Random& random) {
  Manifest manifest{.ticket = ticket.id, .steps = kSteps, .energies = Energies{}};
  std::string stream;
  for (const auto& [name, bytes] : result_files(random)) {
    manifest.files.push_back({.name = name, .sha256 = sha256(bytes), .size = std::ssize(bytes)});
    stream += bytes;
  }
  const Parcel parcel{.ticket = Signed<Ticket>::sign(ticket, origin),
                      .manifest = Signed<Manifest>::sign(manifest, host)};
  link.send({.method = "POST", .target = route::kOffers, .body = encode(parcel.offer())});
  const std::string answer =
      link.send({.method = "PUT",
                 .target = fmt::format(route::kResult, parcel.manifest.hash()) + "?offset=0",
                 .body = stream});
  const OfferReply reply = decode_reply(answer);
  const auto* receipt = std::get_if<Signed<Receipt>>(&reply);
  if (receipt == nullptr) throw Error("the collector gave no receipt, but {}", answer);
  return (*receipt)->accepted_at;
}

}  // namespace

Deliveries deliver_results(const Load& load) {
  const ServerFolder origin = ServerFolder::open(load.origin);
  DirectoryFile directory(os::real_disk(), load.origin);
  const os::Clock& clock = os::real_clock();
  const Instant began = clock.steady();
  const auto work = [&] {
    Deliveries done;
    Random random = fresh_random();
    do {
      // A host that kept on at this rate would be told to slow down.
      constexpr int kResultsOfOneHost = 20;
      const PrivateKey host = PrivateKey::generate();
      ServerLink link({.key = host, .directory = directory}, load.collector, {});
      do {
        done.last_accepted_at = deliver_one(ticket_for(load, origin, host.public_key()), origin.key,
                                            host, link, random);
      } while (++done.receipts % kResultsOfOneHost != 0 && clock.steady() - began < load.length);
    } while (clock.steady() - began < load.length);
    return done;
  };
  std::vector<std::future<Deliveries>> hosts(load.hosts);
  std::ranges::generate(hosts, [&] { return std::async(std::launch::async, work); });
  Deliveries all;
  for (auto& host : hosts) {
    const Deliveries done = host.get();
    all.receipts += done.receipts;
    all.last_accepted_at = std::max(all.last_accepted_at, done.last_accepted_at);
  }
  all.seconds = to_seconds(clock.steady() - began);
  return all;
}

}  // namespace foldpost::bench
