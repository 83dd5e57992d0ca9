#include "common/server/pages/site.hpp"

#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include "common/records/names.hpp"

namespace foldpost::web {
namespace {

constexpr std::int64_t kMostRowsInQuickQueue = 5000;
constexpr std::int64_t kMostBytesInLine = 1000;

std::string escaped(std::string_view text) {
  return boost::urls::encode(text, boost::urls::unreserved_chars);
}

}  // namespace

void Asked::expect_slowness() const {
  if (!in_slow_queue) throw NeedsSlowQueue();
}

void Asked::expect_rows(std::int64_t rows) const {
  if (rows > kMostRowsInQuickQueue) expect_slowness();
}

std::optional<std::string> Asked::text(const std::string& key) const {
  const auto found = query.find(key);
  if (found == query.end() || trimmed(found->second).empty()) return std::nullopt;
  std::string value(trimmed(found->second));
  check_label(key, value);
  return value;
}

std::optional<std::int64_t> Asked::integer(const std::string& key, std::int64_t low,
                                           std::int64_t high) const {
  return text(key).transform([&](const std::string& digits) {
    const std::int64_t number = parse_integer(key, digits);
    require_between(key, number, low, high);
    return number;
  });
}

std::vector<std::string> Asked::lines(const std::string& key) const {
  const auto found = query.find(key);
  auto each = split(found == query.end() ? "" : found->second, "\r\n");
  for (const std::string& line : each)
    require_between("the bytes in a line of " + key, line.size(), 1, kMostBytesInLine);
  return each;
}

std::string Asked::name() const {
  std::string given = captures.empty() ? text("name").value_or("") : captures.front();
  check_label("the name", given);
  return given;
}

std::int64_t Asked::team() const {
  const std::int64_t number = parse_integer(
      "the team's number", captures.empty() ? text("team").value_or("") : captures.front());
  require_between("the team's number", number, 0, kMaxTeam);
  return number;
}

std::string Asked::link_with(const Query& changes) const {
  Query changed = changes;
  changed.insert(query.begin(), query.end());
  return link_to(fmt::format("/{}", fmt::join(path | std::views::transform(escaped), "/")),
                 changed);
}

std::string link_to(std::string_view path, const Query& query) {
  std::string link(path);
  for (const auto& [key, value] : query) {
    if (value.empty()) continue;
    link += fmt::format("{}{}={}", link.size() == path.size() ? '?' : '&', escaped(key),
                        escaped(value));
  }
  return link;
}

std::string project_link(const stats::ProjectCatalog& projects, const ProjectId& id) {
  const stats::ProjectCard* project = projects.find(id);
  if (project == nullptr) return {};
  return link_to("/project/" + escaped(project->name),
                 {{"id", projects.named(project->name).front() == project ? "" : id.hex()}});
}

void fail_no_donor(const std::string& name) {
  throw HttpError(Status::not_found,
                  "no points are listed under the name {}: names are "
                  "case-sensitive, and one appears with its first returned unit",
                  name);
}

void require_team(const stats::Standings& standings, std::int64_t team) {
  if (!standings.has_team(team)) throw HttpError(Status::not_found, "there is no team {}", team);
}

}  // namespace foldpost::web
