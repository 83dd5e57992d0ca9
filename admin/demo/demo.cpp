#include "admin/demo/demo.hpp"

#include <fmt/ranges.h>

#include <ranges>

#include "admin/demo/local_network.hpp"
#include "admin/export/project_export.hpp"
#include "admin/network/network.hpp"
#include "common/crypto/random.hpp"
#include "common/os/clock.hpp"
#include "common/os/event.hpp"
#include "common/os/shutdown.hpp"
#include "common/protocol/client_status.hpp"
#include "common/runner/trial.hpp"

namespace foldpost {
namespace {

constexpr auto kFirst = "alpha";
constexpr auto kSecond = "beta";
constexpr auto kCollector = "relay";
constexpr std::array kServers{kFirst, kSecond, kCollector};
constexpr auto kVolunteer = "volunteer";
constexpr auto kProject = "villin";
constexpr auto kTeamFile = "/daily_team_summary.txt";

/// Long enough to be killed in the middle of.
constexpr Duration kUnitLength = 8s;
constexpr Duration kPatience = 120s;

class Story {
 public:
  Story(const fs::path& folder, bool keep, std::stop_token stop)
      : network_(folder, keep), stop_(std::move(stop)) {}

  void set_up(const std::optional<std::string>& wanted_device) {
    const DeviceChoice choice = run_core(DeviceJob{.device = wanted_device});
    device_ = choice.device.id;
    Trial trial(villin_);
    steps_ = trial.steps_lasting(kUnitLength, device_);
    say("Villin in water has {}. On {} ({}), a unit will be {}.",
        count_of(trial.facts().atoms, "atom"), device_, choice.device.name,
        count_of(steps_, "step"));

    network_.add_server(kFirst, Role::work);
    network_.add_server(kSecond, Role::work);
    network_.add_server(kCollector, Role::collect);
    for (const auto* name : kServers) network_.start_server(name);
    await("the servers to find each other", [&] {
      return std::ranges::all_of(kServers, [&](const char* name) {
        return std::ranges::all_of(staff(name).status().peers, &PeerStatus::reachable);
      });
    });
    say("Work servers {} and {} and the collector {} are up, over TLS, each with its own "
        "PostgreSQL.",
        kFirst, kSecond, kCollector);
    add_project(kFirst, kProject, 2);
  }

  void lose_the_work_server() {
    const std::string folder = network_.path(kVolunteer);
    LocalNetwork::run("foldpost-client", {"join", join_link(network_.path("net")), "--name",
                                          kVolunteer, "--team", "42", "--dir", folder});
    // Someone is waiting for this one.
    for (const auto& [key, value] :
         {std::pair("pause_on_battery", "false"), std::pair("priority", "normal")}) {
      LocalNetwork::run("foldpost-client", {"config", key, value, "--dir", folder});
    }
    network_.start(kVolunteer, "foldpost-client",
                   {"run", "--units", "3", "--device", device_, "--dir", folder});
    const UnitStatus running = await_unit(kFirst, 0, Stage::running);
    network_.kill(kFirst);
    say("A volunteer is at step {} of {}. {} is killed, with kill -9.",
        with_commas(running.steps_done), running.unit.describe(), kFirst);
    add_project(kSecond, "villin-b", 1);

    const UnitStatus credited = await_unit(kFirst, 0, Stage::credited);
    expect(credited.answered_by == kCollector, "the receipt did not come from the collector");
    expect(staff(kCollector).status().held == 1, "the collector does not hold the result");
    const std::int64_t points = credited.points.value_or(0);
    expect(points > 0 && team_rows(kCollector).contains(fmt::format("\t{}\t1\n", points)),
           "the collector's stats do not show the points");
    say("The unit is done, and {} is still down. {} checked the result against the ticket and "
        "signed a "
        "receipt; its stats already show the {}.",
        kFirst, kCollector, count_of(points, "point"));
    say("The volunteer goes on with {}, from {}.",
        await_unit(kSecond, 0, Stage::running).unit.describe(), kSecond);
  }

  void bring_it_back() {
    network_.start_server(kFirst);
    await("the collector to forward the result",
          [&] { return staff(kCollector).status().forwarded == 1; });
    await("the result to be used",
          [&] { return staff(kFirst).project(kProject).steps_done >= steps_; });
    say("{} is back. {} forwarded the result, and {} validated it.", kFirst, kCollector, kFirst);

    say("{} issued {}, and the volunteer is running it.", kFirst,
        await_unit(kFirst, 1, Stage::running).unit.describe());
    await("the project to complete", [&] { return staff(kFirst).project(kProject).complete; });
    const auto units = staff(kFirst).trajectory(kProject, 0, 0).units;
    const Hash& relayed = require_file(units.at(0).manifest.files, file_name::kState).sha256;
    expect(units.at(1).start_state == relayed, "gen 1 did not start from the forwarded result");
    say("Gen 1 is back. It started from the state that came through {} ({:.12}...).", kCollector,
        relayed.hex());
  }

