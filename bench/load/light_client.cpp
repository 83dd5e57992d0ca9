#include "bench/load/light_client.hpp"

#include "common/os/clock.hpp"
#include "common/records/donor.hpp"
#include "common/records/trust.hpp"

namespace foldpost::bench {
namespace {

constexpr Duration kLongestStep = 120s;
constexpr Duration kPauseAfterRetry = 1s;

[[noreturn]] void throw_later(const RetryAfter& retry) {
  throw net::HttpError(net::Status::unavailable, retry.reason, retry.after);
}

void offer_and_upload(ServerLink& link, const Parcel& parcel, const std::string& stream) {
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
    if (const auto* retry = std::get_if<RetryAfter>(&answer)) throw_later(*retry);
    if (const auto* refusal = std::get_if<Signed<Refusal>>(&answer))
      throw Error("refused: {}", (*refusal)->reason);
    return;
  }
}

}  // namespace

LightClient::LightClient(DirectoryFile& directory, std::int64_t number)
    : directory_(directory),
      request_{.grant = Signed<HostGrant>::sign({.host = key_.public_key()}, PrivateKey::generate())
                            .envelope(),
               .name = fmt::format("client-{}", number),
               .team = number % 20,
               .traits = DeviceTraits(),
               .records_globals = true} {}

template <class Step>
std::invoke_result_t<Step> LightClient::insist(const Step& step) {
  for (const Instant began = os::real_clock().steady();; ++retries_) {
    try {
      return step();
    } catch (const net::HttpError& reply) {
      if (os::real_clock().steady() - began > kLongestStep) throw;
      os::pause_for(reply.retry_after.value_or(kPauseAfterRetry), {});
    }
  }
}

ServerLink LightClient::call(const std::string& server) const {
  return {{.key = key_, .directory = directory_}, server, {}};
}

Signed<Ticket> LightClient::ask(ServerLink& link, const std::string& device) {
  request_.id = random_id<RequestId>();
  request_.device = device;
  return insist([&] {
    const auto reply = link.post<WorkReply>(route::kTickets, request_);
    if (!reply.ticket) throw_later(reply.retry.value_or(RetryAfter()));
    return trusted_ticket(*reply.ticket, *link.directory());
  });
}

FinishedUnit LightClient::compute(ServerLink& link, const Signed<Ticket>& ticket) {
  State start;
  for (const FileRef& file : ticket->inputs) {
    if (cached_.contains(file.sha256)) continue;
    const std::string bytes =
        insist([&] { return link.send({.target = fmt::format(route::kBlob, file.sha256)}); });
    if (file.name == file_name::kState) {
      start = decode_state(bytes, ticket->limits.atoms);
    } else {
      cached_.insert(file.sha256);
    }
  }
  GasResult result = fly(*ticket, start, random_);
  return {.parcel = {.ticket = ticket, .manifest = Signed<Manifest>::sign(result.manifest, key_)},
          .stream = std::move(result.stream)};
}

void LightClient::hand_over(ServerLink& link, const FinishedUnit& unit) {
  insist([&] { offer_and_upload(link, unit.parcel, unit.stream); });
}

void LightClient::beat(ServerLink& link, const TicketId& ticket) {
  insist([&] {
    link.post<HeartbeatReply>(route::kHeartbeats, Heartbeat{.ticket = ticket, .steps = 1});
  });
}

}  // namespace foldpost::bench
