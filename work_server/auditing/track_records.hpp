#pragma once

// What results and their audits have shown of donors, of devices and of each run's physics.

#include "common/server/database/transaction.hpp"
#include "work_server/auditing/rules.hpp"

namespace foldpost::track_records {

audit_rules::Trust trust_of(Transaction& tx, const PublicKey& donor);
void save(Transaction& tx, const PublicKey& donor, const audit_rules::Trust& trust);
/// Two other devices have agreed that the ticket's result is wrong.
void note_error(Transaction& tx, const Ticket& ticket, Time now);

/// Notes that the donor has one, and says whether another donor's could replay its result.
bool note_kind(Transaction& tx, const Ticket& ticket, const Hash& kind, Time now);
bool can_be_replayed(Transaction& tx, const Ticket& ticket, const Hash& kind);
void note_repeating(Transaction& tx, const Hash& kind, const ProjectId& project, bool has_repeated);

/// Those of other donors, for the ticket's run.
std::vector<audit_rules::Sample> samples(Transaction& tx, const Ticket& ticket,
                                         const std::string& measure);
/// In place of the donor's last.
void add_sample(Transaction& tx, const Ticket& ticket, const std::string& measure,
                const audit_rules::Sample& sample, Time now);
/// Of the GPU that took the ticket, if its host has said.
std::optional<std::string> model_of(Transaction& tx, const Ticket& ticket);

/// Of devices, as these rows tell of a donor's machines.
void forget_before(Transaction& tx, Time moment);
void forget_devices_of(Transaction& tx, const PublicKey& donor);

}  // namespace foldpost::track_records
