#include "admin/commands/commands.hpp"
#include "admin/network/network.hpp"
#include "admin/staff/staff_folder.hpp"

namespace foldpost {
namespace {

struct StaffOptions {
  std::string name;
  std::string link;
  fs::path network;
  fs::path card;
  StaffTerms terms;
  std::int64_t last = 50;
};

void make_staff_key(const std::string& name, const std::string& link) {
  const fs::path card = StaffFolder::create(name, link);
  fmt::println(
      "Your key, {:.16}, is in {} and stays there.\nSend {} to whoever has the root key, for: "
      "foldpost staff add NET CARD",
      StaffFolder::open().key.public_key().hex(), card.parent_path().string(), card.string());
}

}  // namespace

void define_staff_commands(Command program, Target& target) {
  Command staff = program.command("staff", "Give people keys, and see what they have done",
                                  "foldpost staff add net ada-card.json");
  auto& given = staff.keep<StaffOptions>();
  staff
      .command("init", "Make your own key, and the public card that 'staff add' takes",
               "foldpost staff init foldpost://... --name ada")
      .required("LINK", given.link, "The network's join link, its folder or its directory.json")
      .required("--name NAME", given.name, "Yours, for the logs: letters, digits, '.', '_' and '-'")
      .action([&] { make_staff_key(given.name, given.link); });
  const auto on_network = [&](const char* name, const char* purpose, const char* example) {
    return staff.command(name, purpose, example)
        .required("NET", given.network, "The network's folder");
  };
  on_network("add", "Sign a person's key in, or change its limit",
             "foldpost staff add net ada-card.json --group physics")
      .required("CARD", given.card, "The card.json from their 'foldpost staff init'")
      .option("--group GROUP", given.terms.group,
              "Limit the key to this budget group and its subgroups")
      .flag("--no-limit", given.terms.no_limit, "Lift the limit of a person who has one")
      .action([&] { add_staff(given.network, given.card, given.terms); });
  on_network("remove", "Retire a person's key", "foldpost staff remove net ada")
      .required("NAME", given.name, "As on their card")
      .action([&] { remove_staff(given.network, given.name); });
  target.with_json(staff, "list", "Show who has a key", "foldpost staff list net")
      .required("NET", given.network, "The network's folder")
      .action([&] { target.show(StaffList{.staff = read_directory(given.network)->staff}); });
  target
      .on_server(staff, "log", "Show who changed what on a server",
                 "foldpost staff log --server alpha")
      .option("--last N", given.last, "How many of the latest changes (default 50)")
      .action([&] { target.show(target.connect().staff_log(given.last)); });
}

}  // namespace foldpost
