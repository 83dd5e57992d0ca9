#include "common/delivery/second_copy.hpp"

#include <set>

#include "common/records/trust.hpp"

namespace foldpost {

std::vector<std::string> collectors_of(const Directory& directory, std::string_view origin) {
  const ServerEntry* entry = directory.find(origin);
  if (entry == nullptr) return {};
  std::vector<std::string> names = entry->collectors;
  std::erase_if(names, [&](const std::string& name) {
    const ServerEntry* collector = directory.find(name);
    return collector == nullptr || collector->retired();
  });
  return names;
}

bool should_keep_copy(const TicketHistory& history, const std::string& collector,
                      const Directory& directory) {
  if (!history.ticket) return false;
  const std::string& origin = history.ticket->record.origin;
  const auto* taken = history.receipt_by(origin);
  if (taken == nullptr || taken->record.steps == 0) return false;
  const Hash& manifest = taken->record.manifest;
  if (history.was_of_no_use(manifest)) return false;
  const auto has_signed = [&](const std::string& server) {
    return history.standing_receipt(server, manifest) != nullptr;
  };
  const auto collectors = collectors_of(directory, origin);
  return has_signed(collector) || (std::ranges::contains(collectors, collector) &&
                                   std::ranges::none_of(collectors, has_signed));
}

std::int64_t turn_to_copy(const TicketId& ticket, const std::string& collector,
                          const std::vector<std::string>& candidates) {
  const auto lot_of = [&](const std::string& name) { return sha256(ticket.hex() + name); };
  const Hash own = lot_of(collector);
  return std::ranges::count_if(candidates, [&](const auto& other) { return lot_of(other) < own; });
}

CopyReport report_copies(const TicketId& ticket, const TicketHistory& history,
                         const std::string& server, bool has_files,
                         const std::vector<std::string>& reached) {
  CopyReport report{.ticket = ticket};
  if (const auto* verdict = history.verdict();
      verdict != nullptr && history.was_of_no_use(verdict->record.manifest)) {
    report.records.push_back(verdict->envelope);
    return report;
  }
  bool is_within_reach = has_files;
  for (const auto& receipt : history.receipts) {
    const bool is_ours = receipt->server == server;
    if (is_ours ? !has_files : history.lost_by(receipt->server)) continue;
    report.records.push_back(receipt.envelope);
    is_within_reach |= std::ranges::contains(reached, receipt->server);
  }
  if (!is_within_reach) report.send_again = true;
  return report;
}

bool must_offer_again(const Parcel& kept, const CopyReport& report) {
  const std::int64_t points = kept.earlier_receipt ? (*kept.earlier_receipt)->points : 0;
  return report.send_again.value_or(false) ||
         std::ranges::none_of(report.records, [&](const Envelope& record) {
           return !record.holds<Receipt>() || record.peek<Receipt>().points >= points;
         });
}

bool is_safe_to_drop(const Parcel& kept, const CopyReport& report, const Directory& directory) {
  std::set<std::string> holders;
  for (const Envelope& record : report.records) {
    if (record.holds<Verdict>()) {
      const auto verdict = trusted_verdict(record, *kept.ticket, directory);
      if (verdict->outcome == Outcome::invalid || verdict->outcome == Outcome::not_needed)
        return true;
    } else if (record.holds<Receipt>()) {
      const auto receipt = trusted_receipt(record, *kept.ticket, directory);
      if (receipt->manifest == kept.manifest.hash() && !directory.find(receipt->server)->retired())
        holders.insert(receipt->server);
    }
  }
  return holders.size() >= 2 && !must_offer_again(kept, report);
}

}  // namespace foldpost
