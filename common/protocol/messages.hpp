#pragma once

// What hosts and servers say to each other. docs/developers/protocol.md is the specification.

#include <optional>
#include <variant>
#include <vector>

#include "common/protocol/vitals.hpp"
#include "common/records/records.hpp"

namespace foldpost {

namespace route {
inline constexpr auto kDirectory = "/v1/directory";
inline constexpr auto kTickets = "/v1/tickets";
inline constexpr auto kHeartbeats = "/v1/heartbeats";
inline constexpr auto kBlob = "/v1/blobs/{}";
inline constexpr auto kBlobCheck = "/v1/blobs/{}/check";
inline constexpr auto kChange = "/v1/changes/{}";
inline constexpr auto kOffers = "/v1/offers";
inline constexpr auto kResult = "/v1/results/{}";
inline constexpr auto kWhereabouts = "/v1/whereabouts";
inline constexpr auto kStretchState = "/v1/stretch-states/{}";
inline constexpr auto kJournal = "/v1/journal";
inline constexpr auto kSegment = "/v1/segments/{}";
inline constexpr auto kSnapshot = "/v1/snapshot";
inline constexpr auto kNames = "/v1/names";
inline constexpr auto kMachines = "/v1/machines";
inline constexpr auto kClientDownload = "/v1/client-downloads/{}";
}  // namespace route

/// On every reply, so that a caller with an older directory knows to ask for it.
inline constexpr auto kDirectoryVersionHeader = "Foldpost-Directory";
inline constexpr std::int64_t kMaxMessageBytes = 64 * kKiB;
inline constexpr std::int64_t kMaxDirectoryBytes = 4 * kMiB;

inline constexpr auto kLastUnnamedVersion = "0.2.0";

/// What a device can run.
struct DeviceTraits {
  /// One of kPlatforms.
  std::optional<std::string> platform;
  std::optional<std::int64_t> memory_bytes;
  /// Without it, all of kPrecisions.
  std::optional<std::vector<std::string>> precisions;
  /// Its owner also takes projects in beta.
  std::optional<bool> beta;
  /// Its core follows a unit's `series_steps` and `force_groups`.
  std::optional<bool> records_series;
  /// The client's. Releases up to kLastUnnamedVersion do not say.
  std::optional<std::string> version;
  /// For its donor's other machines to show: the card's name, and the one that its owner gave the
  /// machine.
  std::optional<std::string> model;
  std::optional<std::string> nickname;
  /// It takes units that check other donors'.
  std::optional<bool> replays;
  /// From its self-test, if its runs repeat. Devices with the same one can replay each other's.
  std::optional<Hash> kind;
};

struct WorkRequest {
  static constexpr std::size_t kMaxCached = 64;

  /// The same until the host has saved a reply, so that a retry gets the same ticket.
  RequestId id;
  /// A HostGrant.
  Envelope grant;
  std::string name;
  std::int64_t team = 0;
  std::string device;
  /// Projects with this cause go first.
  std::optional<std::string> cause;
  /// What the host's caps leave for this unit, to compare with its UnitNeeds.
  std::optional<std::int64_t> max_transfer_bytes;
  std::optional<std::int64_t> max_disk_bytes;
  std::optional<DeviceTraits> traits;
  /// From a host with a data cap: the largest files in its cache.
  std::optional<std::vector<Hash>> cached;
  /// The host has other servers to ask before it takes unbudgeted work.
  std::optional<bool> budgeted_only;
  /// Its core follows a unit's `globals_steps`. A client without this or `traits` is too old.
  std::optional<bool> records_globals;
  /// The host must stop after this long.
  std::optional<Duration> max_time;
};

struct RetryAfter {
  std::string reason;
  /// Without it, the caller's own back-off applies.
  std::optional<Duration> after;
  /// The trouble is with this result, and others may still be offered.
  std::optional<bool> only_this_result;
};

struct ProjectPurpose {
  std::optional<std::string> description;
  std::optional<std::string> cause;
  /// A PDB file of the atoms in the unit's frames, for the host's viewer.
  std::optional<FileRef> topology;
};

/// Holds one of the first two.
struct WorkReply {
  std::optional<Envelope> ticket;
  std::optional<RetryAfter> retry;
  /// With a ticket. It is kept out of the ticket, which is stored for ever.
  std::optional<ProjectPurpose> purpose;
  /// With a retry: only `budgeted_only` kept the host from a unit.
  std::optional<bool> has_unbudgeted;
  /// What the device's owner should know of it.
  std::optional<std::string> advice;
};

struct Heartbeat {
  TicketId ticket;
  std::int64_t steps = 0;
};

struct HeartbeatReply {
  Duration next_in{};
  /// Asks the host to hand the unit back now, and says why.
  std::optional<std::string> hand_back;
  /// Since the ticket's issue, which a host cannot tell from its own clock.
  std::optional<Duration> age;
};

struct MachineQuery {
  /// The caller's HostGrant, which names the donor.
  Envelope grant;
};

/// One device of a donor's, as a work server last heard of it.
struct MachineDevice {
  PublicKey host;
  std::string device;
  DeviceTraits traits;
  Time seen_at;
  bool is_online = false;
  /// Of the unit that it is running.
  std::optional<std::string> project;
  std::optional<std::int64_t> percent_done;
};

struct MachineList {
  static constexpr std::size_t kMaxDevices = 200;

