#pragma once

#include <memory>
#include <string>

#include "common/base/json.hpp"
#include "common/crypto/hash.hpp"
#include "common/crypto/keys.hpp"
#include "common/records/donor_name.hpp"
#include "common/records/signature_cache.hpp"

namespace foldpost {

/// A DSSE envelope with one signature, whose key id is the signer's public key. Records travel and
/// are stored in this form. Holding one proves nothing: see Signed.
struct Envelope {
  std::string type;
  std::string payload;
  PublicKey signer;
  Signature signature;
  /// Not signed: the name that an alias in the payload stands for.
  std::optional<DonorName> donor_name;

  static Envelope seal(std::string type, std::string payload, const PrivateKey& key);

  /// The record's identity. It covers the signer, the type and the payload.
  [[nodiscard]] Hash hash() const;
  [[nodiscard]] bool signature_holds() const;

  template <class T>
  [[nodiscard]] bool holds() const {
    static const std::string kType = payload_type(T::kRecord);
    return type == kType;
  }
  /// The record, with its signature unchecked. Throws BadInput.
  template <class T>
  [[nodiscard]] T peek() const {
    if (!holds<T>()) throw BadInput("expected a {}, not {}", T::kRecord, printable(type, 100));
    try {
      return decode<T>(payload);
    } catch (const BadInput& cause) {
      throw BadInput("the {} is malformed: {}", T::kRecord, cause.what());
    }
  }

  static std::string payload_type(std::string_view record);
  [[nodiscard]] Json to_json() const;
  static Envelope from_json(const Json& json);
};

/// A record that `signer()` did sign. trust.hpp says whether that key had the right to.
template <class T>
class Signed {
 public:
  static Signed sign(T record, const PrivateKey& key, std::optional<DonorName> name = {}) {
    auto envelope = Envelope::seal(Envelope::payload_type(T::kRecord), encode(record), key);
    envelope.donor_name = std::move(name);
    return Signed(std::move(record), std::move(envelope));
  }
  /// Throws BadInput.
  static Signed verify(Envelope envelope, const SignatureCache& known = {}) {
    if (!known.has(envelope) && !envelope.signature_holds()) {
      throw BadInput("the {} does not match its signature: it was altered or forged", T::kRecord);
    }
    return recall(std::move(envelope));
  }
  /// Only for a record that this server has verified before, such as one from its own journal.
  static Signed recall(Envelope envelope) {
    auto record = envelope.peek<T>();
    return Signed(std::move(record), std::move(envelope));
  }

  const T& operator*() const { return contents_->record; }
  const T* operator->() const { return &contents_->record; }
  [[nodiscard]] const Envelope& envelope() const { return contents_->envelope; }
  [[nodiscard]] const PublicKey& signer() const { return envelope().signer; }
  [[nodiscard]] const Hash& hash() const { return contents_->hash; }

 private:
  struct Contents {
    Hash hash;
    T record;
    Envelope envelope;
  };

  Signed(T record, Envelope envelope) {
    const Hash hash = envelope.hash();
    contents_ = std::make_shared<const Contents>(hash, std::move(record), std::move(envelope));
  }

  std::shared_ptr<const Contents> contents_;
};

}  // namespace foldpost
