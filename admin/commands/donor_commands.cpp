#include "admin/commands/donor_commands.hpp"

#include <fmt/ranges.h>
#include "admin/reports/columns.hpp"

namespace foldpost {

template <class Record>
void DonorCommands::set(Flag DonorFlags::* which, bool value) const {
  const PublicKey key = parse_donor_key(key_.value_or(""));
  StaffClient server = target_.connect();
  const std::int64_t version = (server.donor(key).flags.*which).version + 1;
  const DonorReply after = server.flag(Record{key, version, value, reason_.transform(one_line)});
  fmt::print("{}", target_.json ? encode(after) + '\n' : describe(after));
}

void DonorCommands::define(Command donor) {
  target_
      .on_server(donor.command("find", "Show the donor keys behind a name, or the names of a key",
                               "foldpost donor find --name ada --server alpha"))
      .option("--name NAME", name_, "As the volunteer gave it, hidden or not")
      .option("--key KEY", key_, "A donor key")
      .action([this] { find(); });
  const auto on_donor = [&](const char* name, const char* purpose) {
    return target_
        .on_server(donor.command(name, purpose,
                                 fmt::format("foldpost donor {} 5f0c... --server alpha", name)))
        .required("KEY", key_, "The donor's key, from 'foldpost donor find'")
        .option("--reason TEXT", reason_, "What the donor and other staff are told");
  };
  on_donor("hide", "List a donor's points as Anonymous, on every server").action([this] {
    set<Hide>(&DonorFlags::hidden_by_staff, true);
  });
  on_donor("unhide", "Undo hide").action([this] {
    set<Hide>(&DonorFlags::hidden_by_staff, false);
  });
  on_donor("cancel", "Take all of a donor's credit, past and future, out of the stats")
      .action([this] { set<Cancel>(&DonorFlags::cancelled, true); });
  on_donor("restore", "Undo cancel").action([this] { set<Cancel>(&DonorFlags::cancelled, false); });
}

void DonorCommands::find() const {
  if (name_.has_value() == key_.has_value()) throw BadInput("give either --name or --key");
  const DonorList list = target_.connect().donors(
      {.name = name_.transform(one_line), .donor = key_.transform(parse_donor_key)});
  if (target_.json) {
    fmt::println("{}", encode(list));
    return;
  }
  if (list.donors.empty())
    throw Error("no such donor has returned a unit; names are case-sensitive");
  std::vector<Row> rows{{"Donor key", "Name", "Points", "Units", "Invalid", "Last unit", ""}};
  for (const DonorReport& donor : list.donors) {
    rows.push_back({donor.donor.hex(), printable(donor.name), with_commas(donor.points),
                    with_commas(donor.units), with_commas(donor.invalid), describe(donor.last_at),
                    fmt::to_string(fmt::join(describe(donor.flags), "; "))});
  }
  print_columns(rows, 2, true);
}

}  // namespace foldpost
