#pragma once

#include "common/server/intake/offer_rules.hpp"
#include "common/server/peers/identity.hpp"

namespace foldpost {

/// Signs what a server says about a result at one moment. It does no I/O.
struct RecordSigner {
  /// `now` is by the clock of the ticket's origin, if that is known.
  static RecordSigner of(const Identity& self, Time now) {
    return {
        .server = self.name, .key = self.key, .directory = self.directory.current(), .now = now};
  }

  /// A refusal, unless this server has no right to refuse for the fault: then a request to retry.
  [[nodiscard]] OfferReply refuse(const Ticket& ticket, const Hash& manifest,
                                  const Fault& fault) const;
  /// For an offer that proves nothing about its ticket, and so leaves no record.
  [[nodiscard]] OfferReply turn_away(const Offer& offer, const Fault& fault) const;
  [[nodiscard]] Signed<Receipt> accept(const Parcel& parcel, const TicketHistory& history) const;
  /// For a result that this collector has fetched from its origin.
  [[nodiscard]] Signed<Receipt> accept_copy(const Hash& manifest,
                                            const TicketHistory& history) const;
  /// A verdict that outranks any other on the manifest, unless that one says invalid.
  [[nodiscard]] Signed<Verdict> judge(const TicketId& ticket, const Hash& manifest,
                                      const TicketHistory& history, Outcome outcome,
                                      std::optional<std::string> reason) const;
  /// The same, for one that lacks only its time.
  [[nodiscard]] Signed<Verdict> judge(Verdict verdict, const TicketHistory& history) const;
  [[nodiscard]] Signed<Loss> admit_loss(const Receipt& own) const;

  std::string server;
  PrivateKey key;
  Signed<Directory> directory;
  Time now;

 private:
  [[nodiscard]] Signed<Receipt> sign_unless_standing(Receipt receipt,
                                                     const TicketHistory& history) const;
};

}  // namespace foldpost
