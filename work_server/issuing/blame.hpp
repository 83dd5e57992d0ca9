#pragma once

// Whether a failure is its device's or its project's. Until one of a project's units has been used,
// nothing shows that the project can work, so its failures are held against no device or donor.

#include "common/records/ledger.hpp"
#include "common/server/database/transaction.hpp"

namespace foldpost::blame {

/// The reason in the verdict on a unit that failed through the server's fault.
inline constexpr auto kInputsWereDamaged = "the server had lost or damaged one of its inputs";

/// Both may change whether the project is held.
void note_failure(Transaction& tx, const Ticket& ticket, Time at);
void note_pass(Transaction& tx, const Ticket& ticket, Time at);
/// The ticket's trajectory has been set aside.
void excuse_device(Transaction& tx, const Ticket& ticket);

/// Set if failures keep the project from some or all devices, and none of its units has been used.
std::optional<std::string> why_held(Transaction& tx, const ProjectId& project);
/// Its scientist wants it tried again, perhaps with other checks.
void release_project(Transaction& tx, const ProjectId& project);

}  // namespace foldpost::blame
