#include "common/delivery/handover.hpp"

#include "common/records/trust.hpp"

namespace foldpost {

Parcel Parcel::recall(const Offer& offer) {
  return {.ticket = Signed<Ticket>::recall(offer.ticket),
          .manifest = Signed<Manifest>::recall(offer.manifest),
          .receipt = offer.receipt.transform(Signed<Receipt>::recall),
          .earlier_receipt = offer.earlier_receipt.transform(Signed<Receipt>::recall),
          .can_send_part = offer.can_send_part.value_or(false)};
}

Offer Parcel::offer() const {
  const auto envelope_of = [](const Signed<Receipt>& each) { return each.envelope(); };
  return {.ticket = ticket.envelope(),
          .manifest = manifest.envelope(),
          .receipt = receipt.transform(envelope_of),
          .earlier_receipt = earlier_receipt.transform(envelope_of),
          .can_send_part = can_send_part ? std::optional(true) : std::nullopt};
}

std::vector<FileRef> Parcel::files() const {
  return is_state_only ? std::vector{manifest->files.at(0)} : manifest->files;
}

std::variant<SendFrom, Delivery> Handover::next(const OfferReply& reply,
                                                const Directory& directory) {
  try {
    const auto* send = std::get_if<SendFrom>(&reply);
    if (send == nullptr) return conclude(reply, directory);
    const std::int64_t size = total_size(parcel_.manifest->files);
    require_between("the offset", send->offset, 0, size);
    require_between("the end", send->until.value_or(size), send->offset, size);
    if (++uploads_ <= kMaxUploads) return *send;
    return RetryAfter{
        .reason = printable(send->reason.value_or("the server keeps asking for the files")),
        .only_this_result = true};
  } catch (const BadInput& fault) {
    return RetryAfter{.reason = fmt::format("the reply cannot be trusted: {}", fault.what())};
  }
}

Delivery Handover::conclude(const OfferReply& reply, const Directory& directory) const {
  const auto ours = [&](auto record) -> Delivery {
    if (record->manifest != parcel_.manifest.hash()) throw BadInput("it is about another result");
    return record;
  };
  if (const auto* receipt = std::get_if<Signed<Receipt>>(&reply)) {
    return ours(trusted_receipt(receipt->envelope(), *parcel_.ticket, directory));
  }
  if (const auto* refusal = std::get_if<Signed<Refusal>>(&reply)) {
    if (parcel_.receipt) throw BadInput("a forwarded result is never refused");
    if (!directory.may_refuse((*refusal)->server, parcel_.ticket->origin)) {
      throw BadInput("only the origin may refuse");
    }
    return ours(trusted_refusal(refusal->envelope(), *parcel_.ticket, directory));
  }
  const auto& retry = std::get<RetryAfter>(reply);
  return RetryAfter{.reason = printable(retry.reason),
                    .after = retry.after,
                    .only_this_result = retry.only_this_result};
}

}  // namespace foldpost
