#include <regex>

#include "admin/network/revision.hpp"
#include "common/records/names.hpp"

namespace foldpost {
namespace {

constexpr std::size_t kMaxNetworkDescriptionBytes = 2000;

void set_detail(std::optional<std::string>& detail, const std::optional<std::string>& given,
                const std::function<void(std::string&)>& check) {
  if (!given) return;
  std::string text = one_line(*given);
  if (!text.empty()) check(text);
  detail = text.empty() ? std::nullopt : std::optional(text);
}

}  // namespace

std::string checked_web_address(std::string_view what, const std::string& url) {
  if (printable(url) != url || !std::regex_match(url, std::regex(R"(https?://[^\s/]\S*)"))) {
    throw BadInput(
        "{} must be a web address of at most 500 bytes, such as https://example.org/help", what);
  }
  return url;
}

void describe_network(const fs::path& network, const NetworkDetails& details) {
  Revision revision(network);
  Directory& draft = revision.draft();
  const std::string before = encode(draft);
  set_detail(draft.title, details.title, [](std::string& text) { check_label("--title", text); });
  set_detail(draft.description, details.description, [](std::string& text) {
    check_label("--description", text, kMaxNetworkDescriptionBytes);
  });
  set_detail(draft.help_url, details.help_url,
             [](std::string& text) { checked_web_address("--help-url", text); });
  set_detail(draft.site_url, details.site_url, [](std::string& text) {
    checked_web_address("--site-url", text);
    text.erase(text.find_last_not_of('/') + 1);
  });
  if (details.oldest_client) {
    ClientReleases& clients = draft.clients ? *draft.clients : draft.clients.emplace();
    set_detail(clients.oldest, details.oldest_client, [](std::string& text) {
      check_identifier("--oldest-client", text);
      if (!std::regex_match(text, std::regex(R"(\d+\.\d+\.\d+)")))
        throw BadInput("--oldest-client must be a version, such as 0.3.0");
    });
    if (clients.newest && clients.refuses(*clients.newest)) {
      throw BadInput(
          "that would refuse every client, as the newest is {}: run 'foldpost network release' "
          "first",
          *clients.newest);
    }
  }
  if (encode(draft) == before) throw BadInput("that changes nothing: --help lists what can be set");
  revision.sign("That is");
}

}  // namespace foldpost
