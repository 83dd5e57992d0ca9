#include "common/base/quantities.hpp"
#include "common/protocol/join_link.hpp"
#include "common/server/pages/pages.hpp"
#include "common/server/pages/project_list.hpp"

namespace foldpost::web {
namespace {

constexpr std::size_t kProjectsOnJoinPage = 5;

struct DownloadView {
  std::string name;
  std::string purpose;
  std::string size;
  Hash sha256;
};

DownloadView view_of(const ClientDownload& download) {
  const auto* purpose = download.name.ends_with(".deb") ? "Debian and Ubuntu" : "Any Linux";
  if (download.name.ends_with(".oci.tar")) purpose = "Containers";
  return {.name = download.name,
          .purpose = purpose,
          .size = describe_bytes(download.size),
          .sha256 = download.sha256};
}

}  // namespace

Page join_page(const Site& site, const Asked& asked) {
  asked.expect_slowness();
  const auto directory = site.directory.current();
  const ClientReleases clients = directory->clients.value_or(ClientReleases());
  JoinLink link = JoinLink::to(directory);
  link.team = asked.integer("team", 1, kMaxTeam);
  Page page{.form = "join.html", .title = "Join"};
  page.set("team", site.keeper.look([&](const stats::Standings& standings) {
    page.values["is_team_known"] = standings.has_team(link.team.value_or(0));
    return link.team ? standings.card(*link.team).name : "";
  }));
  page.set("link", link.text());
  page.set("launch", link.text_for_browsers());
  page.set("fingerprint", link.root_fingerprint.hex().substr(0, kFingerprintDigitsShown));
  page.set("version", clients.newest.value_or(""));
  page.set("downloads",
           std::vector(std::from_range, clients.downloads | std::views::transform(view_of)));
  auto projects = list_projects(site);
  std::erase_if(projects, [](const ProjectSummary& project) {
    return !project.is_current || project.description.empty();
  });
  projects.resize(std::min(projects.size(), kProjectsOnJoinPage));
  page.set("projects", projects);
  return page;
}

Response client_download(const Site& site, const Asked& asked) {
  const auto listed = site.directory.current()->clients.value_or(ClientReleases()).downloads;
  const auto download = std::ranges::find(listed, asked.captures.at(0), &ClientDownload::name);
  if (download == listed.end())
    throw HttpError(Status::not_found, "there is no such download: the Join page has the newest");
  auto file = site.blobs.find(download->sha256);
  if (!file)
    throw HttpError(Status::unavailable, 1min,
                    "this server is still fetching that file: try again in a minute");
  return {.content_type = "application/octet-stream",
          .file = std::make_shared<os::ReadableFile>(*std::move(file)),
          .headers = {{"Cache-Control", "no-store"}}};
}

}  // namespace foldpost::web
