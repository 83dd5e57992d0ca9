#pragma once

#include <string_view>

namespace foldpost {

/// In a core's environment: the ticket that every line of its log is about.
inline constexpr auto kLogTicketVariable = "FOLDPOST_LOG_TICKET";

/// Logs to standard error, as FOLDPOST_LOG and FOLDPOST_LOG_FORMAT say. Throws BadInput.
void start_logging();
/// Why `program` ends: one plain line, or a line of the log if that is JSON.
void report_failure(std::string_view program, std::string_view cause);

}  // namespace foldpost
