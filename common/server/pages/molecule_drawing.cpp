#include "common/server/journal/journal_table.hpp"
#include "common/server/pages/pages.hpp"

namespace foldpost::web {
namespace {

// Lengths are in tenths of an ångström.
constexpr std::int64_t kAtomWidth = 26;
constexpr std::int64_t kLeastTubeWidth = 13;
constexpr std::int64_t kMargin = 24;

struct Spot {
  std::int64_t x = 0;
  std::int64_t y = 0;
  std::int64_t z = 0;
};

/// A piece of a backbone or, with no length, an atom.
struct Stroke {
  std::string path;
  bool is_atom = false;
  std::int64_t z = 0;
  std::int64_t hue = 0;
  std::int64_t saturation = 70;
  std::int64_t lightness = 0;
};

std::vector<Spot> spots_in(const std::vector<std::int64_t>& figures) {
  std::vector<Spot> spots;
  // A picture's y goes down, and a mirrored protein would have left-handed helices.
  for (std::size_t at = 0; at + 2 < figures.size(); at += 3)
    spots.emplace_back(figures[at], -figures[at + 1], figures[at + 2]);
  return spots;
}

/// A curve round each point, from halfway to the last to halfway to the next.
void add_chain(std::vector<Stroke>& strokes, const std::vector<Spot>& chain,
               std::size_t points_in_all) {
  constexpr std::size_t kBlue = 240;
  for (std::size_t at = 0; at < chain.size(); ++at) {
    const Spot& here = chain[at];
    const auto halfway_to = [&](const Spot& other) {
      return fmt::format("{} {}", (here.x + other.x) / 2, (here.y + other.y) / 2);
    };
    strokes.push_back(
        {.path = fmt::format("M{}Q{} {} {}", halfway_to(chain[at == 0 ? 0 : at - 1]), here.x,
                             here.y, halfway_to(chain[std::min(at + 1, chain.size() - 1)])),
         .z = here.z,
         .hue = static_cast<std::int64_t>(kBlue - (kBlue * strokes.size() / points_in_all))});
  }
}

Stroke stroke_of_atom(const std::string& element, const Spot& at) {
  static const std::map<std::string, std::int64_t> hues{
      {"C", 0}, {"N", 220}, {"O", 0}, {"S", 50}, {"P", 30}, {"Cl", 120}, {"F", 160}};
  constexpr std::int64_t kOtherHue = 190;
  return {.path = fmt::format("M{} {}h0", at.x, at.y),
          .is_atom = true,
          .z = at.z,
          .hue = hues.contains(element) ? hues.at(element) : kOtherHue,
          .saturation = element == "C" ? 0 : 70};
}

ProjectPicture read_picture(Transaction& tx, const Hash& hash) {
  if (journal_table::contains(tx, hash)) {
    if (const Envelope record = journal_table::get(tx, hash); record.holds<ProjectPicture>())
      return record.peek<ProjectPicture>();
  }
  throw HttpError(Status::not_found, "this server has no such picture");
}

}  // namespace

Page molecule_drawing(const Site& site, const Asked& asked) {
  const ProjectPicture picture = site.database.read_blocking(
      [&](Transaction& tx) { return read_picture(tx, Hash::parse(asked.captures.at(0))); });
  std::vector<Spot> all;
  for (const auto& chain : picture.chains) all.append_range(spots_in(chain));
  std::vector<Stroke> strokes;
  for (const auto& chain : picture.chains) add_chain(strokes, spots_in(chain), all.size());
  for (const auto& [element, figures] : picture.atoms) {
    for (const Spot& at : spots_in(figures))
      strokes.push_back(stroke_of_atom(element, all.emplace_back(at)));
  }
  if (all.empty()) all.emplace_back();
  const auto extent = [&](std::int64_t Spot::* axis) {
    const auto [least, most] = std::ranges::minmax(all | std::views::transform(axis));
    return std::pair(least - kMargin, most - least + (2 * kMargin));
  };
  const auto [left, width] = extent(&Spot::x);
  const auto [top, height] = extent(&Spot::y);
  const auto [back, depth] = extent(&Spot::z);
  // What is nearer is drawn later, and brighter.
  std::ranges::stable_sort(strokes, {}, &Stroke::z);
  for (Stroke& stroke : strokes) stroke.lightness = 28 + (42 * (stroke.z - back) / depth);

  Page page{.form = "molecule.svg"};
  page.set("strokes", strokes);
  page.values["box"] = fmt::format("{} {} {} {}", left, top, width, height);
  page.values["tube"] = std::max(kLeastTubeWidth, width / 70);
  page.values["ball"] = std::max(kAtomWidth, width / 50);
  return page;
}

}  // namespace foldpost::web
