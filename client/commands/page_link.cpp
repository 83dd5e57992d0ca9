#include <boost/url/url.hpp>

#include "client/commands/commands.hpp"
#include "client/page/local_page.hpp"
#include "client/units/client_folder.hpp"

namespace foldpost {

void show_page_link(const ControlRequest& request) {
  ClientFolder::require_joined(request.folder);
  if (!ClientFolder::is_running(request.folder)) {
    throw Error("the client is not running: start it with 'foldpost-client run'");
  }
  const auto link = LocalPage::link(request.folder);
  if (!link) throw Error("the client has no page: see page_port in its settings, and its log");
  const std::string bookmark =
      boost::urls::url("file://")
          .set_path(fs::canonical(LocalPage::link_file(request.folder)).native())
          .c_str();
  if (request.json) {
    fmt::println(
        "{}", encode(std::map<std::string, std::string>{{"url", *link}, {"bookmark", bookmark}}));
    return;
  }
  fmt::println(
      "{}\nKeep that link to yourself. It changes at each start, so bookmark this one:\n{}", *link,
      bookmark);
}

}  // namespace foldpost
