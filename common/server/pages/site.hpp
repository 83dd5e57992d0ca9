#pragma once

#include "common/link/directory_file.hpp"
#include "common/net/router.hpp"
#include "common/server/history/segments.hpp"
#include "common/server/stats/keeper.hpp"
#include "common/server/store/blob_store.hpp"

namespace foldpost::web {

/// Where the pages get their figures.
struct Site {
  std::string server;
  Database& database;
  stats::Keeper& keeper;
  const os::Clock& clock;
  const DirectoryFile& directory;
  const BlobStore& blobs;
  Segments& segments;
  /// Both have this one first.
  std::function<std::vector<PeerStatus>()> servers;
  std::function<std::vector<NetworkMember>()> network;
  /// Throws if the disk has run out.
  std::function<void()> require_room;
};

/// An answer is too long to be made among the short ones, and is to be asked for again in a slow
/// queue.
class NeedsSlowQueue : public std::exception {};

using Query = std::map<std::string, std::string>;

/// What a reader has asked for. A bad value throws BadInput.
struct Asked {
  /// Where this reader sees the site, such as "https://stats.example.org".
  std::string site_url;
  std::string encoded_path;
  std::vector<std::string> path;
  std::vector<std::string> captures;
  Query query;
  bool only_reads = true;
  /// It is a browser.
  bool wants_page = false;
  bool in_slow_queue = false;

  /// Both throw NeedsSlowQueue if that is where the answer belongs.
  void expect_slowness() const;
  void expect_rows(std::int64_t rows) const;

  /// Trimmed. Empty if it was not given, or is blank.
  [[nodiscard]] std::optional<std::string> text(const std::string& key) const;
  [[nodiscard]] std::optional<std::int64_t> integer(const std::string& key, std::int64_t low,
                                                    std::int64_t high) const;
  /// From a field with one on each line.
  [[nodiscard]] std::vector<std::string> lines(const std::string& key) const;
  /// Both are from the path or, if that has none, from `name=` or `team=`.
  [[nodiscard]] std::string name() const;
  [[nodiscard]] std::int64_t team() const;

  /// The same page with these changes to its query. Empty text removes a key.
  [[nodiscard]] std::string link_with(const Query& changes) const;
};

std::string link_to(std::string_view path, const Query& query);
// A name goes in the query, where no proxy or browser takes "/" or ".." for part of a path.
inline std::string donor_link(const std::string& name) {
  return link_to("/donor", {{"name", name}});
}
inline std::string team_link(std::int64_t team) {
  return fmt::format("/team/{}", team);
}
/// Empty for a project that has no page.
std::string project_link(const stats::ProjectCatalog& projects, const ProjectId& id);
inline std::string unit_link(const TicketId& ticket) {
  return "/unit/" + ticket.hex();
}

[[noreturn]] void fail_no_donor(const std::string& name);
/// Answers 404 unless the number has a team or points.
void require_team(const stats::Standings& standings, std::int64_t team);

}  // namespace foldpost::web
