#include "admin/commands/staff_commands.hpp"

#include "admin/network/network_folder.hpp"
#include "admin/staff/staff_folder.hpp"

namespace foldpost {

void StaffCommands::define(Command staff) {
  staff
      .command("init", "Make your own key, and the public card that 'staff add' takes",
               "foldpost staff init foldpost://... --name ada")
      .required("LINK", link_, "The network's join link, its folder or its directory.json")
      .required("--name NAME", name_, "Yours, for the logs: letters, digits, '.', '_' and '-'")
      .action([this] { init(); });
  const auto on_network = [&](const char* name, const char* purpose, const char* example) {
    return staff.command(name, purpose, example).required("NET", network_, "The network's folder");
  };
  on_network("add", "Sign a person's key in, or change its limit",
             "foldpost staff add net ada-card.json --group physics")
      .required("CARD", card_, "The card.json from their 'foldpost staff init'")
      .option("--group GROUP", terms_.group, "Limit the key to this budget group and its subgroups")
      .flag("--no-limit", terms_.no_limit, "Lift the limit of a person who has one")
      .action([this] { add_staff(network_, card_, terms_); });
  on_network("remove", "Retire a person's key", "foldpost staff remove net ada")
      .required("NAME", name_, "As on their card")
      .action([this] { remove_staff(network_, name_); });
  target_.with_json(on_network("list", "Show who has a key", "foldpost staff list net"))
      .action([this] { target_.show(StaffList{.staff = read_directory(network_)->staff}); });
  target_
      .on_server(staff.command("log", "Show who changed what on a server",
                               "foldpost staff log --server alpha"))
      .option("--last N", last_, "How many of the latest changes (default 50)")
      .action([this] { target_.show(target_.connect().staff_log(last_)); });
}

void StaffCommands::init() const {
  const fs::path card = StaffFolder::create(name_, link_);
  fmt::println(
      "Your key, {:.16}, is in {} and stays there.\nSend {} to whoever has the root key, for: "
      "foldpost staff add NET CARD",
      StaffFolder::open().key.public_key().hex(), card.parent_path().string(), card.string());
}

}  // namespace foldpost
