#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include "client/commands/commands.hpp"
#include "client/page/page_address.hpp"
#include "client/units/client_folder.hpp"
#include "common/os/clock.hpp"
#include "common/os/event.hpp"
#include "common/os/process.hpp"

namespace foldpost {
namespace {

PageLinks require_links(const fs::path& folder) {
  if (!ClientFolder::is_running(folder))
    throw Error(
        "the client is not running: start it with 'foldpost-client run' or 'foldpost-client open'");
  const auto links = PageLinks::read(folder);
  if (!links) throw Error("the client has no page: see page_port in its settings, and its log");
  return *links;
}

void start_in_background(const fs::path& folder) {
  constexpr Duration kLongestStart = 30s;
  os::real_disk().ensure_folder(folder);
  PageLinks::withdraw(folder);
  const fs::path log = folder / "client.log";
  fs::remove(log);
  os::Process client({.program = os::program_folder() / "foldpost-client",
                      .arguments = {"run", "--dir", fs::absolute(folder)},
                      .log = log,
                      .orphan_signal = 0});
  const os::Clock& clock = os::real_clock();
  for (const Instant until = clock.steady() + kLongestStart;
       !PageLinks::read(folder) && clock.steady() < until; os::pause_for(50ms, {})) {
    if (client.poll() && !ClientFolder::is_running(folder))
      throw Error("the client could not start: see {}", log);
  }
  client.release();
}

}  // namespace

void show_page_link(const ControlRequest& request) {
  const PageLinks links = require_links(request.folder);
  if (request.json) {
    fmt::println("{}", encode(links));
    return;
  }
  fmt::println(
      "{}\nKeep that link to yourself. It changes at each start. This one does not, and works only "
      "for this user:\n{}",
      links.url, links.bookmark);
}

void open_page(const ControlRequest& request, const std::optional<std::string>& link) {
  if (!ClientFolder::is_running(request.folder)) start_in_background(request.folder);
  // Other users can read a command's arguments, so not the link that would let them in.
  std::string address = require_links(request.folder).bookmark;
  fmt::println("{}", address);
  if (link) address += "&join=" + boost::urls::encode(*link, boost::urls::unreserved_chars);
  os::Process({.program = "/usr/bin/env",
               .arguments = {"xdg-open", address},
               .log = "/dev/null",
               .orphan_signal = 0})
      .release();
}

}  // namespace foldpost
