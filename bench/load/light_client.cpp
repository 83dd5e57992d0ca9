#include "bench/load/light_client.hpp"

#include "common/delivery/courier.hpp"
#include "common/os/clock.hpp"
#include "common/records/donor.hpp"
#include "common/records/trust.hpp"

namespace foldpost::bench {
namespace {

constexpr Duration kLongestStep = 120s;
constexpr Duration kPauseAfterRetry = 1s;

[[noreturn]] void throw_later(const RetryAfter& retry) {
  throw HttpError(Status::unavailable, retry.after, "{}", retry.reason);
}

}  // namespace

LightClient::LightClient(DirectoryFile& directory, std::int64_t number)
    : directory_(directory),
      request_{.grant = Signed<HostGrant>::sign({.host = key_.public_key()}, PrivateKey::generate())
                            .envelope(),
               .name = fmt::format("client-{}", number),
               .team = number % 20,
               .traits = DeviceTraits{.records_series = true, .replays = true},
               .records_globals = true} {}

template <class Step>
std::invoke_result_t<Step> LightClient::insist(const Step& step) {
  for (const Instant began = os::real_clock().steady();; ++retries_) {
    try {
      return step();
    } catch (const HttpError& reply) {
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
          .files = std::move(result.files)};
}

void LightClient::hand_over(ServerLink& link, const FinishedUnit& unit) {
  const auto open = [&](const FileRef& file) {
    return os::ReadableFile(file.size, [&bytes = unit.files.at(file.name)](std::int64_t offset,
                                                                           std::span<char> buffer) {
      return std::string_view(buffer.data(), bytes.copy(buffer.data(), buffer.size(), offset));
    });
  };
  insist([&] {
    const Delivery answer = deliver(unit.parcel, open, link);
    if (const auto* retry = std::get_if<RetryAfter>(&answer)) throw_later(*retry);
    if (const auto* refusal = std::get_if<Signed<Refusal>>(&answer))
      throw Error("refused: {}", (*refusal)->reason);
  });
}

void LightClient::beat(ServerLink& link, const TicketId& ticket) {
  insist([&] {
    link.post<HeartbeatReply>(route::kHeartbeats, Heartbeat{.ticket = ticket, .steps = 1});
  });
}

}  // namespace foldpost::bench
