#include "common/records/seal.hpp"

#include <ranges>

#include "common/base/compress.hpp"

namespace foldpost {
namespace {

constexpr std::string_view kSegmentMagic = "FPSEGMENT1\n";
constexpr int kSegmentLevel = 12;

/// Reads a segment's text from its start.
class SegmentReader {
 public:
  explicit SegmentReader(std::string_view text) : left_(text) {}

  [[nodiscard]] bool is_at_end() const { return left_.empty(); }
  std::string_view word(char end = ' ') { return take(left_.find(end)); }
  /// So many bytes, and the one that ends them.
  std::string_view take(std::size_t size) {
    if (size >= left_.size()) throw BadInput("the segment is cut short");
    return std::exchange(left_, left_.substr(size + 1)).substr(0, size);
  }

 private:
  std::string_view left_;
};

Envelope read_sealed_record(SegmentReader& reader) {
  Envelope record{.type = std::string(reader.word('\n'))};
  record.signer = PublicKey::parse(reader.word());
  record.signature = Signature::parse(reader.word());
  record.payload = reader.take(parse_integer("a record's size", reader.word()));
  return record;
}

}  // namespace

TicketId with_week(const TicketId& random, Week week) {
  return TicketId::parse(fmt::format("{:.28}{:04x}", random.hex(), week & 0xFFFF));
}

Week week_in(const TicketId& id) {
  return std::stoll(id.hex().substr(28), nullptr, 16);
}

bool Seal::covers(const Ticket& ticket) const {
  return ticket.origin == origin && week_of(ticket.issued_at) == week && first <= ticket.id &&
         ticket.id <= last;
}

TicketHistory TicketRecords::history() const {
  TicketHistory found;
  for (const Envelope& record : records) found.add(record);
  return found;
}

std::vector<FileRef> TicketRecords::result_files() const {
  std::vector<FileRef> files;
  for (const Envelope& record : records) {
    if (record.holds<Manifest>()) files.append_range(record.peek<Manifest>().files);
  }
  return files;
}

std::optional<Manifest> TicketRecords::manifest(const Hash& hash) const {
  const auto found = std::ranges::find(records, hash, &Envelope::hash);
  return found != records.end() ? std::optional(found->peek<Manifest>()) : std::nullopt;
}

// Keys and signatures are in hexadecimal, like the payloads' hashes, so that one code packs all.
std::string encode_segment(const Segment& segment) {
  std::string text(kSegmentMagic);
  for (const TicketRecords& ticket : std::views::values(segment)) {
    text += fmt::format("{} {:d}\n", ticket.records.size(), ticket.energy_checked);
    for (const Envelope& record : ticket.records) {
      text += fmt::format("{}\n{} {} {} {}\n", record.type, record.signer, record.signature,
                          record.payload.size(), record.payload);
    }
  }
  require_between("the size of a segment", std::ssize(text), 0, kMaxSegmentBytes);
  return compress(text, kSegmentLevel);
}

Segment decode_segment(std::string_view bytes, const Seal& seal) {
  if (sha256(bytes) != seal.segment.sha256) throw BadInput("the segment does not match its seal");
  const std::string text = decompress(bytes, kMaxSegmentBytes);
  if (!text.starts_with(kSegmentMagic)) throw BadInput("the segment is of a later release");
  Segment segment;
  for (SegmentReader reader(std::string_view(text).substr(kSegmentMagic.size()));
       !reader.is_at_end();) {
    std::int64_t records = parse_integer("a ticket's number of records", reader.word());
    TicketRecords sealed{.energy_checked = reader.word('\n') == "1"};
    do {
      sealed.records.push_back(read_sealed_record(reader));
    } while (--records > 0);
    const auto ticket = sealed.ticket();
    if (!seal.covers(ticket)) throw BadInput("the seal does not cover ticket {}", ticket.id);
    segment[ticket.id] = std::move(sealed);
  }
  return segment;
}

Seal seal_of(const Segment& segment, std::string_view bytes) {
  const auto first = segment.begin()->second.ticket();
  Seal seal{.origin = first.origin,
            .week = week_of(first.issued_at),
            .first = first.id,
            .last = segment.rbegin()->first,
            .segment = {.name = "segment", .sha256 = sha256(bytes), .size = std::ssize(bytes)},
            .tickets = std::ssize(segment),
            .ledger = ledger_digest(segment)};
  for (const auto& [id, sealed] : segment) {
    if (week_in(id) != seal.week) seal.other_endings.push_back(week_in(id));
    const TicketHistory history = sealed.history();
    if (const auto* receipt = history.receipt_by(seal.origin))
      seal.accepted_by = std::max(seal.accepted_by, receipt->record.accepted_at);
  }
  return seal;
}

Hash ledger_digest(const Segment& segment) {
  Digest digest;
  for (const auto& [id, sealed] : segment) {
    if (const auto entry = settle(sealed.history())) {
      digest.add(fmt::format("{} {} {} {}\n", id, entry->at.time_since_epoch().count(),
                             entry->invalid() ? -1 : entry->steps, entry->points));
    }
  }
  return digest.finish();
}

}  // namespace foldpost
