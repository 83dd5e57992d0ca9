#include "tests/sim/story.hpp"

#include <ranges>

#include "common/records/points.hpp"
#include "common/server/folder/server_folder.hpp"
#include "tests/sim/host.hpp"

namespace foldpost::sim {
namespace {

constexpr Duration kTimeOfFaults = 1h;
constexpr Duration kTimeToSettle = 8h;

class Story {
 public:
  Story(std::uint64_t seed, const Scale& scale) : world_(seed) {
    Directory directory{.version = 1};
    require_between("--pairs", scale.pairs, 1, 2);
    world_.noise = scale.noise;
    const std::vector<std::string> names{"origin", "east", "other", "west"};
    for (const std::string& name : names | std::views::take(2 * scale.pairs)) {
      const bool works = name.starts_with('o');
      const auto& server = network_.servers[name] =
          std::make_unique<Server>(world_, network_, name);
      if (world_.happens("wrong clocks", 0.2)) server->clock_error = wrong_by_up_to(3 * 24h);
      machines_.push_back(server.get());
      directory.servers.push_back({.name = name,
                                   .role = works ? Role::work : Role::collect,
                                   .keys = {{.key = server->key.public_key()}}});
      (works ? network_.origins : network_.collectors).push_back(name);
    }
    for (ServerEntry& server : directory.servers) {
      if (server.role == Role::work) server.collectors = network_.collectors;
    }
    const auto listed = Signed<Directory>::sign(directory, machines_.front()->key);
    network_.disk.open(network_.scratch.path() / kDirectoryFileName, os::Readers::anyone)
        ->append(encode(listed.envelope()));
    network_.directory.emplace(network_.disk, network_.scratch.path());
    const Duration longest_unit = std::max<Duration>(kTimeOfFaults / scale.most_units, 20s);
    for (const std::string name : {"ada", "bo", "cy"}) {
      hosts_.push_back(std::make_unique<Host>(world_, network_, name, name,
                                              world_.between<std::int64_t>(1, scale.most_units),
                                              longest_unit));
    }
    hosts_.push_back(
        std::make_unique<Host>(world_, network_, "ada's double", "ada", 0, longest_unit));
    // A host that signs two manifests can be paid for neither, if a server forgets which came
    // first.
    if (!loses_a_disk_) hosts_.front()->accomplice = hosts_.back().get();
    for (const auto& host : hosts_) machines_.push_back(host.get());
  }

  Tally play() {
    for (Machine* machine : machines_) machine->start();
    for (int faults = world_.between(5, 40); faults > 0; --faults) {
      world_.after(world_.between<Duration>(0s, kTimeOfFaults), [this] { strike(); });
    }
    if (loses_a_disk_)
      world_.after(world_.between<Duration>(0s, kTimeOfFaults), [this] { lose_a_disk(); });
    world_.run_for(kTimeOfFaults);
    world_.faults_on = false;
    for (const Instant limit = std::max(world_.now(), all_up_at_) + kTimeToSettle;
         const auto unsettled = find_unsettled();
         world_.run_for(std::max<Duration>(5min, all_up_at_ - world_.now()))) {
      expect(world_.now() < limit, "{} after {}", *unsettled, describe(kTimeToSettle));
    }
    check_ledgers();
    return world_.tally;
  }

 private:
  /// In whole tens of minutes, so that two clocks agree exactly or differ clearly.
  Duration wrong_by_up_to(Duration most) {
    return 10min * world_.between(-most / 10min, most / 10min);
  }
  Machine& any_machine() {
    return *machines_[world_.between<std::size_t>(0, machines_.size() - 1)];
  }

  void set_for(bool& fault, Duration length) {
    fault = true;
    world_.after(length, [&fault] { fault = false; });
  }

