#include "bench/stats/results.hpp"

#include <future>

#include "bench/absent_origin.hpp"
#include "common/science/state.hpp"

namespace foldpost::bench {
namespace {

constexpr std::int64_t kAtoms = 64;

/// No two are alike, as the blob store keeps a file once.
std::map<std::string, std::string> result_files(Random& random) {
  State state{.step = kUnitSteps,
              .box = {1, 0, 0, 0, 1, 0, 0, 0, 1},
              .positions = std::vector<double>(3 * kAtoms)};
  std::ranges::generate(state.positions, [&] { return std::uniform_real_distribution()(random); });
  state.velocities = state.positions;
  return {{file_name::kState, encode_state(state)}, {file_name::kFrames, random_bytes(kKiB)}};
}

Time deliver_one(const Load& load, const ServerFolder& origin, const PrivateKey& host,
                 ServerLink& link, Random& random) {
  std::vector<FileRef> files;
  net::Call upload{.method = "PUT"};
  for (const auto& [name, bytes] : result_files(random)) {
    files.push_back({.name = name, .sha256 = sha256(bytes), .size = std::ssize(bytes)});
    upload.body += bytes;
  }
  return hand_in(link, make_parcel(origin, host, load.name, kAtoms, files), upload)->accepted_at;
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
        done.last_accepted_at = deliver_one(load, origin, host, link, random);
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
