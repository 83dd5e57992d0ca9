#include "client/commands/commands.hpp"
#include "client/commands/donor_calls.hpp"
#include "common/records/donor_flags.hpp"

namespace foldpost {
namespace {

DonorReply fetch_donor(ServerLink& link, const PrivateKey& key) {
  return decode<DonorReply>(link.send({.target = fmt::format(route::kDonor, key.public_key())}));
}

void print(const ControlRequest& control, const DonorReply& donor) {
  fmt::print("{}", control.json ? encode(donor) + '\n' : describe(donor));
}

}  // namespace

void show_donor(const ControlRequest& control) {
  DonorCalls calls(control.folder);
  calls.with_any_server([&](ServerLink& link) { print(control, fetch_donor(link, calls.key())); });
}

void hide_name(const ControlRequest& control, bool hidden) {
  DonorCalls calls(control.folder);
  calls.with_any_server([&](ServerLink& link) {
    const DonorReply before = fetch_donor(link, calls.key());
    const Hide hide{.donor = before.donor,
                    .version = before.flags.hidden_by_donor.version + 1,
                    .hidden = hidden};
    print(control,
          link.post<DonorReply>(route::kFlags, Signed<Hide>::sign(hide, calls.key()).envelope()));
  });
  if (hidden && !control.json)
    fmt::println("Your points are listed under {}, and your team keeps them.", kHiddenName);
}

void erase_name(const ControlRequest& control, bool is_confirmed) {
  DonorCalls calls(control.folder);
  if (!is_confirmed) {
    throw BadInput(
        "this cannot be undone: all points of this passkey, past and future, become {}'s. Add "
        "--yes to go on, or use 'foldpost-client hide', which can be undone",
        kHiddenName);
  }
  const auto erase = Signed<Erase>::sign({.donor = calls.key().public_key()}, calls.key());
  calls.with_any_server([&](ServerLink& link) {
    print(control, link.post<DonorReply>(route::kFlags, erase.envelope()));
  });
  if (control.json) return;
  fmt::println(
      "The servers forget your name and your machines. Your team keeps the points. To earn under "
      "a name again, join in a new folder, which gives you a new passkey.");
}

}  // namespace foldpost
