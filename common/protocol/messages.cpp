#include "common/protocol/messages.hpp"

namespace foldpost {
namespace {

struct ReplyFields {
  std::optional<SendFrom> send;
  std::optional<RetryAfter> retry;
  std::optional<Envelope> receipt;
  std::optional<Envelope> refusal;

  void operator()(const SendFrom& reply) { send = reply; }
  void operator()(const RetryAfter& reply) { retry = reply; }
  void operator()(const Signed<Receipt>& reply) { receipt = reply.envelope(); }
  void operator()(const Signed<Refusal>& reply) { refusal = reply.envelope(); }
};

}  // namespace

std::string encode_reply(const OfferReply& reply) {
  ReplyFields fields;
  std::visit(fields, reply);
  return encode(fields);
}

OfferReply decode_reply(std::string_view text) {
  const auto fields = decode<ReplyFields>(text);
  if (fields.receipt) return Signed<Receipt>::verify(*fields.receipt);
  if (fields.refusal) return Signed<Refusal>::verify(*fields.refusal);
  if (fields.send) return *fields.send;
  if (fields.retry) return *fields.retry;
  throw BadInput("the reply is none of send, retry, receipt and refusal");
}

}  // namespace foldpost
