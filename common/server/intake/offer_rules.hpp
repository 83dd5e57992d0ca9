#pragma once

// The tests that an offer must pass. They do no I/O.

#include <expected>
#include <variant>

#include "common/delivery/handover.hpp"
#include "common/records/ledger.hpp"

namespace foldpost {

inline constexpr std::int64_t kMaxManifestBytes = 8 * kKiB;
inline constexpr std::size_t kMaxResultFiles = 16;

enum class FaultCode : std::uint8_t {
  /// The ticket is forged, altered or malformed.
  bad_ticket,
  /// The ticket is another host's.
  wrong_host,
  second_manifest,
  /// The manifest or the files are not what the ticket asked for.
  invalid,
  late,
  /// The fault may be this server's, so it is never grounds for a refusal.
  cannot_judge,
};
BOOST_DESCRIBE_ENUM(FaultCode, bad_ticket, wrong_host, second_manifest, invalid, late, cannot_judge)

/// Why a result cannot be accepted.
struct Fault {
  FaultCode code;
  std::string reason;
};

/// Checks every signature, that `server` takes this origin's results, and that `sender` is the
/// ticket's host or, for a forward, the server that signed the receipt.
std::expected<Parcel, Fault> authenticate(const Offer& offer, const PublicKey& sender,
                                          const std::string& server, const Directory& directory,
                                          const SignatureCache& known = {});

struct TakeFiles {};
using Ruling = std::variant<TakeFiles, Fault, Signed<Receipt>, Signed<Refusal>>;

/// `history` includes the parcel's own ticket and receipt. `held` is the manifest whose files
/// `server` has for this ticket.
Ruling rule_on(const Parcel& parcel, const TicketHistory& history, const std::optional<Hash>& held,
               const std::string& server, Time now);

/// Checks the state file, for a result whose steps count.
std::optional<Fault> inspect_state(const Parcel& parcel, const os::ReadableFile& state,
                                   const fs::path& scratch);

/// Its points are those of the first acceptance that `history` knows of.
Receipt receipt_for(const Parcel& parcel, const TicketHistory& history, const std::string& server,
                    Time now);

}  // namespace foldpost
