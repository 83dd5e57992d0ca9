#include "common/server/journal/registers.hpp"

#include "common/server/journal/donor_names.hpp"
#include "common/server/journal/fold_case.hpp"
#include "common/server/journal/journal_table.hpp"

namespace foldpost::registers {
namespace {

bool is_later(const Envelope& note, const Envelope& other) {
  return std::pair(note.peek<ProjectNote>().noted_at, note.hash()) >
         std::pair(other.peek<ProjectNote>().noted_at, other.hash());
}

std::optional<Envelope> record_of(Transaction& tx, const std::optional<Hash>& hash) {
  return hash.transform([&](const Hash& found) { return journal_table::get(tx, found); });
}

std::optional<Envelope> team_record(Transaction& tx, std::int64_t number) {
  return record_of(tx, tx.find<Hash>("SELECT record FROM teams WHERE number = $1", number));
}

std::optional<Envelope> note_record(Transaction& tx, const ProjectId& project) {
  return record_of(tx,
                   tx.find<Hash>("SELECT record FROM project_notes WHERE project = $1", project));
}

/// Whether the register has neither this record nor one that outranks it.
bool is_news(Transaction& tx, const Envelope& record) {
  if (record.holds<Team>()) {
    const auto standing = team_record(tx, record.peek<Team>().number);
    return !standing || outranks(record, *standing);
  }
  if (!record.holds<ProjectNote>()) return false;
  const auto standing = note_record(tx, record.peek<ProjectNote>().project);
  return !standing || is_later(record, *standing);
}

}  // namespace

void take(Transaction& tx, const Envelope& record) {
  if (const auto change = FlagChange::of(record)) {
    DonorFlags now = flags(tx, change->donor);
    change->apply_to(now);
    tx.execute(
        "INSERT INTO donor_flags VALUES ($1, $2) ON CONFLICT (donor) DO UPDATE SET flags = $2",
        change->donor, now);
    if (now.is_erased()) donor_names::erase(tx, change->donor);
  }
  if (!is_news(tx, record)) return;
  if (record.holds<Team>()) {
    const auto now = record.peek<Team>();
    tx.execute(
        "INSERT INTO teams VALUES ($1, $2, $3, $4, $5) ON CONFLICT (number)"
        " DO UPDATE SET record = $2, folded_name = $3, leader = $4, founder = $5",
        now.number, record.hash(), fold_case(now.name), now.leader, now.founder);
  } else {
    tx.execute(
        "INSERT INTO project_notes VALUES ($1, $2) ON CONFLICT (project) DO UPDATE SET record = $2",
        record.peek<ProjectNote>().project, record.hash());
  }
}

std::optional<Team> team(Transaction& tx, std::int64_t number) {
  return team_record(tx, number).transform(&Envelope::peek<Team>);
}

std::optional<Team> team_named(Transaction& tx, std::string_view name) {
  const auto found = tx.find<Hash>(
      "SELECT record FROM teams WHERE folded_name = $1 ORDER BY number", fold_case(name));
  return record_of(tx, found).transform(&Envelope::peek<Team>);
}

std::vector<Team> teams_like(Transaction& tx, std::string_view text) {
  return tx.column<Team>(R"sql(
      SELECT payload FROM (
        SELECT record, number::text <> $1 AS by_name, length(folded_name) AS length, number FROM teams
        WHERE strpos(folded_name, $1) > 0 OR number::text = $1 ORDER BY 2, 3, 4 LIMIT 10) AS best
      JOIN journal ON hash = record ORDER BY by_name, length, number)sql",
                         fold_case(text));
}

void for_each_team(Transaction& tx, const std::function<void(Team)>& visit) {
  std::vector<donor_names::SignedName> founders;
  auto teams = tx.column<Team>("SELECT payload FROM teams JOIN journal ON hash = record");
  founders.reserve(teams.size());
  for (const Team& each : teams)
    founders.emplace_back(each.founder, each.founder_name.value_or(""));
  for (auto&& [each, name] : std::views::zip(teams, donor_names::resolve(tx, founders))) {
    if (each.founder_name) each.founder_name = std::move(name);
    visit(std::move(each));
  }
}

std::vector<std::int64_t> teams_led_by(Transaction& tx, const PublicKey& donor) {
  return tx.column<std::int64_t>("SELECT number FROM teams WHERE leader = $1 ORDER BY number",
                                 donor);
}

std::int64_t count_founded_by(Transaction& tx, const PublicKey& donor) {
  return tx.value<std::int64_t>("SELECT count(*) FROM teams WHERE founder = $1", donor);
}

DonorFlags flags(Transaction& tx, const PublicKey& donor) {
  return tx.find<DonorFlags>("SELECT flags FROM donor_flags WHERE donor = $1", donor)
      .value_or(DonorFlags{});
}

std::map<PublicKey, DonorFlags> flags_of(Transaction& tx, const std::vector<PublicKey>& donors) {
  return {std::from_range,
          tx.rows<PublicKey, DonorFlags>(
              "SELECT donor, flags FROM donor_flags"
              " WHERE donor = ANY (ARRAY(SELECT decode(json_array_elements_text($1), 'hex')))",
              donors)};
}

std::map<PublicKey, DonorFlags> all_flags(Transaction& tx) {
  return {std::from_range, tx.rows<PublicKey, DonorFlags>("SELECT donor, flags FROM donor_flags")};
}

std::optional<ProjectNote> note(Transaction& tx, const ProjectId& project) {
  return note_record(tx, project).transform(&Envelope::peek<ProjectNote>);
}

std::vector<ProjectNote> all_notes(Transaction& tx) {
  return tx.column<ProjectNote>("SELECT payload FROM project_notes JOIN journal ON hash = record");
}

std::vector<std::string> find_wrong(Transaction& tx) {
  std::vector<std::string> wrong;
  std::map<PublicKey, DonorFlags> rebuilt;
  for (const Envelope& record : journal_table::about_no_ticket(tx)) {
    try {
      if (const auto change = FlagChange::of(record)) change->apply_to(rebuilt[change->donor]);
      if (!is_news(tx, record)) continue;
      wrong.push_back(record.holds<Team>() ? fmt::format("team {}", record.peek<Team>().number)
                                           : fmt::format("the note of project {}",
                                                         record.peek<ProjectNote>().project));
    } catch (const BadInput&) {
      wrong.push_back(fmt::format("the subject of record {}", record.hash()));
    }
  }
  for (const auto& [donor] : tx.rows<PublicKey>("SELECT donor FROM donor_flags")) rebuilt[donor];
  for (const auto& [donor, its] : rebuilt) {
    if (flags(tx, donor) != its) wrong.push_back(fmt::format("the donor {}", donor));
  }
  return wrong;
}

}  // namespace foldpost::registers
