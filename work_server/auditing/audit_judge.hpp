#pragma once

#include <thread>

#include "common/server/journal/journal.hpp"
#include "common/server/peers/peers.hpp"
#include "common/server/store/blob_store.hpp"
#include "work_server/auditing/audit_tables.hpp"

namespace foldpost {

/// On a thread of its own: compares replays with the results that they audit, signs the verdicts
/// that follow, and looks back over the results of a donor that has had one withdrawn.
class AuditJudge {
 public:
  struct Parts {
    const Identity& self;
    const os::Clock& clock;
    Peers& peers;
    Database& database;
    Journal& journal;
    BlobStore& blobs;
  };

  explicit AuditJudge(const Parts& parts)
      : parts_(parts), thread_(std::bind_front(&AuditJudge::run, this)) {}

 private:
  struct Case;

  void run(const std::stop_token& stop);
  /// Says whether there was anything to do.
  [[nodiscard]] bool do_what_is_due() const;
  void judge(const TicketId& id) const;
  [[nodiscard]] audit_rules::Ruling compare(const Case& found) const;
  /// Says whether the audit is over.
  bool conclude(Transaction& tx, const Case& found, const audit_rules::Ruling& ruling) const;
  void withdraw(Transaction& tx, const Case& found) const;
  void reject(Transaction& tx, const Ticket& ticket, const std::string& reason) const;
  void revise(Transaction& tx, const TicketId& id, Verdict verdict) const;
  void review(const audit_tables::Reviewable& result) const;
  void forget_old_records(const std::stop_token& stop) const;

  Parts parts_;
  std::jthread thread_;
};

}  // namespace foldpost
