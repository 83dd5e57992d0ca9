#include "common/server/web/stats_files.hpp"

#include <fmt/chrono.h>
#include <boost/iostreams/device/back_inserter.hpp>
#include <boost/iostreams/filter/bzip2.hpp>
#include <boost/iostreams/filtering_stream.hpp>
#include "common/server/web/reader_queue.hpp"

namespace foldpost::web {
namespace {

struct FileRow {
  std::string name;
  std::int64_t team = 0;
  stats::Score score;
};

std::vector<FileRow> rows_of(const stats::Standings& standings, StatsFile which) {
  std::vector<FileRow> rows;
  for (const stats::TeamLine& team : standings.teams().in(stats::Period::all).all()) {
    if (which == StatsFile::teams) {
      rows.emplace_back(standings.card(team.key).name, team.key, team.score);
      continue;
    }
    for (stats::DonorLine& member : standings.members(team.key).all())
      rows.emplace_back(std::move(member.key), team.key, member.score);
  }
  return rows;
}

std::string text_of(std::vector<FileRow> rows, StatsFile which, Time as_of) {
  std::string text =
      fmt::format("{:%a %b %d %T GMT %Y}\n", std::chrono::floor<std::chrono::seconds>(as_of));
  const auto out = std::back_inserter(text);
  if (which == StatsFile::teams) {
    text += "team\tteamname\tscore\twu\n";
    for (const auto& [name, team, score] : rows)
      fmt::format_to(out, "{}\t{}\t{}\t{}\n", team, name, score.points, score.units);
    return text;
  }
  std::ranges::sort(rows, [](const FileRow& one, const FileRow& other) {
    return std::tie(other.score.points, one.name, one.team) <
           std::tie(one.score.points, other.name, other.team);
  });
  text += "name\tscore\twu\tteam\n";
  for (const auto& [name, team, score] : rows)
    fmt::format_to(out, "{}\t{}\t{}\t{}\n", name, score.points, score.units, team);
  return text;
}

std::string bzip2(std::string_view text) {
  std::string packed;
  boost::iostreams::filtering_ostream packer;
  packer.push(boost::iostreams::bzip2_compressor());
  packer.push(boost::iostreams::back_inserter(packed));
  packer << text;
  packer.reset();
  return packed;
}

}  // namespace

Response stats_file(const Site& site, const Asked& asked, StatsFile which, bool as_bzip2) {
  asked.expect_rows(site.keeper.look([](const stats::Standings& standings) {
    return std::max(standings.donors().in(stats::Period::all).size(),
                    standings.teams().in(stats::Period::all).size());
  }));
  Response response{.content_type = as_bzip2 ? "application/x-bzip2" : "text/plain; charset=utf-8"};
  if (!asked.in_slow_queue) {
    // A short file has every receipt that was given before it was asked for.
    site.keeper.step();
    response.headers["Cache-Control"] = "no-store";
  }
  const Time as_of = site.keeper.as_of().value_or(site.clock.now());
  auto rows = site.keeper.look(
      [&](const stats::Standings& standings) { return rows_of(standings, which); });
  const auto write = [&] {
    response.body = text_of(std::move(rows), which, as_of);
    if (as_bzip2) response.body = bzip2(response.body);
  };
  asked.in_slow_queue ? run_gently(write) : write();
  return response;
}

}  // namespace foldpost::web
