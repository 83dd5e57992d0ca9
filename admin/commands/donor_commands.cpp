#include <fmt/ranges.h>

#include "admin/commands/commands.hpp"
#include "admin/reports/columns.hpp"

namespace foldpost {
namespace {

struct DonorOptions {
  std::optional<std::string> key;
  std::optional<std::string> name;
  std::optional<std::string> reason;
};

/// `Record` is Hide or Cancel, and `which` the flag that it sets.
template <class Record>
void set_flag(const Target& target, const DonorOptions& given, Flag DonorFlags::* which,
              bool value) {
  const PublicKey key = parse_donor_key(given.key.value_or(""));
  StaffClient server = target.connect();
  const std::int64_t version = (server.donor(key).flags.*which).version + 1;
  const DonorReply after =
      server.flag(Record{key, version, value, given.reason.transform(one_line)});
  fmt::print("{}", target.json ? encode(after) + '\n' : describe(after));
}

void erase_donor(const Target& target, const DonorOptions& given) {
  const DonorReply after = target.connect().flag(Erase{parse_donor_key(given.key.value_or(""))});
  fmt::print("{}", target.json ? encode(after) + '\n' : describe(after));
}

void find_donors(const Target& target, const DonorOptions& given) {
  if (given.name.has_value() == given.key.has_value())
    throw BadInput("give either --name or --key");
  const DonorList list = target.connect().donors(
      {.name = given.name.transform(one_line), .donor = given.key.transform(parse_donor_key)});
  if (target.json) {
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

}  // namespace

void define_donor_commands(Command program, Target& target) {
  Command donor =
      program.command("donor", "Hide or erase a volunteer's name, or cancel their credit",
                      "foldpost donor find --name ada --server alpha");
  auto& given = donor.keep<DonorOptions>();
  target
      .on_server(donor, "find", "Show the donor keys behind a name, or the names of a key",
                 "foldpost donor find --name ada --server alpha")
      .option("--name NAME", given.name, "As the volunteer gave it, hidden or not")
      .option("--key KEY", given.key, "A donor key")
      .action([&] { find_donors(target, given); });
  const auto on_donor = [&](const char* name, const char* purpose) {
    return target
        .on_server(donor, name, purpose,
                   fmt::format("foldpost donor {} 5f0c... --server alpha", name))
        .required("KEY", given.key, "The donor's key, from 'foldpost donor find'")
        .option("--reason TEXT", given.reason, "What the donor and other staff are told");
  };
  on_donor("hide", "List a donor's points as Anonymous, on every server").action([&] {
    set_flag<Hide>(target, given, &DonorFlags::hidden_by_staff, true);
  });
  on_donor("unhide", "Undo hide").action([&] {
    set_flag<Hide>(target, given, &DonorFlags::hidden_by_staff, false);
  });
  target
      .on_server(donor, "erase", "Remove a donor's names and machines from every server, for good",
                 "foldpost donor erase 5f0c... --server alpha")
      .required("KEY", given.key, "The donor's key, from 'foldpost donor find'")
      .action([&] { erase_donor(target, given); });
  on_donor("cancel", "Take all of a donor's credit, past and future, out of the stats").action([&] {
    set_flag<Cancel>(target, given, &DonorFlags::cancelled, true);
  });
  on_donor("restore", "Undo cancel").action([&] {
    set_flag<Cancel>(target, given, &DonorFlags::cancelled, false);
  });
}

}  // namespace foldpost
