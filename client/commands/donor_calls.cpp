#include "client/commands/donor_calls.hpp"

#include "common/crypto/random.hpp"

namespace foldpost {
namespace {

/// The owner is waiting.
constexpr Duration kLongestStall = 15s;
constexpr Duration kLongestRequestedWait = 2s;
constexpr int kMostTries = 15;

/// A server that has just started asks for a second or two.
void ask_patiently(ServerLink& link, const std::function<void(ServerLink&)>& ask) {
  for (int tries = 1;; ++tries) {
    try {
      ask(link);
      return;
    } catch (const HttpError& reply) {
      const Duration wait = reply.retry_after.value_or(Duration::max());
      if (wait > kLongestRequestedWait || tries == kMostTries) throw;
      os::pause_for(wait, {});
    }
  }
}

bool is_refusal(const Error& failure) {
  const auto* reply = dynamic_cast<const HttpError*>(&failure);
  return reply != nullptr && std::to_underlying(reply->status) < 500;
}

}  // namespace

DonorCalls::DonorCalls(const fs::path& folder)
    : folder_(ClientFolder::open(folder)),
      key_(donor_key(folder_.passkey)),
      directory_(os::real_disk(), folder),
      line_(os::real_disk(), os::real_clock(), folder, {.proxy = settings().line.proxy}) {}

void DonorCalls::with_any_server(const std::function<void(ServerLink&)>& ask) {
  std::vector<std::string> servers;
  const auto directory = directory_.current();
  for (const ServerEntry& server : directory->servers) {
    if (!server.retired()) servers.push_back(server.name);
  }
  Random random = fresh_random();
  std::ranges::shuffle(servers, random);
  // It is the first to know of a new team.
  std::ranges::partition(servers, [&](const auto& name) { return name == directory->team_server; });
  with_one_of(servers, "no server answered; check the connection, and try again", ask);
}

void DonorCalls::with_team_server(const std::function<void(ServerLink&)>& ask) {
  // Any answer brings the newest directory, which may name another server.
  with_any_server([](ServerLink& link) {
    link.send({.target = route::kDirectory, .max_reply_bytes = kMaxDirectoryBytes});
  });
  const auto keeper = directory_.current()->team_server;
  if (!keeper) throw Error("this network has no server that keeps teams: tell its staff");
  with_one_of({*keeper}, "the server that keeps teams did not answer; try again later", ask);
}

void DonorCalls::with_one_of(const std::vector<std::string>& servers, std::string_view failure,
                             const std::function<void(ServerLink&)>& ask) {
  std::string causes;
  for (const std::string& server : servers) {
    try {
      ServerLink link({.key = key_,
                       .directory = directory_,
                       .options = line_.options(std::min(settings().stall_limit, kLongestStall))},
                      server, {});
      ask_patiently(link, ask);
      return;
    } catch (const Error& cause) {
      if (is_refusal(cause)) throw;
      causes += fmt::format("\n  {}: {}", server, cause.what());
    }
  }
  throw Error("{}:{}", failure, causes);
}

std::optional<TeamSummary> DonorCalls::look_up_team(std::int64_t number) {
  std::optional<TeamSummary> team;
  with_any_server([&](ServerLink& link) { team = fetch_team(link, number); });
  return team;
}

std::optional<TeamSummary> fetch_team(ServerLink& link, std::int64_t number) {
  return decode<TeamReply>(link.send({.target = fmt::format(route::kTeam, number)})).team;
}

}  // namespace foldpost
