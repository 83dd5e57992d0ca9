#include "common/server/web/presenter.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "common/server/pages/pages.hpp"

namespace foldpost::web {
namespace {

/// On a phone, the rows of a table with more columns are set as blocks.
constexpr std::size_t kMostColumnsOnPhone = 4;

/// Letters and digits, with a dash for all else. Others than ASCII's are kept if `is_unicode`.
std::string file_name_of(std::string_view words, bool is_unicode) {
  std::string name;
  for (const unsigned char byte : lower_case(words)) {
    if (std::isalnum(byte) != 0) {
      name += static_cast<char>(byte);
    } else if (byte > 0x7F && is_unicode) {
      name += fmt::format("%{:02X}", byte);
    } else if (!name.ends_with('-')) {
      name += '-';
    }
  }
  return name + ".csv";
}

Response csv_response(const Page& page, const std::string& id) {
  const auto table = std::ranges::find(page.tables, id, &Table::id);
  if (table == page.tables.end()) {
    throw HttpError(Status::not_found, "this page has no table named {}", id);
  }
  const std::string about =
      fmt::format("foldpost {} {}", page.subject.value_or(page.title), table->title);
  return {.content_type = "text/csv; charset=utf-8",
          .body = csv_of(*table),
          .headers = {{"Content-Disposition",
                       fmt::format("attachment; filename=\"{}\"; filename*=UTF-8''{}",
                                   file_name_of(about, false), file_name_of(about, true))}}};
}

Json values_of(Table table, const Asked& asked) {
  const auto name = std::ranges::find_if(
      table.columns, [](const Column& column) { return !column.style.contains(kFigure); });
  if (name != table.columns.end()) name->style += " lead";
  boost::json::array rows;
  if (!table.csv_only) {
    table.rows([&](const Row& row) {
      auto& cells = rows.emplace_back(boost::json::array()).as_array();
      for (const auto& [cell, column] : std::views::zip(row, table.columns)) {
        cells.push_back({{"text", cell.text},
                         {"link", cell.link},
                         {"hint", cell.hint},
                         {"tone", cell.tone},
                         {"heading", column.heading},
                         {"style", trimmed(column.style + ' ' + cell.tone)}});
      }
    });
  }
  return boost::json::object{
      {"id", table.id},
      {"title", table.title},
      {"nothing", table.nothing},
      {"note", table.note},
      {"paging", to_json(table.paging)},
      {"is_wide", table.columns.size() > kMostColumnsOnPhone},
      {"columns", to_json(table.columns)},
      {"rows", std::move(rows)},
      {"csv", asked.link_with(
                  {{"csv", table.id}, {"page", ""}, {"joined_page", ""}, {"quiet_page", ""}})}};
}

std::string content_type_of(std::string_view form) {
  if (form.ends_with(".svg")) return "image/svg+xml";
  return form.ends_with(".xml") ? "application/atom+xml; charset=utf-8"
                                : "text/html; charset=utf-8";
}

}  // namespace

Presenter::Presenter(const Site& site, const RolePages& of_role)
    : site_(site),
      templates_(of_role),
      sections_{
          {"/", "Network"}, {"/projects", "Projects"}, {"/donors", "Donors"}, {"/teams", "Teams"}} {
  for (const RolePage& page : of_role) sections_.emplace_back(page.path, page.title);
  sections_.emplace_back("/status", "Status");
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
  const auto directory = site_.directory.current();
  return boost::json::object{{"server", site_.server},
                             {"title", directory->title.value_or("Foldpost")},
                             {"description", directory->description.value_or("")},
                             {"help", directory->help_url.value_or("")},
                             {"sections", std::move(sections)},
                             {"as_of", as_of ? describe(*as_of) : ""},
                             {"url", asked.site_url},
                             {"notices", to_json(find_notices(site_))}};
}

Response Presenter::present(Page page, const Asked& asked) const {
  if (!page.tables.empty()) {
    if (const auto id = asked.text("csv")) return csv_response(page, *id);
  }
  boost::json::object tables;
  for (Table& table : page.tables) {
    Json& values = tables[table.id];
    values = values_of(std::move(table), asked);
  }
  page.values["tables"] = std::move(tables);
  page.values["title"] = page.title;
  page.values["site"] = site_values(asked);
  std::string body = templates_.render(page.form, page.values);
  // A name may hold these two, and XML may not.
  if (!page.form.ends_with(".html")) {
    for (const char* letter : {"\uFFFE", "\uFFFF"}) boost::replace_all(body, letter, "\uFFFD");
  }
  return {.status = page.status,
          .content_type = content_type_of(page.form),
          .body = std::move(body),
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
