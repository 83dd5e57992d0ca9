#include "common/server/journal/journal_table.hpp"
#include "common/server/journal/registers.hpp"
#include "common/server/pages/pages.hpp"
#include "common/server/pages/project_list.hpp"
#include "common/server/stats/ticket_report.hpp"

namespace foldpost::web {
namespace {

struct Step {
  std::string title;
  std::string detail;
  /// Empty while it is still to come.
  std::optional<Time> at;
  /// A class of the style sheet, for a step that is no success: "bad" or "neutral".
  const char* tone = "done";
};

/// What the page knows of a unit, beside its report.
struct UnitFacts {
  /// The receipt that the ledger counts.
  std::optional<Receipt> counted;
  /// Of that receipt or, with none, of the first.
  Manifest manifest;
  DonorFlags flags;
  std::optional<Time> expired_at;
};

const char* proof_of(Verified verified) {
  switch (verified) {
    case Verified::stretch:
      return " Another donor has replayed a stretch of it exactly.";
    case Verified::whole:
      return " Another donor has replayed all of it exactly.";
    case Verified::rerun:
      return " Another donor has run it again, and found the same physics.";
    default:  // A suspect is not accused in public.
      return "";
  }
}

// Reasons stay off this page: they can hold a host's own words, and the paths of its files.
Step verdict_step(const TicketReport& unit) {
  if (!unit.verdict)
    return {.title = "Verdict", .detail = unit.origin + " checks the result once it has it."};
  const Time at = unit.verdict->judged_at;
  const Outcome outcome = unit.verdict->outcome;
  if (outcome == Outcome::used) {
    return {.title = "Used",
            .detail = fmt::format("It passed the checks, and its trajectory goes on from it.{}",
                                  proof_of(unit.verdict->verified.value_or(Verified::checks))),
            .at = at};
  }
  if (outcome == Outcome::invalid) {
    return {.title = "Invalid",
            .detail = "It failed the checks, and earns no points. The donor's client says why.",
            .at = at,
            .tone = "bad"};
  }
  if (unit.unit.replay) {
    return {.title = "Replayed",
            .detail = "It checks another donor's result, and is paid like any other unit.",
            .at = at};
  }
  return {.title = outcome == Outcome::not_needed ? "Not needed" : "Judged",
          .detail = "Its trajectory does not go on from it. Any points stand.",
          .at = at,
          .tone = "neutral"};
}

Step credit_step(const TicketReport& unit, const UnitFacts& facts) {
  const Receipt receipt = facts.counted.value_or(unit.receipts.front());
  if (unit.verdict && unit.verdict->outcome == Outcome::invalid) {
    return {
        .title = "Credit withdrawn",
        .detail = fmt::format("It had {} until it was checked.", count_of(receipt.points, "point")),
        .at = receipt.accepted_at,
        .tone = "bad"};
  }
  if (facts.flags.cancelled.set) {
    return {.title = "Credit cancelled",
            .detail = "Staff have cancelled this donor's credit.",
            .at = receipt.accepted_at,
            .tone = "bad"};
  }
  return {.title = "Credited",
          .detail = count_of(receipt.points, "point") +
                    (receipt.no_bonus ? fmt::format(". No bonus: {}.", *receipt.no_bonus)
                                      : ", with the bonus."),
          .at = receipt.accepted_at};
}

/// For a unit that has come back with less than all of its steps.
Step hand_back_step(const TicketReport& unit, const Manifest& manifest, const Receipt& receipt) {
  const Time at = unit.receipts.front().accepted_at;
  if (manifest.failure) {
    return {.title = "Failed on its host",
            .detail = "It earns no points. The donor's client says why.",
            .at = at,
            .tone = "bad"};
  }
  if (receipt.steps == 0) {
    return {
        .title = "Handed back",
        .detail = "Its host gave it up with no steps that could be kept, so it earns no points.",
        .at = at,
        .tone = "neutral"};
  }
  return {.title = "Handed back in part",
          .detail = fmt::format("Its host did {} of its {}, and is paid for those.",
                                with_commas(receipt.steps), count_of(unit.unit.steps, "step")),
          .at = at,
          .tone = "neutral"};
}

std::vector<Step> steps_of(const TicketReport& unit, const UnitFacts& facts) {
  std::vector<Step> steps{
      {.title = "Issued",
       .detail = fmt::format("By {}, for {}.", unit.origin, count_of(unit.unit.steps, "step")),
       .at = unit.issued_at}};
  if (!unit.receipts.empty()) {
    const Receipt receipt = facts.counted.value_or(unit.receipts.front());
    if (receipt.steps < unit.unit.steps)
      steps.push_back(hand_back_step(unit, facts.manifest, receipt));
    // Nothing came back that could be stored, paid or checked.
    if (receipt.steps == 0) return steps;
  }
  bool has_reached_origin = false;
  for (const Receipt& receipt : unit.receipts) {
    const bool by_origin = receipt.server == unit.origin;
    const bool is_first = &receipt == &unit.receipts.front();
    has_reached_origin |= by_origin;
    steps.push_back(
        {.title = (by_origin && !is_first ? "Forwarded to " : "Accepted by ") + receipt.server,
         .detail = by_origin ? "Its work server has it on disk."
                             : fmt::format("This collector took it in place of {}.", unit.origin),
         .at = receipt.accepted_at});
    if (is_first) steps.push_back(credit_step(unit, facts));
  }
  for (const Receipt& copy : unit.copies) {
    steps.push_back({.title = "Copied to " + copy.server,
                     .detail = "Two servers have it, so either may lose its disk.",
                     .at = copy.accepted_at});
  }
  for (const Refusal& refusal : unit.refusals) {
    steps.push_back({.title = "Refused by " + refusal.server,
                     .detail = fmt::format("With the code '{}'.", refusal.code),
                     .at = refusal.refused_at,
                     .tone = "bad"});
  }
  for (const Loss& loss : unit.losses) {
    steps.push_back({.title = "Lost by " + loss.server,
                     .detail = "Its copy went with its disk. The credit stands.",
                     .at = loss.noticed_at,
                     .tone = "bad"});
  }
  if (unit.verdict) steps.push_back(verdict_step(unit));
  std::ranges::stable_sort(std::views::drop(steps, 1), {}, &Step::at);
  if (unit.verdict || !unit.refusals.empty()) return steps;

  if (unit.receipts.empty() && facts.expired_at) {
    steps.push_back({.title = "Expired",
                     .detail = "No server had it back by its deadline.",
                     .at = facts.expired_at,
                     .tone = "bad"});
    return steps;
  }
  if (unit.receipts.empty()) {
    steps.push_back({.title = "Accepted", .detail = "It has not come back yet."});
    steps.push_back({.title = "Credited", .detail = "As soon as any server accepts it."});
  } else if (!has_reached_origin) {
    steps.push_back(
        {.title = "Forwarded", .detail = fmt::format("As soon as {} can take it.", unit.origin)});
  }
  steps.push_back(verdict_step(unit));
  return steps;
}

Row row_of_step(const Step& step) {
  Cell title = words(step.title);
  title.tone = step.at ? step.tone : "to-come";
  return {title, step.at ? Cell{.text = describe(*step.at), .datum = plain_time(*step.at)} : Cell{},
          words(step.detail)};
}

UnitFacts read_facts(Transaction& tx, const TicketReport& unit, const TicketRecords& records,
                     Time now) {
  const Ticket ticket = records.ticket();
  UnitFacts facts{.flags = registers::flags(tx, ticket.donor)};
  if (const Time deadline = ticket.issued_at + ticket.deadline; deadline < now)
    facts.expired_at = deadline;
  const TicketHistory history = records.history();
  const auto counted = settle(history).value_or(LedgerEntry()).receipt;
  for (const auto& receipt : history.receipts) {
    if (receipt.hash == counted) facts.counted = receipt.record;
  }
  if (!unit.receipts.empty())
    facts.manifest = records.manifest(facts.counted.value_or(unit.receipts.front()).manifest)
                         .value_or(Manifest());
  return facts;
}

}  // namespace

Page unit_page(const Site& site, const Asked& asked) {
  const std::string id =
      asked.captures.empty() ? asked.text("id").value_or("") : asked.captures.front();
  if (id.size() != 2 * TicketId::kSize) {
    throw BadInput(
        "a unit goes by its ticket, 32 hexadecimal digits: 'foldpost-client status --json' lists "
        "yours");
  }
  const auto [unit, facts] = site.database.read_blocking([&](Transaction& tx) {
    const auto ticket = TicketId::parse(id);
    if (!journal_table::ticket(tx, ticket) && !seals::that_may_hold(tx, ticket).empty())
      asked.expect_slowness();
    const TicketRecords records = site.segments.find(tx, ticket);
    const TicketReport report = read_ticket_report(tx, ticket, records);
    return std::pair(report, read_facts(tx, report, records, site.clock.now()));
  });
  Page page{.form = "unit.html", .title = unit.unit.in_public().describe()};
  const std::string name = facts.flags.hidden() ? kHiddenName : unit.name;
  page.values["ticket"] = unit.id.hex();
  page.set("donor", words(name, donor_link(name)));
  page.tables.push_back({.id = "steps",
                         .title = "Tracking",
                         .columns = {"Step", "Time", "Detail"},
                         .rows = rows_for(steps_of(unit, facts), row_of_step)});
  const ProjectSummarizer summarize(site);
  site.keeper.look([&](const stats::Standings& standings) {
    page.set("team", words(standings.card(unit.team).name, team_link(unit.team)));
    std::vector<ProjectSummary> projects;
    if (const stats::ProjectCard* project = standings.projects().find(unit.unit.project))
      projects.push_back(summarize(standings.projects(), *project));
    page.set("projects", projects);
  });
  return page;
}

}  // namespace foldpost::web
