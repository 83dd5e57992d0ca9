#include "client/page/owner_routes.hpp"

#include <ranges>
#include "client/rules/settings_changes.hpp"
#include "client/rules/settings_table.hpp"
#include "client/rules/settings_view.hpp"
#include "client/setup/joining.hpp"

namespace foldpost {
namespace {

constexpr Duration kPatienceForPage = 5s;

struct PageView {
  ClientStatus status;
  SettingsView rules;
};

struct ModeRequest {
  std::string mode;
  std::optional<std::string> device;
};

struct SettingsRequest {
  std::vector<SettingChange> changes;
  bool saves = false;
};

struct SettingsReply {
  /// With any, nothing was saved.
  std::vector<SettingMistake> mistakes;
  /// For each change, how it was understood.
  std::vector<std::string> readings;
};

struct LinkMessage {
  std::string link;
};

struct LinkReply {
  bool is_own_network = false;
  std::optional<std::int64_t> team;
};

struct PasskeyReply {
  Passkey passkey;
};

struct FrameRequest {
  TicketId ticket;
  /// How many frames the page has seen.
  std::optional<std::int64_t> after;
};

std::optional<SettingMistake> find_taken_port(const SettingChange& change, std::uint16_t own_port) {
  if (change.key != "page_port" || !change.value) return std::nullopt;
  ClientSettings trial;
  read_setting(find_setting(change.key), *change.value, trial, trial.every_device);
  const std::uint16_t port = trial.page_port.value_or(0);
  if (port == 0 || port == own_port || is_port_free(port)) return std::nullopt;
  return SettingMistake{.key = change.key,
                        .message = fmt::format("port {} is in use, or not allowed", port)};
}

SettingsReply take_settings(const PageContext& page, const SettingsRequest& request) {
  SettingsReply reply;
  for (const SettingChange& change : request.changes) {
    const auto mistakes = find_mistakes(std::vector{change});
    reply.mistakes.append_range(mistakes);
    const bool is_readable = mistakes.empty() && change.value;
    reply.readings.push_back(
        is_readable ? reading_of(change.key, change.value.value_or("")).value_or("") : "");
    if (auto taken = is_readable ? find_taken_port(change, page.port) : std::nullopt)
      reply.mistakes.push_back(*std::move(taken));
  }
  if (request.saves && reply.mistakes.empty())
    change_settings(os::real_disk(), page.folder, request.changes);
  return reply;
}

Response file_response(const std::optional<os::ReadableFile>& file) {
  return {.content_type = "application/octet-stream",
          .file = file ? std::make_shared<os::ReadableFile>(*file) : nullptr};
}

}  // namespace

MachineList OwnerRoutes::list_machines(const std::stop_token& stop) const {
  if (!space.may_spend_on_extras()) throw Error("the data cap leaves no room to ask");
  std::map<std::pair<PublicKey, std::string>, MachineDevice> latest;
  std::optional<std::string> problem = "no work server can be reached";
  const auto directory = servers.directory.current();
  for (const ServerEntry& server : directory->servers) {
    if (server.role != Role::work || server.retired() || !servers.health.may_try(server.name))
      continue;
    try {
      const auto list =
          servers.link_to(server.name, stop, kPatienceForPage)
              .post<MachineList>(route::kMachines, MachineQuery{.grant = folder.grant()}, kMiB);
      for (const MachineDevice& device : list.devices) {
        MachineDevice& known = latest[{device.host, device.device}];
        const auto rank = [](const MachineDevice& each) {
          return std::pair(each.project.has_value(), each.seen_at);
        };
        if (rank(device) > rank(known)) known = device;
      }
      problem.reset();
    } catch (const Error& failure) {
      if (problem) problem = failure.what();
    }
  }
  if (problem) throw Error("{}", *problem);
  return {.devices = {std::from_range, std::views::values(latest)}};
}

void OwnerRoutes::add_calls_to_servers(Router& router, const PageContext& page) const {
  page.add_call<Nothing>(router, "machines",
                         [*this, page](const Nothing&) { return list_machines(page.stop); });
  page.add_call<TeamQuery>(router, "teams", [*this, page](const TeamQuery& query) {
    return search_teams({.key = servers.host_key,
                         .directory = servers.directory,
                         .options = servers.network.options(kPatienceForPage)},
                        query, page.stop);
  });
  page.add_call<FrameRequest>(router, "topology", [*this, page](const FrameRequest& asked) {
    return file_response(molecules.topology(asked.ticket, page.stop));
  });
}

void OwnerRoutes::add_to(Router& router, const PageContext& page) const {
  add_calls_to_servers(router, page);
  page.add_quick_call<Nothing>(router, "view", [*this](const Nothing&) {
    PageView view{.status = read_status()};
    view.rules = view_of(read_settings(folder.path), view.status.devices);
    return view;
  });
  page.add_quick_call<SettingsRequest>(router, "settings", std::bind_front(take_settings, page));
  page.add_quick_call<ModeRequest>(router, "mode", [page](const ModeRequest& asked) {
    change_settings(os::real_disk(), page.folder,
                    changes_for_mode(read_settings(page.folder), asked.mode, asked.device));
    return Nothing();
  });
  page.add_quick_call<Nothing>(router, "passkey", [*this](const Nothing&) {
    return PasskeyReply{.passkey = folder.passkey};
  });
  page.add_quick_call<LinkMessage>(router, "link", [*this](const LinkMessage& asked) {
    const JoinLink link = JoinLink::parse(asked.link);
    return LinkReply{.is_own_network =
                         link.root_fingerprint == fingerprint(servers.directory.current().signer()),
                     .team = link.team};
  });
  page.add_call<FrameRequest>(router, "frame", [*this, page](const FrameRequest& asked) {
    const auto [count, positions] = molecules.last_frame(asked.ticket, page.stop);
    Response reply = file_response(count != asked.after ? positions : std::nullopt);
    reply.headers["Frames"] = std::to_string(count);
    return reply;
  });
}

}  // namespace foldpost
