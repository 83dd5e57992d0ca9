#include "bench/cycle/light_clients.hpp"

#include <future>
#include "bench/cycle/ideal_gas.hpp"
#include "common/delivery/handover.hpp"
#include "common/link/server_link.hpp"
#include "common/protocol/donor.hpp"
#include "common/protocol/trust.hpp"

namespace foldpost::bench {
namespace {

using Stopwatch = std::chrono::steady_clock;

constexpr Duration kLongestCycle = 120s;
constexpr Duration kPauseAfterRetry = 1s;

class LightClient {
 public:
  LightClient(DirectoryFile& directory, std::string origin, std::int64_t number)
      : directory_(directory),
        origin_(std::move(origin)),
        request_{
            .grant = Signed<HostGrant>::sign({.host = key_.public_key()}, PrivateKey::generate())
                         .envelope(),
            .name = fmt::format("client-{}", number),
            .team = number % 20,
            .device = "cpu"} {}

  void cycle(Stopwatch::time_point due) {
    ServerLink link({.key = key_, .directory = directory_}, origin_, {});
    request_.id = random_id<RequestId>();
    const auto ticket = insist(due, [&] { return ask(link); });
    figures.assign_ms.push_back(
        std::chrono::duration<double, std::milli>(Stopwatch::now() - due).count());
    const State start = insist(due, [&] { return fetch_inputs(link, *ticket); });
    const GasResult result = fly(*ticket, start, random_);
    const Parcel parcel{.ticket = ticket,
                        .manifest = Signed<Manifest>::sign(result.manifest, key_)};
    insist(due, [&] { return hand_over(link, parcel, result.stream); });
    ++figures.receipts;
    figures.result_bytes += std::ssize(result.stream);
  }

  CrowdFigures figures;

 private:
  [[noreturn]] static void later(const RetryAfter& retry) {
    throw net::HttpError(net::Status::unavailable, retry.reason, retry.after);
  }

  template <class Step>
  std::invoke_result_t<Step> insist(Stopwatch::time_point due, const Step& step) {
    for (;; ++figures.retries) {
      try {
        return step();
      } catch (const net::HttpError& reply) {
        if (Stopwatch::now() - due > kLongestCycle) throw;
        os::pause_for(reply.retry_after.value_or(kPauseAfterRetry), {});
      }
    }
  }

  Signed<Ticket> ask(ServerLink& link) const {
    const auto reply = link.post<WorkReply>(route::kTickets, request_);
    if (!reply.ticket) later(reply.retry.value_or(RetryAfter()));
    return trusted_ticket(*reply.ticket, *link.directory());
  }

  State fetch_inputs(ServerLink& link, const Ticket& ticket) {
    State start;
    for (const FileRef& file : ticket.inputs) {
      if (cached_.contains(file.sha256)) continue;
      const std::string bytes = link.send({.target = fmt::format(route::kBlob, file.sha256)});
      if (file.name == file_name::kState) {
        start = decode_state(bytes, ticket.limits.atoms);
      } else {
        cached_.insert(file.sha256);
      }
    }
    return start;
  }

  static Signed<Receipt> hand_over(ServerLink& link, const Parcel& parcel,
                                   const std::string& stream) {
    Handover handover(parcel);
    for (net::Call call{.method = "POST", .target = route::kOffers, .body = encode(parcel.offer())};
         ;) {
      const auto step = handover.next(decode_reply(link.send(call)), *link.directory());
      if (const auto* send = std::get_if<SendFrom>(&step)) {
        call = {.method = "PUT",
                .target = fmt::format(route::kResult, parcel.manifest.hash()) +
                          fmt::format("?offset={}", send->offset),
                .body = stream.substr(send->offset)};
        continue;
      }
      const auto& answer = std::get<Delivery>(step);
      if (const auto* retry = std::get_if<RetryAfter>(&answer)) later(*retry);
      if (const auto* refusal = std::get_if<Signed<Refusal>>(&answer))
        throw Error("refused: {}", (*refusal)->reason);
      return std::get<Signed<Receipt>>(answer);
    }
  }

  DirectoryFile& directory_;
  std::string origin_;
  PrivateKey key_ = PrivateKey::generate();
  WorkRequest request_;
  std::set<Hash> cached_;
  Random random_ = fresh_random();
};

/// A Poisson process, so that a slow server does not slow its own arrivals.
std::vector<Stopwatch::time_point> arrivals(std::int64_t count, double per_second) {
  Random random = fresh_random();
  std::vector<Stopwatch::time_point> times;
  for (auto at = Stopwatch::now() + 1s; std::ssize(times) < count; times.push_back(at)) {
    at += std::chrono::duration_cast<Stopwatch::duration>(
        1.0s * std::exponential_distribution(per_second)(random));
  }
  return times;
}

}  // namespace

CrowdFigures run_cycles(const Crowd& crowd) {
  DirectoryFile directory(os::real_disk(), crowd.network);
  const auto due = crowd.per_second ? arrivals(crowd.cycles, *crowd.per_second)
                                    : std::vector<Stopwatch::time_point>();
  std::atomic<std::int64_t> begun = 0;
  const auto work = [&](std::int64_t number) {
    LightClient client(directory, crowd.origin, number);
    for (std::int64_t turn = begun++; turn < crowd.cycles; turn = begun++) {
      const auto at = due.empty() ? Stopwatch::now() : due[turn];
      std::this_thread::sleep_until(at);
      client.cycle(at);
    }
    return client.figures;
  };
  std::vector<std::future<CrowdFigures>> clients;
  while (std::ssize(clients) < crowd.clients)
    clients.push_back(std::async(std::launch::async, work, std::ssize(clients)));
  CrowdFigures all;
  for (auto& client : clients) {
    const CrowdFigures own = client.get();
    all.receipts += own.receipts;
    all.result_bytes += own.result_bytes;
    all.retries += own.retries;
    all.assign_ms.append_range(own.assign_ms);
  }
  return all;
}

}  // namespace foldpost::bench
