#include "admin/reports/columns.hpp"
#include "admin/reports/reports.hpp"
#include "common/base/quantities.hpp"

namespace foldpost {
namespace {

std::string describe_backlog(const Vitals& vitals, Time their_now) {
  if (!vitals.backlog_since) return with_commas(vitals.backlog);
  const auto age = std::chrono::floor<std::chrono::seconds>(
      std::max(their_now - *vitals.backlog_since, Duration::zero()));
  return fmt::format("{} (for {})", with_commas(vitals.backlog), describe(age));
}

std::string describe_skew(Duration skew) {
  const auto whole = std::chrono::round<std::chrono::seconds>(skew);
  if (whole == 0s) return "0 s";
  return (whole > 0s ? "+" : "-") + describe(Duration(abs(whole)));
}

std::string describe_days(std::optional<double> days) {
  constexpr double kFarOff = 1000;
  if (!days) return "-";
  if (*days >= kFarOff) return "over 1,000 days";
  return *days > 0 ? fmt::format("{:.1f} days", *days) : "now";
}

Row row_of(const NetworkMember& member, Time now) {
  const bool is_drained = member.vitals && member.vitals->drained;
  const char* const state_if_up = is_drained ? "drained" : "up";
  Row row{member.name, std::string(name_of(member.role)), member.up ? state_if_up : "DOWN"};
  if (!member.vitals) {
    row.insert(row.end(), 6, "-");
    return row;
  }
  const Vitals& vitals = *member.vitals;
  const Duration skew = member.clock_skew.value_or(Duration::zero());
  row.insert(row.end(), {printable(vitals.version, 40), describe_backlog(vitals, now + skew),
                         member.up ? describe(vitals.lag) : "-", describe_skew(skew),
                         describe_bytes(vitals.free_bytes), describe_days(vitals.days_until_full)});
  return row;
}

void print_troubles(const NetworkMember& member, const NetworkMember& asked) {
  if (!member.up) {
    fmt::println("WARNING: {} cannot follow {}{}: {}", asked.name, member.name,
                 member.heard_at ? ", whose figures are from " + describe(*member.heard_at) : "",
                 printable(member.problem.value_or("")));
    return;
  }
  if (!member.vitals) return;
  for (const std::string& warning : member.vitals->warnings)
    fmt::println("WARNING: {}{}", &member == &asked ? "" : member.name + ": ", printable(warning));
}

void print_network(const std::vector<NetworkMember>& network) {
  if (network.empty()) throw Error("that server is too old for this tool: upgrade it");
  const NetworkMember& asked = network.front();
  std::vector<Row> rows{
      {"Server", "Role", "State", "Version", "Backlog", "Lag", "Clock", "Disk free", "Full in"}};
  for (const NetworkMember& member : network)
    rows.push_back(row_of(member, asked.heard_at.value_or(Time())));
  fmt::println("");
  print_columns(rows, 4);
  for (const NetworkMember& member : network) print_troubles(member, asked);
}

void print_disk_use(const ServerStatus& status) {
  if (status.disk_by_project.empty()) return;
  std::vector<Row> rows{{"Project", "Group", "Disk"}};
  for (const auto& [project, group, bytes] : status.disk_by_project)
    rows.push_back({project, group, describe_bytes(bytes)});
  fmt::println("");
  print_columns(rows, 2);
  for (const GroupDisk& group : status.disk_by_group) {
    fmt::println("The group {} has taken {} of its quota of {}{}.", group.group,
                 describe_bytes(group.bytes), describe_bytes(group.quota),
                 group.is_full() ? ", so its projects issue no units" : "");
  }
}

}  // namespace

void print(const ServerStatus& status) {
  fmt::println("{}: {}, version {}, directory version {}", status.name,
               status.role == Role::work ? "work server" : "collector", status.version,
               status.directory_version);
  const auto line = [](std::string_view label, std::optional<std::int64_t> count) {
    if (count) fmt::println("  {:<20}{}", label, with_commas(*count));
  };
  line("records", status.records);
  if (status.sealed_tickets > 0) line("tickets sealed", status.sealed_tickets);
  line("results accepted", status.accepted);
  line("held", status.held);
  line("forwarded", status.forwarded);
  line("tickets out", status.tickets_out);
  line("awaiting verdict", status.awaiting_verdict);
  line("healthy collectors", status.healthy_collectors);
  line("second copies", status.second_copies);
  if (const auto& single = status.one_copy) {
    fmt::println("  {:<20}{}{}", "with one copy", with_commas(single->results),
                 single->since ? ", the oldest since " + describe(*single->since) : "");
  }
  if (status.missing_files > 0) line("files missing", status.missing_files);
  if (status.recovering > 0) line("still to recover", status.recovering);
  if (status.lost > 0) line("results lost", status.lost);
  if (status.turned_away > 0) line("told to retry", status.turned_away);
  line("MiB free", status.free_bytes / kMiB);
  print_disk_use(status);
  print_network(status.network);
}

}  // namespace foldpost
