#include "common/records/records.hpp"

#include <algorithm>

namespace foldpost {

const FileRef* find_file(const std::vector<FileRef>& files, std::string_view name) {
  const auto found = std::ranges::find(files, name, &FileRef::name);
  return found == files.end() ? nullptr : &*found;
}

const FileRef& require_file(const std::vector<FileRef>& files, std::string_view name) {
  const FileRef* file = find_file(files, name);
  if (file == nullptr) throw BadInput("the file '{}' is not listed", name);
  return *file;
}

std::int64_t total_size(const std::vector<FileRef>& files) {
  std::int64_t total = 0;
  for (const auto& file : files) total += file.size;
  return total;
}

std::string Unit::describe() const {
  return fmt::format("{} run {} clone {} gen {}{}", project_name, run, clone, gen,
                     replay ? " (replay)" : "");
}

Unit Unit::in_public() const {
  Unit shown = *this;
  if (debug.value_or(false)) shown.project_name = kPublicDebugName;
  return shown;
}

std::string Ticket::label() const {
  return fmt::format("ticket {}: {}", id, unit.describe());
}

std::int64_t Unit::samples_in(std::int64_t steps_done, std::int64_t interval) const {
  return ((first_step + steps_done) / interval) - (first_step / interval);
}

std::vector<std::string> Unit::result_files() const {
  std::vector<std::string> names{file_name::kState, file_name::kFrames};
  if (globals_steps) names.emplace_back(file_name::kGlobals);
  if (series_steps) names.emplace_back(file_name::kSeries);
  return names;
}

std::optional<TicketId> ticket_of(const Envelope& record) {
  try {
    boost::json::monotonic_resource memory(4 * record.payload.size());
    return json_field<std::optional<TicketId>>(parse_json(record.payload, &memory),
                                               record.holds<Ticket>() ? "id" : "ticket");
  } catch (const BadInput&) {
    return std::nullopt;  // A type from a later release need not look like ours.
  }
}

}  // namespace foldpost
