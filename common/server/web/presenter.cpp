#include "common/server/web/presenter.hpp"

namespace foldpost::web {
namespace {

constexpr Duration kStaleAfter = 10s;

Response csv_response(const Page& page, const std::string& id) {
  const auto table = std::ranges::find(page.tables, id, &Table::id);
  if (table == page.tables.end()) {
    throw HttpError(Status::not_found, "this page has no table named {}", id);
  }
  // The file's name is ours alone: no volunteer's text goes into a header.
  return {.content_type = "text/csv; charset=utf-8",
          .body = csv_of(*table),
          .headers = {{"Content-Disposition",
                       fmt::format("attachment; filename=\"foldpost-{}.csv\"", table->id)}}};
}

Json values_of(const Table& table, const Asked& asked) {
  boost::json::array rows;
  if (!table.csv_only) {
    table.rows([&](const Row& row) {
      auto& cells = rows.emplace_back(boost::json::array()).as_array();
      for (const auto& [cell, column] : std::views::zip(row, table.columns)) {
        cells.emplace_back(to_json(cell)).as_object()["style"] =
            trimmed(column.style + ' ' + cell.tone);
      }
    });
  }
  return boost::json::object{{"columns", to_json(table.columns)},
                             {"rows", std::move(rows)},
                             {"csv", asked.link_with({{"csv", table.id}, {"page", ""}})}};
}

}  // namespace

Presenter::Presenter(const Site& site, const RolePages& of_role)
    : site_(site),
      templates_(of_role),
      sections_{{"/", "Network"}, {"/donors", "Donors"}, {"/teams", "Teams"}} {
  for (const RolePage& page : of_role) sections_.emplace_back(page.path, page.title);
  sections_.emplace_back("/join", "Join");
}

Json Presenter::site_values(const Asked& asked) const {
  const std::string here = '/' + (asked.path.empty() ? "" : asked.path.front());
  boost::json::array sections;
  for (const auto& [path, title] : sections_) {
    sections.push_back(boost::json::object{
        {"path", path}, {"title", title}, {"is_current", path == here || path == here + 's'}});
  }
  const auto as_of = site_.keeper.as_of();
  const Duration age = site_.clock.now() - as_of.value_or(site_.clock.now());
  const auto directory = site_.directory.current();
  return boost::json::object{{"server", site_.server},
                             {"title", directory->title.value_or("Foldpost")},
                             {"description", directory->description.value_or("")},
                             {"help", directory->help_url.value_or("")},
                             {"sections", std::move(sections)},
                             {"as_of", as_of ? describe(*as_of) : ""},
                             {"behind", age > kStaleAfter ? describe(age) : ""}};
}

Response Presenter::present(Page page, const Asked& asked) const {
  if (!page.tables.empty()) {
    if (const auto id = asked.text("csv")) return csv_response(page, *id);
  }
  boost::json::object tables;
  for (const Table& table : page.tables) tables[table.id] = values_of(table, asked);
  page.values["tables"] = std::move(tables);
  page.values["title"] = page.title;
  page.values["site"] = site_values(asked);
  return {
      .content_type = page.form.ends_with(".svg") ? "image/svg+xml" : "text/html; charset=utf-8",
      .body = templates_.render(page.form, page.values),
      .headers = {{"Content-Security-Policy",
                   "default-src 'none'; style-src 'unsafe-inline'; img-src 'self' data:; "
                   "form-action 'self'; base-uri 'none'"}}};
}

Response Presenter::present(const HttpError& failure, const Asked& asked) const {
  Response response = net::error_response(failure);
  if (!asked.wants_page) return response;
  std::string message = printable(failure.what(), 2000) + '.';
  message[0] = static_cast<char>(std::toupper(message[0]));
  Page page{.form = "error.html",
            .title = failure.status == Status::not_found ? "Not found" : "Cannot show this"};
  page.values["message"] = message;
  Response shown = present(std::move(page), asked);
  shown.status = response.status;
  shown.headers.merge(response.headers);
  return shown;
}

}  // namespace foldpost::web
