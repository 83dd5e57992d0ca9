#pragma once

#include "common/server/intake/rules.hpp"

namespace foldpost {

/// A reply, and the records that must be durable before it is sent.
struct Decision {
  OfferReply reply;
  std::vector<Envelope> records;
};

/// Turns rulings into what a server signs and says. No I/O: registrar.hpp stores and sends these.
struct Clerk {
  /// For an offer that proves nothing about its ticket, and so leaves no record.
  [[nodiscard]] OfferReply turn_away(const Offer& offer, const Fault& fault) const;
  /// Empty if the files are wanted. The arguments are those of `rule_on`.
  [[nodiscard]] std::optional<Decision> answer_without_files(const Parcel& parcel,
                                                             const TicketHistory& history,
                                                             const std::optional<Hash>& held) const;
  /// The files are durable. The reply is a receipt.
  [[nodiscard]] Decision accept(const Parcel& parcel, const TicketHistory& history) const;
  [[nodiscard]] Decision decline(const Parcel& parcel, const TicketHistory& history,
                                 const Fault& fault) const;

  /// A verdict that outranks any other on the manifest, unless that one says invalid.
  [[nodiscard]] Signed<Verdict> judge(const TicketId& ticket, const Hash& manifest,
                                      const TicketHistory& history, Outcome outcome,
                                      std::optional<std::string> reason) const;
  [[nodiscard]] Signed<Loss> admit_loss(const Receipt& own) const;

  std::string server;
  PrivateKey key;
  Signed<Directory> directory;
  /// By the origin's clock, if that is known.
  Time now;
};

}  // namespace foldpost
