#pragma once

// One attempt to hand one result to one server, as decisions only. courier.hpp does the I/O.

#include <variant>

#include "common/protocol/messages.hpp"
#include "common/records/directory.hpp"

namespace foldpost {

/// A result on its way.
struct Parcel {
  Signed<Ticket> ticket;
  Signed<Manifest> manifest;
  /// A collector's own, when it forwards.
  std::optional<Signed<Receipt>> receipt;
  /// A host's, when it sends a result again.
  std::optional<Signed<Receipt>> earlier_receipt;
  bool can_send_part = false;
  /// Its origin has asked for no more than the state, which is its first file.
  bool is_state_only = false;

  /// Only for an offer that this server has verified.
  static Parcel recall(const Offer& offer);
  [[nodiscard]] Offer offer() const;
  /// Those that are sent.
  [[nodiscard]] std::vector<FileRef> files() const;
};

/// How an attempt ends. Only a receipt or a refusal lets the sender drop the result.
using Delivery = std::variant<RetryAfter, Signed<Receipt>, Signed<Refusal>>;

class Handover {
 public:
  /// Once for the files, and once more if the server finds that they arrived damaged.
  static constexpr int kMaxUploads = 2;

  explicit Handover(Parcel parcel) : parcel_(std::move(parcel)) {}

  /// What to do about the reply to the offer, or to an upload: upload from an offset, or end.
  std::variant<SendFrom, Delivery> next(const OfferReply& reply, const Directory& directory);

 private:
  [[nodiscard]] Delivery conclude(const OfferReply& reply, const Directory& directory) const;

  Parcel parcel_;
  int uploads_ = 0;
};

}  // namespace foldpost
