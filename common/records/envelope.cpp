#include "common/records/envelope.hpp"

#include "common/crypto/base64.hpp"

namespace foldpost {
namespace {

constexpr std::size_t kMaxTypeBytes = 200;

struct DsseSignature {
  PublicKey keyid;
  std::string sig;
};

struct DsseEnvelope {
  std::string payloadType;
  std::string payload;
  std::vector<DsseSignature> signatures;
  std::optional<DonorName> donor_name;
};

/// DSSE's pre-authentication encoding: what is actually signed.
std::string signed_bytes(std::string_view type, std::string_view payload) {
  return fmt::format("DSSEv1 {} {} {} {}", type.size(), type, payload.size(), payload);
}

}  // namespace

Envelope Envelope::seal(std::string type, std::string payload, const PrivateKey& key) {
  const Signature signature = key.sign(signed_bytes(type, payload));
  return {.type = std::move(type),
          .payload = std::move(payload),
          .signer = key.public_key(),
          .signature = signature};
}

Hash Envelope::hash() const {
  return sha256(std::string(signer.bytes()) + signed_bytes(type, payload));
}

bool Envelope::signature_holds() const {
  return is_signed_by(signer, signed_bytes(type, payload), signature);
}

std::string Envelope::payload_type(std::string_view record) {
  return fmt::format("application/vnd.foldpost.{}+json", record);
}

Json Envelope::to_json() const {
  return foldpost::to_json(
      DsseEnvelope{.payloadType = type,
                   .payload = to_base64(payload),
                   .signatures = {{.keyid = signer, .sig = to_base64(signature.bytes())}},
                   .donor_name = donor_name});
}

Envelope Envelope::from_json(const Json& json) {
  auto wire = foldpost::from_json<DsseEnvelope>(json);
  if (wire.signatures.size() != 1) throw BadInput("an envelope must have exactly one signature");
  if (wire.payloadType != printable(wire.payloadType, kMaxTypeBytes)) {
    throw BadInput("payloadType must be plain text of at most {} bytes", kMaxTypeBytes);
  }
  return {.type = std::move(wire.payloadType),
          .payload = from_base64(wire.payload),
          .signer = wire.signatures[0].keyid,
          .signature = Signature::from_bytes(from_base64(wire.signatures[0].sig)),
          .donor_name = std::move(wire.donor_name)};
}

}  // namespace foldpost
