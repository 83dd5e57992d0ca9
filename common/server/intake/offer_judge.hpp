#pragma once

#include "common/net/async.hpp"
#include "common/server/intake/offer_rules.hpp"
#include "common/server/store/blob_store.hpp"

namespace foldpost {

/// Where an authentic result is ruled on and recorded: in this process, or in the one that leads.
/// Each step is safe to repeat.
class OfferJudge {
 public:
  virtual ~OfferJudge() = default;

  /// Empty if all the files are wanted, and a SendFrom if only the state is.
  virtual Task<std::optional<OfferReply>> consider(Parcel parcel) = 0;
  /// The files are in. Unless they have a fault, they were stored after `mark`.
  virtual Task<OfferReply> conclude(Parcel parcel, std::optional<Fault> fault,
                                    BlobStore::Mark mark) = 0;
};

}  // namespace foldpost