  void show_the_outcome() {
    await("all three units to show on every server", [&] {
      const ClientStatus volunteer = client_status();
      return volunteer.receipts == 3 && std::ranges::all_of(kServers, [&](const char* name) {
               return team_rows(name).ends_with(fmt::format("\t{}\t3\n", volunteer.points));
             });
    });
    for (const auto* name : kServers) {
      expect(staff(name).audit().problem_count == 0, "a server fails its audit");
    }
    StaffClient origin = staff(kFirst);
    const ExportSummary exported =
        export_project(kProject, {.out = network_.path("export")}, origin);
    say("Every server passes its audit, and shows the same team table:\n");
    const std::string rows = team_rows(kCollector);
    for (const auto row : std::views::split(trimmed(rows), '\n')) {
      fmt::print("        ");
      for (const auto cell : std::views::split(row, '\t')) {
        fmt::print("{:>10}", std::string_view(cell));
      }
      fmt::println("");
    }
    fmt::println("\nThe trajectory, {} over both gens: {}", count_of(exported.frames, "frame"),
                 network_.path("export/RUN0/CLONE0/trajectory.xtc").string());
  }

  void leave_running() {
    fmt::println("\nThe servers are still running, in {}.", network_.path("").string());
    fmt::println("  Stats:      {}", network_.web_url(kCollector));
    fmt::println("  Join link:  {}", join_link(network_.path("net")));
    fmt::println("  Stop them:  kill {}", fmt::join(network_.leave_running(), " "));
  }

 private:
  template <class... Args>
  void say(fmt::format_string<Args...> format, Args&&... args) const {
    fmt::println("[{:3} s] {}", (os::real_clock().steady() - began_) / 1s,
                 fmt::format(format, std::forward<Args>(args)...));
    std::ignore = std::fflush(stdout);
  }

  void expect(bool seen, std::string_view otherwise) const {
    if (!seen) throw Error("{}; the logs are in {}", otherwise, network_.path(""));
  }

  /// `seen` may throw while a server is starting.
  void await(std::string_view what, const std::function<bool()>& seen) {
    std::string last_failure;
    for (const Instant until = os::real_clock().steady() + kPatience;
         os::real_clock().steady() < until;) {
      if (stop_.stop_requested()) throw Error("the demo was stopped");
      network_.require_no_failure();
      try {
        if (seen()) return;
      } catch (const Error& failure) {
        last_failure = fmt::format(" ({})", failure.what());
      }
      os::pause_for(250ms, stop_);
    }
    expect(false, fmt::format("waited in vain for {}{}", what, last_failure));
  }

  UnitStatus await_unit(const std::string& origin, std::int64_t gen, Stage stage) {
    UnitStatus found;
    await(fmt::format("gen {} from {} to be {}", gen, origin, name_of(stage)), [&] {
      return std::ranges::any_of(client_status().units, [&](const UnitStatus& unit) {
        found = unit;
        return unit.origin == origin && unit.unit.gen == gen && unit.stage == stage &&
               unit.steps_done > 0;
      });
    });
    return found;
  }

  void add_project(const std::string& server, const std::string& name, int gens) {
    LocalNetwork::run("foldpost", {"project", "add", villin_, "--server", network_.path(server),
                                   "--name", name, "--gens", std::to_string(gens), "--steps",
                                   std::to_string(steps_), "--credit", "1000"});
  }

  [[nodiscard]] StaffClient staff(const std::string& server) const {
    return StaffClient(network_.path(server));
  }

  [[nodiscard]] ClientStatus client_status() const {
    return decode<ClientStatus>(LocalNetwork::run(
        "foldpost-client", {"status", "--json", "--dir", network_.path(kVolunteer)}));
  }

  /// Without the line that has the date.
  [[nodiscard]] std::string team_rows(const std::string& server) const {
    const std::string file = network_.web_page(server, kTeamFile);
    return file.substr(file.find('\n') + 1);
  }

  Instant began_ = os::real_clock().steady();
  fs::path villin_ = os::program_folder().parent_path() / "examples/villin";
  LocalNetwork network_;
  std::stop_token stop_;
  std::string device_;
  std::int64_t steps_ = 0;
};

}  // namespace

void run_demo(const DemoRequest& request) {
  const os::Shutdown shutdown;
  const fs::path folder = fs::absolute(request.folder.value_or(
      fs::temp_directory_path() / ("foldpost-demo-" + to_hex(random_bytes(4)))));
  if (fs::exists(folder) && !fs::is_empty(folder)) {
    throw BadInput("{} is not empty: give --dir a new folder", folder);
  }
  fs::create_directories(folder);
  fs::permissions(folder, fs::perms::owner_all);

  Story story(folder, request.keep, shutdown.token());
  story.set_up(request.device);
  story.lose_the_work_server();
  story.bring_it_back();
  story.show_the_outcome();
  if (request.keep) story.leave_running();
}

}  // namespace foldpost
