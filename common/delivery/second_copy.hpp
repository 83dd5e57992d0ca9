#pragma once

// Who keeps a result until two servers have it. These are decisions only.

#include "common/delivery/handover.hpp"
#include "common/records/ledger.hpp"

namespace foldpost {

/// The collectors of `origin` that are not retired.
std::vector<std::string> collectors_of(const Directory& directory, std::string_view origin);

/// Whether the origin has a result that may be used, and `collector` is the one to keep it too: it
/// has signed for it, or no other collector has.
bool should_keep_copy(const TicketHistory& history, const std::string& collector,
                      const Directory& directory);
/// The place of `collector` among `candidates`, so that they share the copies without a word.
std::int64_t turn_to_copy(const TicketId& ticket, const std::string& collector,
                          const std::vector<std::string>& candidates);

/// What `server` tells a host that still keeps its result. `reached` are the peers that are up.
CopyReport report_copies(const TicketId& ticket, const TicketHistory& history,
                         const std::string& server, bool has_files,
                         const std::vector<std::string>& reached);
/// Whether the server has asked for it, or has lost the receipt that paid the most.
bool must_offer_again(const Parcel& kept, const CopyReport& report);
/// Whether `report` proves that two servers have the result, or that it is of no use.
bool is_safe_to_drop(const Parcel& kept, const CopyReport& report, const Directory& directory);

}  // namespace foldpost