  void keep_down(Machine& victim, Duration length) {
    if (!victim.up) return;
    for (const auto& [name, limit] :
         {std::pair("timeout", Server::kTimeout), std::pair("deadline", Server::kDeadline),
          std::pair("retention", ServerSettings().retention)}) {
      if (length > limit) ++world_.tally[fmt::format("outages past the {}", name)];
    }
    all_up_at_ = std::max(all_up_at_, world_.now() + length);
    victim.crash_for(length);
  }

  void lose_a_disk() {
    auto& server = dynamic_cast<Server&>(
        *machines_[world_.between<std::size_t>(0, network_.servers.size() - 1)]);
    keep_down(server, world_.between<Duration>(1min, 2 * Server::kDeadline));
    server.lose_disk();
    ++world_.tally["disks lost"];
    ++world_.tally["faults"];
  }

  void strike() {
    Machine& victim = any_machine();
    ++world_.tally["faults"];
    const auto length = world_.between<Duration>(1s, world_.chance(0.3) ? 50min : 2min);
    const auto directory = network_.listed();
    const ServerEntry* entry = directory->find(victim.name);
    // An origin's clock defines a unit's time, so it may be wrong but does not step.
    const bool may_step = entry == nullptr || entry->role == Role::collect;
    if (world_.happens("long outages", 0.02)) {
      keep_down(victim,
                world_.chance(0.1) ? ServerSettings().retention + 24h : 2 * Server::kDeadline);
    } else if (world_.happens("crashes", 0.35)) {
      keep_down(victim, length);
    } else if (world_.happens("freezes", 0.15)) {
      victim.frozen_until = world_.now() + length;
    } else if (entry != nullptr && world_.happens("full disks", 0.15)) {
      set_for(network_.servers.at(victim.name)->disk.folder.is_full, length);
    } else if (entry != nullptr && world_.happens("stores down", 0.15)) {
      set_for(network_.servers.at(victim.name)->disk.blobs.is_down, length);
    } else if (may_step && world_.happens("clock steps", 0.3)) {
      const Duration far = (entry == nullptr ? 400 : 3) * 24h;
      const Duration most = world_.chance(0.5) ? 1h : far;
      victim.clock_error = world_.chance(0.3) ? 0s : wrong_by_up_to(most);
    } else if (world_.happens("partitions", 1)) {
      world_.partition(victim, any_machine(), length);
    }
  }

  /// One whose invalid verdict was lost with a disk may be gone, as its host had dropped it.
  [[nodiscard]] bool lacks_a_result(Server& server) const {
    return std::ranges::any_of(server.disk.to_review, [&](const TicketId& id) {
      const auto manifest = server.lacking_result(id);
      return manifest && !network_.results.at(*manifest).has_bad_frames;
    });
  }

  [[nodiscard]] std::string describe_records(const TicketId& id) const {
    std::string text;
    for (const auto& [name, server] : network_.servers) {
      text +=
          fmt::format("\n{} {}:", name, server->disk.results.contains(id) ? "has it" : "lacks it");
      for (const Envelope& record : server->disk.journal) {
        if (ticket_of(record) == id && !record.holds<Manifest>()) text += "\n  " + record.payload;
      }
    }
    return text;
  }

  /// Empty once nothing is.
  [[nodiscard]] std::optional<std::string> find_unsettled() const {
    for (const auto& host : hosts_) {
      if (!host->is_done()) return host->name + " has units";
      if (const auto id = host->find_good_result_kept())
        return fmt::format("{} keeps a result ({})", host->name, describe_records(*id));
    }
    for (const auto& [name, server] : network_.servers) {
      if (server->disk.known != network_.servers.at("origin")->disk.known)
        return name + " has other records than origin";
      if (lacks_a_result(*server)) return name + " lacks a result";
      if (!std::ranges::all_of(server->disk.results | std::views::values, &Server::Held::settled))
        return name + " has a result in its queue";
    }
    return std::nullopt;
  }