  /// The latest heard of first.
  std::vector<MachineDevice> devices;
};

struct WhereaboutsQuery {
  static constexpr std::size_t kMaxTickets = 50;

  std::vector<TicketId> tickets;
  /// Those whose results the host still keeps.
  std::vector<TicketId> kept;
};

/// Where a result with a receipt is now.
struct Whereabouts {
  TicketId ticket;
  /// The origin once it has the files, else a collector. Empty if every copy was lost.
  std::optional<std::string> held_by;
  /// The verdict's.
  std::optional<Outcome> outcome;
  std::optional<std::string> reason;
  std::optional<Hash> wanted_state;

  bool operator==(const Whereabouts&) const = default;
};

/// Whether a host still needs its own copy of a result.
struct CopyReport {
  TicketId ticket;
  /// The receipts of the servers that have it, or a verdict that it is of no use.
  std::vector<Envelope> records;
  /// No server within reach has it.
  std::optional<bool> send_again;
};

/// `results` leaves out tickets that are not the caller's, or for which the server knows no
/// receipt.
struct WhereaboutsReply {
  std::vector<Whereabouts> results;
  std::vector<CopyReport> copies;
};

struct Offer {
  Envelope ticket;
  Envelope manifest;
  /// A collector's own, when it forwards.
  std::optional<Envelope> receipt;
  /// From a host that sends a result again, so that it keeps the time of its first acceptance.
  std::optional<Envelope> earlier_receipt;
  /// The sender heeds SendFrom::until.
  std::optional<bool> can_send_part;
};

/// A result's files are sent as one stream, in the manifest's order. `offset` is a place in it.
struct SendFrom {
  std::int64_t offset = 0;
  /// Set when the server has thrown bytes away.
  std::optional<std::string> reason;
  /// Where to stop, if the result is not needed and its first file is enough to check it.
  std::optional<std::int64_t> until;
};

/// What a server answers to an offer. Only the last two let the client drop its result.
using OfferReply = std::variant<SendFrom, RetryAfter, Signed<Receipt>, Signed<Refusal>>;

std::string encode_reply(const OfferReply& reply);
/// Throws BadInput.
OfferReply decode_reply(std::string_view text);

/// The last journal entry that a follower has taken.
struct Cursor {
  std::int64_t position = 0;
  Hash hash;

  bool operator==(const Cursor&) const = default;
};

struct JournalQuery {
  std::optional<Cursor> after;
  /// By payload type, the only signers wanted. A type that is not listed is wanted from anyone.
  std::map<std::string, std::vector<PublicKey>> only;
  /// Whether the server should hold the request for a while if it has nothing new.
  std::optional<bool> wait;
  /// Release 0.2.0 sends its health only if asked.
  std::optional<bool> with_health;
  /// The follower wants only the hashes of what the server took from other servers' journals, and
  /// no ticket twice.
  std::optional<bool> brief;
  /// With `wait`: for a second at most, as the follower has records to look for.
  std::optional<bool> wait_briefly;
};

/// How a server is doing, as it tells one of its peers.
struct PeerHealth {
  Time now;
  /// It has read that peer's journal to the end, and has nothing left to recover.
  bool caught_up = false;
  /// Why it cannot take results just now.
  std::optional<std::string> trouble;
  std::optional<Vitals> vitals;
};

struct JournalPage {
  /// In commit order, except that a ticket always precedes the records about it.
  std::vector<Envelope> records;
  std::optional<Cursor> next;
  bool at_end = false;
  std::optional<PeerHealth> health;
  /// The records that a brief page leaves out.
  std::vector<Hash> relayed;
};

struct NameQuery {
  static constexpr std::size_t kMaxAliases = 1000;

  std::vector<std::string> aliases;
};

struct NameList {
  std::vector<DonorName> names;
};

/// Whether a collector has a staff-change record, and the files that it names.
struct ChangeReport {
  bool is_kept = false;
};

/// The body of any reply that is not a success.
struct ErrorReply {
  std::string error;
};

}  // namespace foldpost
