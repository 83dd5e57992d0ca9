#include "client/units/unit_store.hpp"

#include <spdlog/spdlog.h>
#include "common/protocol/project.hpp"
#include "common/records/chain.hpp"

namespace foldpost {
namespace {

constexpr auto kTicketFile = "ticket.json";
constexpr auto kManifestFile = "manifest.json";
constexpr auto kNotesFile = "notes.json";

template <class T>
Signed<T> read_signed(const fs::path& path) {
  return Signed<T>::verify(os::read_json<Envelope>(path));
}

}  // namespace

UnitStore::UnitStore(os::Disk& disk, const fs::path& client_folder)
    : disk_(disk),
      units_(client_folder / "units"),
      outcomes_(client_folder / "receipts"),
      kept_(client_folder / "kept"),
      states_(client_folder / "stretches") {}

fs::path UnitStore::outcome_file(std::string_view id) const {
  return outcomes_ / fmt::format("{}.json", id);
}

fs::path UnitStore::work_folder(const TicketId& id) const {
  return units_ / id.hex() / "work";
}

std::vector<HeldUnit> UnitStore::held() const {
  std::vector<HeldUnit> units;
  for (const fs::path& folder : os::entries_of(units_)) {
    const fs::path outcome = outcome_file(folder.filename().native());
    try {
      if (!fs::exists(folder / kTicketFile)) continue;
      HeldUnit unit{.ticket = read_signed<Ticket>(folder / kTicketFile)};
      if (fs::exists(folder / kManifestFile)) {
        unit.manifest = read_signed<Manifest>(folder / kManifestFile);
      }
      if (!fs::exists(outcome)) units.push_back(std::move(unit));
    } catch (const Error& damage) {
      // A running client may have settled it while we were reading.
      if (!fs::exists(outcome)) spdlog::error("leaving {} alone: {}", folder, damage.what());
    }
  }
  std::ranges::sort(units, {}, [](const HeldUnit& unit) { return unit.ticket->issued_at; });
  return units;
}

void UnitStore::for_each_settled(const std::function<void(const SettledUnit&)>& take) const {
  if (!fs::exists(outcomes_)) return;
  for (const fs::path& file : fs::directory_iterator(outcomes_)) {
    try {
      if (file.extension() == ".json") take(os::read_json<SettledUnit>(file));
    } catch (const BadInput& damage) {
      spdlog::warn("{}", damage.what());
    }
  }
}

bool UnitStore::has_begun(const TicketId& id) const {
  return !os::entries_of(work_folder(id)).empty();
}

UnitNotes UnitStore::notes(const TicketId& id) const {
  try {
    return os::read_json<UnitNotes>(units_ / id.hex() / kNotesFile);
  } catch (const Error&) {
    return {};
  }
}

void UnitStore::save_notes(const TicketId& id, const UnitNotes& notes) {
  try {
    disk_.replace(units_ / id.hex() / kNotesFile, encode(notes));
  } catch (const std::exception& failure) {
    spdlog::error("ticket {}: {}", id, failure.what());
  }
}

std::vector<FileRef> UnitStore::write_log(const TicketId& id, const UnitNotes& notes) {
  std::string text;
  for (const std::string& line : notes.log) text += line + '\n';
  text.resize(std::min(std::ssize(text), kMaxLogBytes));
  try {
    disk_.replace(work_folder(id) / file_name::kLog, text);
    return {{.name = file_name::kLog, .sha256 = sha256(text), .size = std::ssize(text)}};
  } catch (const Error& failure) {
    spdlog::error("ticket {}: {}", id, failure.what());
    return {};
  }
}

void UnitStore::tidy() {
  disk_.ensure_folder(units_);
  disk_.ensure_folder(outcomes_);
  for (const fs::path& folder : os::entries_of(units_)) {
    const bool never_saved = fs::is_directory(folder) && !fs::exists(folder / kTicketFile) &&
                             !fs::exists(folder / kManifestFile);
    const fs::path outcome = outcome_file(folder.filename().native());
    if (const auto settled = os::try_read_json<SettledUnit>(outcome);
        settled && settled->is_kept.value_or(false))
      move_to_kept(settled->manifest.peek<Manifest>());
    if (never_saved || fs::exists(outcome)) disk_.remove(folder);
  }
}

bool UnitStore::add(const Signed<Ticket>& ticket) {
  const fs::path file = units_ / ticket->id.hex() / kTicketFile;
  if (fs::exists(file) || fs::exists(outcome_file(ticket->id.hex()))) return false;
  disk_.ensure_folder(work_folder(ticket->id));
  disk_.replace(file, encode(ticket.envelope()));
  return true;
}

void UnitStore::finish(const Signed<Manifest>& manifest) {
  const fs::path work = work_folder(manifest->ticket);
  for (const FileRef& file : manifest->files) disk_.sync(work / file.name);
  disk_.sync(work);
  disk_.replace(work.parent_path() / kManifestFile, encode(manifest.envelope()));
}

SettledUnit UnitStore::settle(const Parcel& parcel, const Signed<Receipt>& receipt,
                              bool keeps_copy) {
  return keep_outcome(parcel.ticket->id,
                      {.ticket = parcel.ticket.envelope(),
                       .manifest = parcel.manifest.envelope(),
                       .receipt = receipt.envelope(),
                       .is_kept = keeps_copy ? std::optional(true) : std::nullopt});
}

SettledUnit UnitStore::settle(const Parcel& parcel, const Signed<Refusal>& refusal) {
  return keep_outcome(parcel.ticket->id, {.ticket = parcel.ticket.envelope(),
                                          .manifest = parcel.manifest.envelope(),
                                          .refusal = refusal.envelope()});
}

SettledUnit UnitStore::note(const Whereabouts& whereabouts) {
  auto outcome = os::read_json<SettledUnit>(outcome_file(whereabouts.ticket.hex()));
  outcome.whereabouts = whereabouts;
  return keep_outcome(whereabouts.ticket, std::move(outcome));
}

SettledUnit UnitStore::keep_outcome(const TicketId& id, SettledUnit outcome) {
  disk_.replace(outcome_file(id.hex()), encode(outcome));
  if (outcome.receipt && outcome.receipt->peek<Receipt>().steps > 0) move_states(id);
  if (outcome.is_kept.value_or(false)) move_to_kept(outcome.manifest.peek<Manifest>());
  disk_.remove(units_ / id.hex());
  return outcome;
}

void UnitStore::move_to_kept(const Manifest& manifest) {
  const fs::path work = work_folder(manifest.ticket);
  if (!fs::exists(work)) return;
  for (const fs::path& file : os::entries_of(work)) {
    if (find_file(manifest.files, file.filename().native()) == nullptr) disk_.remove(file);
  }
  disk_.ensure_folder(kept_);
  disk_.rename(work, kept_folder(manifest.ticket));
  disk_.sync(kept_);
}

std::vector<Parcel> UnitStore::kept() const {
  std::vector<Parcel> results;
  for (const fs::path& folder : os::entries_of(kept_)) {
    const auto settled = os::try_read_json<SettledUnit>(outcome_file(folder.filename().native()));
    if (!settled || !settled->receipt) continue;
    results.push_back(Parcel::recall({.ticket = settled->ticket,
                                      .manifest = settled->manifest,
                                      .earlier_receipt = settled->receipt}));
  }
  std::ranges::sort(results, {}, [](const Parcel& result) { return result.ticket->issued_at; });
  return results;
}

std::int64_t UnitStore::kept_bytes() const {
  std::int64_t bytes = 0;
  for (const fs::path& folder : os::entries_of(kept_)) bytes += os::space_used(folder);
  return bytes;
}

void UnitStore::drop_kept(const TicketId& id) {
  const std::scoped_lock lock(dropping_);
  disk_.remove(kept_folder(id));
}

// They only make an audit cheaper, so nothing is synced.
void UnitStore::move_states(const TicketId& id) {
  for (const fs::path& file : os::entries_of(work_folder(id))) {
    if (!is_stretch_state_name(file.filename().native())) continue;
    disk_.create_folder(states_);
    disk_.create_folder(states_folder(id));
    disk_.rename(file, states_folder(id) / file.filename());
  }
}

std::vector<TicketId> UnitStore::with_states() const {
  std::vector<TicketId> ids;
  for (const fs::path& folder : os::entries_of(states_)) {
    if (const auto settled =
            os::try_read_json<SettledUnit>(outcome_file(folder.filename().native())))
      ids.push_back(settled->ticket.peek<Ticket>().id);
  }
  return ids;
}

std::optional<SettledUnit> UnitStore::find_settled(const TicketId& id) const {
  return os::try_read_json<SettledUnit>(outcome_file(id.hex()));
}

void UnitStore::drop_states(const TicketId& id) {
  const std::scoped_lock lock(dropping_);
  disk_.remove(states_folder(id));
}

}  // namespace foldpost
