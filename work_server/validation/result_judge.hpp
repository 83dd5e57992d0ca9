#pragma once

#include <variant>

#include "common/crypto/random.hpp"
#include "common/server/healing/healer.hpp"
#include "common/server/journal/journal.hpp"
#include "work_server/auditing/opening.hpp"
#include "work_server/auditing/replay_turns.hpp"
#include "work_server/checking/check_source.hpp"
#include "work_server/validation/check_context.hpp"

namespace foldpost {

/// Decides what check a result needs, and what follows from its answer: the verdict, and moving the
/// trajectory on. Any thread may call it, and its calls block.
class ResultJudge {
 public:
  struct Parts {
    const Identity& self;
    const os::Clock& clock;
    Peers& peers;
    Database& database;
    Journal& journal;
    const BlobStore& blobs;
    Healer& healer;
    ReplayTurns& turns;
  };
  /// What has been found of a result outside any transaction.
  struct Finding {
    Parcel result;
    std::function<void(Transaction&)> record;
  };

  explicit ResultJudge(const Parts& parts) : parts_(parts) {}

  /// An order, unless there is nothing to check just now.
  [[nodiscard]] std::variant<Finding, CheckOrder> prepare(const Parcel& result,
                                                          const CheckContext& context) const;
  [[nodiscard]] Finding conclude(const Parcel& result, const CheckOrder& order,
                                 const CheckAnswer& answer) const;
  [[nodiscard]] Finding check_later(const Parcel& result, const std::string& why) const;

 private:
  [[nodiscard]] Finding judge_released(const Parcel& result) const;
  [[nodiscard]] std::variant<Finding, CheckOrder> order_check(const Parcel& result,
                                                              const RunSpec& run,
                                                              const CheckContext& context) const;
  /// Has its files read, and any that is damaged healed.
  [[nodiscard]] Finding look_into(const Parcel& result, const std::string& trouble) const;
  bool needs_energy_check(Transaction& tx, const Ticket& ticket) const;
  void conclude_passed(Transaction& tx, const Parcel& result, const Checked& checked,
                       const std::vector<Check>& skip, const std::optional<Chain>& chain) const;
  FirstLook look_for_audit(Transaction& tx, const Parcel& result, const Checked& checked,
                           const std::optional<Chain>& chain) const;
  /// Takes the result out of the queue. False if it has had its verdict, or if recovery may yet
  /// bring back its parent or the one used in its place.
  bool settle(Transaction& tx, const Parcel& result) const;
  void sign_verdict(Transaction& tx, const Parcel& result, Outcome outcome,
                    std::optional<std::string> reason, const FirstLook& look = {}) const;
  [[nodiscard]] Finding verdict_on(const Parcel& result, Outcome outcome,
                                   const std::string& reason) const;
  [[nodiscard]] Finding put_off(const Parcel& result) const;

  Parts parts_;
  std::string sampling_secret_ = random_bytes(Hash::kSize);
};

}  // namespace foldpost
