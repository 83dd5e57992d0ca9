#include "common/server/pruning/snapshot.hpp"

#include <spdlog/spdlog.h>

#include <fstream>

#include "common/base/compress.hpp"
#include "common/net/http_error.hpp"
#include "common/records/trust.hpp"
#include "common/server/journal/donor_names.hpp"
#include "common/server/journal/seals.hpp"
#include "common/server/stats/tallies.hpp"

namespace foldpost {
namespace {

constexpr std::int64_t kMaxPartBytes = 256 * kMiB;
/// A peer sends nothing until it has made the whole.
constexpr Duration kTimeToMakeSnapshot = 12h;

struct CountedSeal {
  Envelope record;
  std::int64_t points = 0;
};

struct SnapshotPart {
  std::vector<CountedSeal> seals;
  std::vector<DonorName> names;
  std::vector<stats::SealedCredits> credits;
};

void write_part(os::AppendFile& file, const SnapshotPart& part) {
  const std::string bytes = compress(encode(part));
  file.append(fmt::format("{}\n{}", bytes.size(), bytes));
}

std::optional<SnapshotPart> read_part(std::istream& file) {
  std::string size;
  if (!std::getline(file, size)) return std::nullopt;
  const std::int64_t count = parse_integer("the size of a snapshot's part", size);
  require_between("the size of a snapshot's part", count, 1, kMaxPartBytes);
  std::string bytes(count, '\0');
  file.read(bytes.data(), count);
  return decode<SnapshotPart>(decompress(bytes, kMaxPartBytes));
}

}  // namespace

void write_snapshot(Transaction& tx, os::AppendFile& file) {
  for (auto some = seals::after(tx, 0); !some.empty();
       some = seals::after(tx, some.back().position)) {
    SnapshotPart part;
    for (const seals::Listed& listed : some) {
      if (listed.points)
        part.seals.emplace_back(journal_table::at(tx, listed.position), *listed.points);
    }
    write_part(file, part);
  }
  stats::for_each_sealed(tx, [&](std::vector<stats::SealedCredits> credits) {
    auto names = donor_names::find(
        tx, {std::from_range, credits | std::views::transform(&stats::SealedCredits::signed_name)});
    write_part(file, {.names = std::move(names), .credits = std::move(credits)});
  });
}

std::int64_t SnapshotTaker::take(Transaction& tx, const fs::path& file) const {
  const auto directory = self_.directory.current();
  std::int64_t seals = 0;
  std::int64_t points_due = 0;
  std::ifstream parts(file, std::ios::binary);
  while (const auto part = read_part(parts)) {
    for (const auto& [record, points] : part->seals) {
      if (!record.holds<Seal>()) throw BadInput("the snapshot has a record that is no seal");
      check_record(record, nullptr, *directory);
      if (!journal_.append(tx, record, Journal::Source::peer))
        throw BadInput("the snapshot has a seal twice");
      seals::note_counted(tx, journal_.end(tx), points);
      points_due += points;
      ++seals;
    }
    donor_names::add(tx, part->names);
    if (!part->credits.empty()) stats::seal_credits(tx, {}, part->credits);
    points_due -= stats::sum_points(part->credits);
  }
  if (points_due != 0) throw BadInput("the snapshot's credits are not the sum of its seals");
  return seals;
}

void SnapshotTaker::take_if_new(ServerLink& peer, const std::stop_token& stop) {
  if (database_.query_blocking(journal_table::size) > 0) return;
  // A peer that is down must not hold up the others, so it is tried before the lock is taken.
  peer.send({.target = route::kDirectory, .max_reply_bytes = kMaxDirectoryBytes});
  const std::scoped_lock lock(mutex_);
  if (database_.query_blocking(journal_table::size) > 0) return;
  const os::ScratchFolder scratch(scratch_);
  const fs::path path = scratch.path() / "snapshot";
  try {
    const auto file = disk_.open(path, os::Readers::owner);
    ServerLink({.key = self_.key,
                .directory = self_.directory,
                .options = {.stall_limit = kTimeToMakeSnapshot}},
               peer.server(), stop)
        .send({.target = route::kSnapshot,
               .sink = [&](std::string_view bytes) { file->append(bytes); },
               .max_reply_bytes = std::numeric_limits<std::int64_t>::max()});
    if (os::size_or_zero(path) == 0) return;
    const auto seals = database_.transact_blocking(
        [&](Transaction& tx) { return journal_table::size(tx) == 0 ? take(tx, path) : 0; });
    if (seals > 0)
      spdlog::info("started from a snapshot of {}, with {}", peer.server(),
                   count_of(seals, "seal"));
  } catch (const HttpError& reply) {
    // An earlier release has pruned nothing.
    if (reply.status != Status::not_found) throw;
  } catch (const BadInput& fault) {
    spdlog::warn("cannot use the snapshot of {}, so its segments will be read: {}", peer.server(),
                 fault.what());
  }
}

}  // namespace foldpost
