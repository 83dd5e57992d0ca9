#include "common/net/addresses.hpp"
#include "common/server/pages/network_state.hpp"
#include "common/server/stats/search_key.hpp"
#include "tests/unit/samples.hpp"
#include "work_server/publishing/molecule_picture.hpp"
#include "work_server/publishing/note_contents.hpp"

namespace foldpost {
namespace {

std::string pdb_line(const char* name, const char* residue, int number, const char* element,
                     std::array<double, 3> at) {
  return fmt::format(
      "ATOM      1 {:4} {:3} A{:4}    {:8.3f}{:8.3f}{:8.3f}  1.00  0.00          {:>2}  \n", name,
      residue, number, at[0], at[1], at[2], element);
}

}  // namespace

TEST_CASE("a search ignores capitals, accents, quote marks and spacing, and keeps other marks") {
  using stats::search_key;
  for (const char* typed :
       {"O’Brien Équipe", "o'brien_e\u0301quipe", "«ØBRIEN»\u00A0équipe", "O´Brien  Equipe"})
    CHECK(search_key(typed) == "obrienequipe");
  CHECK(search_key("Łódź Straße") == "lodzstrasse");
  CHECK(search_key("が") != search_key("か"));
}

TEST_CASE("only this machine and private networks may speak for a reader") {
  const auto is_private = [](const char* text) {
    return net::is_private(net::shared_address(boost::asio::ip::make_address(text)));
  };
  for (const char* address :
       {"127.0.0.2", "::1", "10.1.2.3", "172.31.0.1", "::ffff:192.168.0.1", "fd12::1"})
    CHECK(is_private(address));
  for (const char* address : {"192.0.2.1", "172.32.0.1", "2001:db8::1", "::ffff:192.0.2.1"})
    CHECK_FALSE(is_private(address));
}

TEST_CASE("a warning of no known kind, or of hoarding, is shown without its words") {
  const Time now = samples::kIssuedAt;
  const std::vector<NetworkMember> network{
      {.name = "new",
       .up = true,
       .vitals = Vitals{.lag = 2min, .warnings = {"x"}, .troubles = {Trouble::hoarding}}},
      {.name = "old",
       .up = true,
       .vitals = Vitals{.backlog_since = now - 2h, .warnings = {"/srv/old"}}}};
  const std::set<web::Problem> expected{
      web::Problem(web::Ailment::stuck_checks, "old"), web::Problem(web::Ailment::behind, "new"),
      web::Problem(web::Ailment::other, "new"), web::Problem(web::Ailment::other, "old")};
  CHECK((web::find_problems(network, now, now) == expected));
  CHECK(web::notices_for(network, now, now).at(0).starts_with("These figures are 2 min old"));
}

TEST_CASE("a picture has the backbone lying flat, and its ligand, but no water, ion or hydrogen") {
  std::string pdb;
  for (int residue = 1; residue <= 10; ++residue) {
    const double height = (3.8 * residue) + (residue > 5 ? 20 : 0);
    pdb += pdb_line(" N", "ALA", residue, "N", {1, 0, height}) +
           pdb_line(" CA", "ALA", residue, "C", {0, 0, height});
  }
  for (const char* element : {"C", "O", "H"}) pdb += pdb_line(" X", "LIG", 11, element, {0, 5, 30});
  pdb += pdb_line("CA", "CA", 12, "Ca", {9, 9, 9}) + pdb_line(" O", "HOH", 13, "O", {9, 0, 9});
  const ProjectPicture picture = picture_of_molecule(pdb + "ATOM      1  cut short");
  REQUIRE(picture.chains.size() == 2);
  CHECK(std::abs(picture.chains[0].at(3) - picture.chains[0].at(0)) == 38);
  CHECK(picture.atoms.size() == 2);
  CHECK(picture.atoms.at("O").size() == 3);

  std::string water;
  for (int number = 0; number < 1000; ++number)
    water += pdb_line(" O", "HOH", number, "O", {1.0 * number, 0, 0});
  CHECK(picture_of_molecule(water).atoms.at("O").size() == 3 * 400);
  CHECK(picture_of_molecule("").atoms.empty());
}

TEST_CASE("a long project signs a bounded number of notes, which carry its last days") {
  ProjectStatus status{.name = "p", .steps_total = 24L * 100, .runs = {{}}};
  ProjectNote published;
  std::int64_t notes = 0;
  const Time start = std::chrono::sys_days(2026y / 8 / 1);
  for (std::int64_t hour = 0; hour < 24L * 70; ++hour) {
    status.steps_done = hour;
    const ProjectNote note = next_note(published, status, start, false, start + (hour * 1h));
    if (!is_worth_publishing(note, published)) continue;
    published = note;
    ++notes;
  }
  CHECK(notes == 4 * 70);
  const ProjectProgress progress = published.details.value_or(ProjectDetails()).progress;
  CHECK(std::ssize(progress.earlier_days) == ProjectProgress::kDaysKept);
  CHECK(progress.percent_of(progress.earlier_days.back()) == progress.percent() - 1);
  status.settings.state = ProjectState::paused;
  CHECK(is_worth_publishing(next_note(published, status, start, false, published.noted_at),
                            published));
}

}  // namespace foldpost
