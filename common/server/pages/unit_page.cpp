#include "common/server/journal/journal_table.hpp"
#include "common/server/journal/registers.hpp"
#include "common/server/pages/pages.hpp"
#include "common/server/stats/ticket_report.hpp"

namespace foldpost::web {
namespace {

struct Step {
  std::string title;
  std::string detail;
  /// Empty while it is still to come.
  std::optional<Time> at;
  bool is_bad = false;
};

// Reasons stay off this page: they can hold a host's own words, and the paths of its files.
Step verdict_step(const TicketReport& unit) {
  if (!unit.verdict)
    return {.title = "Verdict", .detail = unit.origin + " checks the result once it has it."};
  const Time at = unit.verdict->judged_at;
  const Outcome outcome = unit.verdict->outcome;
  if (outcome == Outcome::used) {
    return {.title = "Used",
            .detail = "It passed the checks, and its trajectory goes on from it.",
            .at = at};
  }
  if (outcome == Outcome::invalid) {
    return {.title = "Invalid",
            .detail = "It failed the checks, and earns no points. The donor's client says why.",
            .at = at,
            .is_bad = true};
  }
  return {.title = outcome == Outcome::not_needed ? "Not needed" : "Judged",
          .detail = "Its trajectory does not go on from it. Any points stand.",
          .at = at};
}

Step credit_step(const Receipt& receipt, const DonorFlags& flags) {
  if (flags.cancelled.set) {
    return {.title = "Credit cancelled",
            .detail = "Staff have cancelled this donor's credit.",
            .at = receipt.accepted_at,
            .is_bad = true};
  }
  return {.title = "Credited",
          .detail = count_of(receipt.points, "point") +
                    (receipt.no_bonus ? fmt::format(". No bonus: {}.", *receipt.no_bonus)
                                      : ", with the bonus."),
          .at = receipt.accepted_at};
}

std::vector<Step> steps_of(const TicketReport& unit, const std::optional<Receipt>& counted,
                           const DonorFlags& flags, std::optional<Time> expired_at) {
  std::vector<Step> steps{
      {.title = "Issued",
       .detail = fmt::format("By {}, for {}.", unit.origin, count_of(unit.unit.steps, "step")),
       .at = unit.issued_at}};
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
    if (is_first) steps.push_back(credit_step(counted.value_or(receipt), flags));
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
                     .is_bad = true});
  }
  for (const Loss& loss : unit.losses) {
    steps.push_back({.title = "Lost by " + loss.server,
                     .detail = "Its copy went with its disk. The credit stands.",
                     .at = loss.noticed_at,
                     .is_bad = true});
  }
  if (unit.verdict) steps.push_back(verdict_step(unit));
  std::ranges::stable_sort(std::views::drop(steps, 1), {}, &Step::at);
  if (unit.verdict || !unit.refusals.empty()) return steps;

  if (unit.receipts.empty() && expired_at) {
    steps.push_back({.title = "Expired",
                     .detail = "No server had it back by its deadline.",
                     .at = expired_at,
                     .is_bad = true});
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
  title.tone = step.at ? "done" : "to-come";
  if (step.is_bad) title.tone = "bad";
  return {title, step.at ? Cell{.text = describe(*step.at), .datum = plain_time(*step.at)} : Cell{},
          words(step.detail)};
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
  Page page{.form = "unit.html"};
  const std::int64_t team = site.database.read_blocking([&](Transaction& tx) {
    const TicketReport unit = read_ticket_report(tx, id);
    const TicketHistory history = journal_table::history(tx, unit.id);
    const auto ticket = journal_table::require_ticket(tx, unit.id).peek<Ticket>();
    const DonorFlags flags = registers::flags(tx, ticket.donor);
    const Time deadline = ticket.issued_at + ticket.deadline;
    const auto expired_at = deadline < site.clock.now() ? std::optional(deadline) : std::nullopt;
    const auto counted =
        settle(history).value_or(LedgerEntry{}).receipt.transform([&](const Hash& receipt) {
          return journal_table::get(tx, receipt).peek<Receipt>();
        });
    const std::string name = flags.hidden() ? kHiddenName : unit.name;
    page.title = unit.unit.in_public().describe();
    page.values["ticket"] = unit.id.hex();
    page.set("donor", words(name, donor_link(name)));
    page.values["purpose"] =
        registers::note(tx, unit.unit.project).value_or(ProjectNote{}).description.value_or("");
    page.tables.push_back(
        {.id = "steps",
         .columns = {"Step", "Time", "Detail"},
         .rows = rows_for(steps_of(unit, counted, flags, expired_at), row_of_step)});
    return unit.team;
  });
  page.set("team", words(site.keeper.look([&](const stats::Standings& standings) {
             return standings.card(team).name;
           }),
                         team_link(team)));
  return page;
}

}  // namespace foldpost::web
