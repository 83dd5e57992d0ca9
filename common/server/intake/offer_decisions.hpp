#pragma once

// How a server answers an authentic offer, and what it puts on record before it does. The servers
// run this on PostgreSQL, and the simulator on memory.

#include "common/server/intake/record_signer.hpp"

namespace foldpost {

/// One transaction on a server's records.
class ResultRecords {
 public:
  virtual ~ResultRecords() = default;

  virtual TicketHistory history(const TicketId& id) = 0;
  /// That of the result whose files the server has.
  virtual std::optional<Hash> held_manifest(const TicketId& id) = 0;
  /// Whether any has been found missing or damaged.
  virtual bool misses_any(const std::vector<FileRef>& files) = 0;
  /// The forwarded results that wait for their first check.
  virtual std::int64_t count_forwards_waiting() = 0;
  /// Whether other servers may still have records that this one lacks.
  virtual bool may_be_behind_peers() = 0;

  /// False if the journal has it already.
  virtual bool append(const Envelope& record) = 0;
  /// The server has met a ticket of its own that it had forgotten.
  virtual void note_returned(const Ticket& ticket) = 0;
  /// An earlier answer is being given again, and must be as durable as a new one.
  virtual void note_repeated_answer() = 0;
  virtual void hold(const Parcel& parcel, const Signed<Receipt>& receipt) = 0;
};

/// Before the files. Empty if they are wanted.
std::optional<OfferReply> consider_offer(ResultRecords& records, const RecordSigner& signer,
                                         const Parcel& parcel);
/// After the files, which are durable unless they have a `fault`.
OfferReply conclude_offer(ResultRecords& records, const RecordSigner& signer, const Parcel& parcel,
                          const std::optional<Fault>& fault);
/// For a ticket that is sealed, with its segment's `history`. Nothing is put on record.
OfferReply answer_sealed(const RecordSigner& signer, const Parcel& parcel,
                         const TicketHistory& history);

}  // namespace foldpost