  void check_ledgers() {
    const Server::Disk& books = network_.servers.at("origin")->disk;
    for (const auto& [name, server] : network_.servers) {
      expect(server->disk.ledger == books.ledger,
             "{} and origin have the same records but other ledgers", name);
    }
    for (const auto& host : hosts_) {
      for (const auto& receipt : host->receipts) {
        const Truth& truth = network_.results.at(receipt->manifest);
        if (truth.has_bad_frames && truth.was_on_lost_disk) continue;
        expect(books.ledger.contains(receipt->ticket), "ticket {} is not in the ledger",
               receipt->ticket);
        expect(books.histories.at(receipt->ticket).verdict_for(receipt->manifest) != nullptr,
               "the result of ticket {} has a receipt but no verdict", receipt->ticket);
        if (truth.is_honest) check_kept(truth, *receipt, books);
      }
    }
    for (const auto& [id, entry] : books.ledger) {
      if (entry.invalid()) continue;
      const Truth& truth = network_.results.at(manifest_of(books, id));
      if (truth.has_bad_frames && truth.was_on_lost_disk) continue;
      const auto& origin = network_.servers.at(truth.parcel.ticket->origin);
      expect(origin->disk.results.at(id).parcel.manifest.hash() == truth.parcel.manifest.hash() &&
                 !truth.has_bad_frames,
             "ticket {} is credited for a result that its origin did not use", id);
    }
    for (const Truth& truth : network_.results | std::views::values) {
      if (truth.is_honest && truth.first_accepted && !truth.was_on_lost_disk &&
          !truth.timed_blindly)
        check_credit(truth, *truth.first_accepted, books);
    }
  }

  /// On its origin and on a collector, byte for byte, and worth no less than its host was told.
  void check_kept(const Truth& truth, const Receipt& receipt, const Server::Disk& books) {
    const auto has_it = [&](const std::string& server) {
      const MemoryStore& blobs = network_.servers.at(server)->disk.blobs;
      return std::ranges::all_of(truth.parcel.manifest->files, [&](const FileRef& file) {
        return blobs.has(file.sha256) && sha256(blobs.read({file})) == file.sha256;
      });
    };
    expect(has_it(truth.parcel.ticket->origin) && std::ranges::any_of(network_.collectors, has_it),
           "the result of ticket {} is not on two servers", receipt.ticket);
    if (books.ledger.at(receipt.ticket).points < receipt.points)
      throw Violation("ticket {} earns less than its receipt, {}: {}", receipt.ticket,
                      encode(receipt), describe_records(receipt.ticket));
    ++world_.tally["good results kept"];
  }

  static Hash manifest_of(const Server::Disk& books, const TicketId& id) {
    for (const auto& receipt : books.histories.at(id).receipts) {
      if (books.ledger.at(id).receipt == receipt.hash) return receipt->manifest;
    }
    throw Violation("ticket {} is credited with no receipt", id);
  }

  /// Once, and by the formula at its first acceptance, whichever server that was.
  void check_credit(const Truth& truth, Time accepted, const Server::Disk& books) {
    const Ticket& ticket = *truth.parcel.ticket;
    const Duration elapsed =
        accepted + network_.servers.at(ticket.origin)->clock_error - ticket.issued_at;
    const auto points_after = [&](Duration time) {
      return credit_for(ticket, ticket.unit.steps, time).points;
    };
    const Duration doubt = truth.timed_by_measure ? PeerClock::kTolerance : World::kLongestLatency;
    const std::int64_t points = books.ledger.at(ticket.id).points;
    expect(points >= points_after(elapsed + doubt) && points <= points_after(elapsed - doubt),
           "ticket {} earns {} points, not {}", ticket.id, points, points_after(elapsed));
    world_.tally["points"] += points;
  }

  World world_;
  bool loses_a_disk_ = world_.chance(0.5);
  Instant all_up_at_;
  Network network_;
  std::vector<std::unique_ptr<Host>> hosts_;
  std::vector<Machine*> machines_;
};

}  // namespace

Tally play(std::uint64_t seed, const Scale& scale) {
  return Story(seed, scale).play();
}

}  // namespace foldpost::sim
