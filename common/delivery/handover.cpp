#include "common/delivery/handover.hpp"

#include "common/records/trust.hpp"

namespace foldpost {

Offer Parcel::offer() const {
  return {.ticket = ticket.envelope(),
          .manifest = manifest.envelope(),
          .receipt = receipt.transform([](const auto& own) { return own.envelope(); })};
}

std::variant<SendFrom, Delivery> Handover::next(const OfferReply& reply,
                                                const Directory& directory) {
  try {
    const auto* send = std::get_if<SendFrom>(&reply);
    if (send == nullptr) return conclude(reply, directory);
    require_between("the offset", send->offset, 0, total_size(parcel_.manifest->files));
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
