#include "bench/load/large_results.hpp"

#include <deque>

#include "bench/absent_origin.hpp"
#include "bench/load/bare_receiver.hpp"
#include "bench/load/side_by_side.hpp"
#include "common/science/state.hpp"

namespace foldpost::bench {
namespace {

/// Up to and with the state's time.
constexpr std::size_t kStateHeadBytes = 32;

std::string random_state(std::int64_t atoms) {
  Random random = fresh_random();
  State state{.step = kUnitSteps, .box = {9, 0, 0, 0, 9, 0, 0, 0, 9}};
  for (std::int64_t each = 0; each < 3 * atoms; ++each) {
    state.positions.push_back(std::uniform_real_distribution(0.0, 9.0)(random));
    state.velocities.push_back(std::normal_distribution(0.0, 0.5)(random));
  }
  return encode_state(state);
}

/// Results share all but the first bytes of each file, so that thousands fit in memory.
struct LargeResult {
  LargeResult(std::string_view state, std::string_view frames)
      : state_head(state.substr(0, kStateHeadBytes)),
        state_rest(state.substr(kStateHeadBytes)),
        frames_rest(frames) {
    // The low bytes of the time.
    state_head.replace(kStateHeadBytes - sizeof(double), 6, random_bytes(6));
  }

  [[nodiscard]] std::vector<std::string_view> pieces() const {
    return {state_head, state_rest, frames_head, frames_rest};
  }
  [[nodiscard]] std::vector<FileRef> files() const {
    const auto file = [](const char* name, std::string_view head, std::string_view rest) {
      Digest digest;
      digest.add(head);
      digest.add(rest);
      return FileRef{
          .name = name, .sha256 = digest.finish(), .size = std::ssize(head) + std::ssize(rest)};
    };
    return {file(file_name::kState, state_head, state_rest),
            file(file_name::kFrames, frames_head, frames_rest)};
  }

  static constexpr std::int64_t kFramesHeadBytes = 16;
  std::string state_head;
  std::string_view state_rest;
  std::string frames_head = random_bytes(kFramesHeadBytes);
  std::string_view frames_rest;
};

net::Call upload_of(const LargeResult& result, std::int64_t size) {
  const auto source = [pieces = result.pieces()](std::span<char> buffer) mutable {
    if (pieces.front().empty()) pieces.erase(pieces.begin());
    const std::size_t count = pieces.front().copy(buffer.data(), buffer.size());
    pieces.front().remove_prefix(count);
    return count;
  };
  return {.method = "PUT", .target = "/", .source = source, .source_size = size};
}

}  // namespace

FloodFigures send_large_results(const Flood& flood) {
  const std::int64_t size = flood.mib_each * kMiB;
  const std::string state = random_state(flood.atoms);
  require_between("the state's size", std::ssize(state), 0, size - kKiB);
  const std::string frames = random_bytes(size - std::ssize(state) - LargeResult::kFramesHeadBytes);
  const ServerFolder origin = ServerFolder::open(flood.origin);
  const PrivateKey host = PrivateKey::generate();
  std::deque<LargeResult> results;
  while (std::ssize(results) < flood.results) results.emplace_back(state, frames);
  FloodFigures figures{.bytes = size * flood.results};

  if (flood.bare) {
    const BareReceiver receiver(*flood.bare, flood.at_once);
    std::deque<net::HttpClient> clients;
    while (std::ssize(clients) < flood.at_once) clients.emplace_back(receiver.endpoint(), host);
    figures.seconds =
        side_by_side(flood.at_once, flood.results, [&](std::int64_t thread, std::int64_t turn) {
          clients[thread].send(upload_of(results[turn], size)).require_success();
        });
    return figures;
  }

  std::vector<Parcel> parcels;
  parcels.reserve(results.size());
  for (const LargeResult& result : results)
    parcels.push_back(
        make_parcel(origin, host, "load", flood.atoms, result.files(), std::ssize(parcels)));
  DirectoryFile directory(os::real_disk(), flood.origin);
  std::deque<ServerLink> links;
  while (std::ssize(links) < flood.at_once)
    links.emplace_back(Membership{.key = host, .directory = directory}, flood.server,
                       std::stop_token());
  figures.seconds =
      side_by_side(flood.at_once, flood.results, [&](std::int64_t thread, std::int64_t turn) {
        hand_in(links[thread], parcels[turn], upload_of(results[turn], size));
      });
  return figures;
}

}  // namespace foldpost::bench
