#include "admin/backup/rebuild.hpp"

#include <boost/scope/defer.hpp>

#include "admin/staff/staff_client.hpp"
#include "common/link/server_link.hpp"
#include "common/os/clock.hpp"
#include "common/os/event.hpp"
#include "common/os/process.hpp"

namespace foldpost {
namespace {

constexpr std::int64_t kMaxJournalPageBytes = 16 * kMiB;
constexpr Duration kAskRebuiltEvery = 250ms;
constexpr Duration kReportRebuildEvery = 5s;
/// Longer than a server takes to look for a file again. What is left then is with hosts.
constexpr Duration kStandstill = 4s;

/// The directory says enough to write the settings, if only it and the key are there.
ServerFolder open_to_rebuild(const fs::path& path, const Directory& directory) {
  const ServerEntry* entry =
      directory.find_active(PrivateKey::load(path / kServerKeyFile).public_key());
  if (entry == nullptr) {
    throw BadInput(
        "version {} of the directory does not list the key in {}: run 'foldpost network "
        "replace-key NET {}' first",
        directory.version, path, path.string());
  }
  if (!fs::exists(path / kServerSettingsFile)) {
    ServerFolder::write_settings(os::real_disk(), path,
                                 {.name = entry->name,
                                  .role = entry->role,
                                  .url = entry->url,
                                  .listen = default_listen_address(parse_server_url(entry->url))});
  }
  return ServerFolder::open(path);
}

/// The time of the last backup that collectors dropped their copies for.
std::optional<Time> find_last_backup(ServerLink& peer, const std::string& server) {
  // A peer lets us in only once it has the directory with our key.
  peer.send({.target = route::kDirectory, .max_reply_bytes = kMaxDirectoryBytes});
  JournalQuery query;
  for (const auto type : {Ticket::kRecord, Manifest::kRecord, Receipt::kRecord, Verdict::kRecord})
    query.only[Envelope::payload_type(type)];
  std::optional<Time> last;
  for (JournalPage page; !page.at_end; query.after = page.next) {
    page = peer.post<JournalPage>(route::kJournal, query, kMaxJournalPageBytes);
    for (const Envelope& record : page.records) {
      if (!record.holds<ChangeHeading>()) continue;
      if (const auto change = record.peek<ChangeHeading>(); change.origin == server)
        last = std::max(last, change.backed_up_to);
    }
  }
  return last;
}

void require_peer_can_give_all(const RebuildRequest& request, const ServerFolder& folder,
                               DirectoryFile& directory) {
  const std::string& name = folder.settings.name;
  if (const auto listed = directory.current();
      listed->find(request.peer) == nullptr || request.peer == name) {
    throw BadInput("the directory lists no other server named '{}'", printable(request.peer, 80));
  }
  ServerLink peer({.key = folder.key, .directory = directory}, request.peer, {});
  std::optional<Time> backed_up_to;
  try {
    backed_up_to = find_last_backup(peer, name);
  } catch (const Error& failure) {
    throw Error("cannot read the journal of {}: {}", request.peer, failure.what());
  }
  if (backed_up_to && !request.without_backup) {
    throw BadInput(
        "the results of {} from before {} are in a backup, and no longer on its collectors: use "
        "'foldpost restore', which gets the rest from them. If that backup is lost too, give "
        "--without-backup, and those units are run again",
        name, describe(*backed_up_to));
  }
}

RebuildSummary follow_until_still(const ServerFolder& folder, os::Process& server,
                                  const fs::path& log) {
  const os::Clock& clock = os::real_clock();
  StaffClient staff(folder.path);
  RebuildSummary last;
  for (Instant moved_at = clock.steady(), said_at = moved_at;;
       os::pause_for(kAskRebuiltEvery, {})) {
    const bool has_all_records = !fs::exists(folder.path / kRebuildingFile);
    ServerStatus status;
    try {
      status = staff.status();
    } catch (const Error&) {
      const auto exit = server.poll();
      if (!exit) continue;
      throw Error("the server {}: see {}", exit->describe(), log);
    }
    RebuildSummary now{.server = status.name,
                       .records = status.records,
                       .projects = status.projects,
                       .recovering = status.recovering,
                       .missing_files = status.missing_files.value_or(0)};
    if (!has_all_records || status.is_fetching || now.recovering < last.recovering ||
        now.missing_files < last.missing_files)
      moved_at = clock.steady();
    if (has_all_records &&
        (now.recovering + now.missing_files == 0 || clock.steady() - moved_at > kStandstill))
      return now;
    if (clock.steady() - said_at > kReportRebuildEvery) {
      said_at = clock.steady();
      fmt::println(stderr, "It has {}, and {} to go through...", count_of(now.records, "record"),
                   count_of(now.recovering, "ticket"));
    }
    last = std::move(now);
  }
}

}  // namespace

RebuildSummary rebuild(const RebuildRequest& request) {
  const fs::path& path = request.folder;
  for (const char* needed : {kServerKeyFile, kDirectoryFileName}) {
    if (fs::exists(path / needed)) continue;
    throw BadInput(
        "{} has no {}: make the folder with 'foldpost server init', under the server's old name, "
        "and sign its key in with 'foldpost network replace-key'",
        path, needed);
  }
  auto lock = ServerFolder::lock(path);
  DirectoryFile directory(os::real_disk(), path);
  const ServerFolder folder = open_to_rebuild(path, *directory.current());
  folder.require_restored();
  require_peer_can_give_all(request, folder, directory);
  os::real_disk().replace(path / kRebuildingFile, request.peer);
  lock = {};

  const fs::path log = folder.path / "rebuild.log";
  os::Process server(
      {.program = os::program_folder() / fmt::format("foldpost-{}", name_of(folder.settings.role)),
       .arguments = {folder.path},
       .log = log,
       .orphan_signal = SIGTERM});
  const boost::scope::defer_guard stop([&] {
    server.signal(SIGTERM);
    server.wait();
  });
  return follow_until_still(folder, server, log);
}

}  // namespace foldpost
