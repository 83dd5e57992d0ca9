#include "common/protocol/join_link.hpp"

#include <fmt/ranges.h>

#include <ranges>
#include "common/records/root_history.hpp"

namespace foldpost {
namespace {

constexpr std::string_view kScheme = "foldpost:";

std::vector<std::string> split(std::string_view text, char separator) {
  return std::views::split(text, separator) | std::ranges::to<std::vector<std::string>>();
}

}  // namespace

Hash fingerprint(const PublicKey& key) {
  return sha256(key.bytes());
}

JoinLink JoinLink::to(const Signed<Directory>& directory) {
  JoinLink link{.root_fingerprint = fingerprint(directory.signer()),
                .least_version = directory->version};
  for (const auto& server : directory->servers) {
    if (!server.retired()) link.servers.push_back(parse_server_url(server.url));
  }
  return link;
}

JoinLink JoinLink::parse(std::string_view text) {
  text = trimmed(text);
  try {
    if (!text.starts_with(kScheme)) throw BadInput("it does not begin with {}//", kScheme);
    text.remove_prefix(kScheme.size());
    const auto parts = split(text.starts_with("//") ? text.substr(2) : text, '/');
    if (parts.size() < 3) throw BadInput("its end is missing");
    JoinLink link{.root_fingerprint = Hash::parse(parts[1]),
                  .least_version = parse_integer("its version", parts[2])};
    if (parts.size() > 4 && parts[3] == "team") link.team = parse_integer("its team", parts[4]);
    require_between("its team", link.team.value_or(0), 0, kMaxTeam);
    for (const auto& address : split(parts[0], ',')) link.servers.push_back(parse_address(address));
    require_between("the number of its servers", link.servers.size(), 1, kMaxServers);
    return link;
  } catch (const BadInput& cause) {
    throw BadInput("that is not a whole join link ({}): copy it again, all on one line",
                   cause.what());
  }
}

std::string JoinLink::text() const {
  return text_for_browsers().insert(kScheme.size(), "//");
}

std::string JoinLink::text_for_browsers() const {
  return fmt::format("{}{}/{}/{}{}", kScheme,
                     fmt::join(servers | std::views::transform(&HostAndPort::text), ","),
                     root_fingerprint, least_version, team ? fmt::format("/team/{}", *team) : "");
}

void JoinLink::check(const Signed<Directory>& directory) const {
  if (fingerprint(directory.signer()) != root_fingerprint) {
    // Whoever has the old key could have made this directory, so the link vouches for nothing.
    for (const RootChange& change : RootHistory(directory).replacements) {
      if (fingerprint(change.before) != root_fingerprint) continue;
      throw BadInput(
          "this link is out of date: the network's staff replaced its root key {}. Get the new "
          "link from the network's Join page, or from its staff",
          change.when_and_why());
    }
    throw BadInput("it belongs to another network: its root key is not the one in the link");
  }
  if (directory->version < least_version) {
    throw BadInput(
        "it has version {} of the directory, and the link needs {}: staff should run "
        "'foldpost network publish'",
        directory->version, least_version);
  }
}

}  // namespace foldpost
