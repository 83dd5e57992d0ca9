#include "common/server/history/segments.hpp"

#include <spdlog/spdlog.h>

#include "common/delivery/second_copy.hpp"
#include "common/net/http_error.hpp"
#include "common/server/journal/journal_table.hpp"
#include "common/server/store/sealed_files.hpp"

namespace foldpost {
namespace {

/// Each takes about 2 MB.
constexpr std::size_t kSegmentsCached = 32;

}  // namespace

std::vector<std::string> segment_keepers(const Directory& directory, const std::string& origin) {
  std::vector<std::string> candidates{origin};
  candidates.append_range(collectors_of(directory, origin));
  candidates.append_range(directory.servers | std::views::transform(&ServerEntry::name));
  std::vector<std::string> keepers;
  for (const std::string& name : candidates) {
    const ServerEntry* server = directory.find(name);
    if (keepers.size() < 2 && server != nullptr && !server->retired() &&
        !std::ranges::contains(keepers, name))
      keepers.push_back(name);
  }
  return keepers;
}

Segment Segments::load(const Seal& seal) const {
  const FileRef& file = seal.segment;
  auto sources = peers_.reached();
  std::ranges::stable_partition(
      sources, [keepers = segment_keepers(*self_.directory.current(), seal.origin)](
                   const std::string& name) { return std::ranges::contains(keepers, name); });
  sources.insert(sources.begin(), self_.name);
  for (const std::string& source : sources) {
    try {
      if (source != self_.name) {
        return decode_segment(self_.link_to(source, stop_)
                                  .send({.target = fmt::format(route::kBlob, file.sha256),
                                         .max_reply_bytes = kMaxSegmentBytes}),
                              seal);
      }
      std::string buffer(std::min(file.size, kMaxSegmentBytes), '\0');
      return decode_segment(blobs_.open(file.sha256).read(0, buffer), seal);
    } catch (const Error& failure) {
      spdlog::debug("cannot read the segment {} from {}: {}", file.sha256, source, failure.what());
    }
  }
  throw HttpError(Status::unavailable,
                  "no server that {} reaches has the sealed records of {} from the week before {}",
                  self_.name, seal.origin, describe(end_of_week(seal.week)));
}

std::shared_ptr<const Segment> Segments::open(const Seal& seal) {
  std::unique_lock lock(mutex_);
  const auto cached =
      std::ranges::find(cache_, seal.segment.sha256, [](const auto& each) { return each.first; });
  if (cached != cache_.end()) {
    cache_.splice(cache_.begin(), cache_, cached);
    return cached->second;
  }
  lock.unlock();
  auto segment = std::make_shared<const Segment>(load(seal));
  lock.lock();
  cache_.emplace_front(seal.segment.sha256, segment);
  if (cache_.size() > kSegmentsCached) cache_.pop_back();
  return segment;
}

TicketRecords Segments::find_sealed(Transaction& tx, const TicketId& id,
                                    const std::optional<std::string>& origin) {
  std::exception_ptr failure;
  for (const seals::Listed& listed : seals::that_may_hold(tx, id)) {
    if (!listed.points || origin.value_or(listed.seal.origin) != listed.seal.origin) continue;
    try {
      if (const auto segment = open(listed.seal); segment->contains(id)) return segment->at(id);
    } catch (const HttpError&) {
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
  return {};
}

TicketRecords Segments::find(Transaction& tx, const TicketId& id,
                             const std::optional<std::string>& origin) {
  TicketRecords recent = journal_table::about_each(tx, {id}).at(id);
  if (recent.records.empty()) return find_sealed(tx, id, origin);
  return recent;
}

std::vector<FileRef> Segments::files_held(Transaction& tx, const Seal& seal) {
  std::vector<FileRef> files;
  const auto segment = open(seal);
  for (const auto& [id, its] : *segment)
    files.append_range(sealed_files::held_by(tx, id, its.result_files()));
  return files;
}

}  // namespace foldpost
