#include "common/server/web/website.hpp"

#include <spdlog/spdlog.h>

#include "common/server/pages/pages.hpp"
#include "common/server/stats_api/calls.hpp"
#include "common/server/web/reader.hpp"
#include "common/server/web/stats_files.hpp"

namespace foldpost::web {
namespace {

constexpr Duration kLongestWaitForStats = 10s;

std::vector<std::string> parameters_of_pages() {
  return {"csv", "donors",     "from", "id",   "joined_page", "name",  "order", "page", "period",
          "q",   "quiet_page", "show", "sort", "team",        "teams", "title", "to"};
}

}  // namespace

Website::Website(Site site, RolePages of_role, Admission& admission, const Throttle::Load& load)
    : site_(std::move(site)),
      of_role_(std::move(of_role)),
      presenter_(site_, of_role_),
      quick_(2, 0.025, load, cache_),
      overview_(1, 0.005, load, cache_),
      bulk_(1, 0.01, load, cache_),
      health_(1, 0.005, load, cache_) {
  add_pages();
  add_api();
  for (const auto& [name, which] :
       {std::pair("user", StatsFile::users), std::pair("team", StatsFile::teams)}) {
    for (const bool as_bzip2 : {false, true}) {
      add_stats(fmt::format("/daily_{}_summary.txt{}", name, as_bzip2 ? ".bz2" : ""), bulk_,
                [this, which, as_bzip2](const Asked& asked) {
                  return stats_file(site_, asked, which, as_bzip2);
                });
    }
  }
  const Make check_health = [this](const Asked& /*asked*/) {
    site_.require_room();
    site_.database.require_up();
    return Response{.content_type = "text/plain; charset=utf-8",
                    .body = "ok\n",
                    .headers = {{"Cache-Control", "no-store"}}};
  };
  router_.add("GET", "/healthz",
              std::bind_front(&Website::answer, this, Way{.first = health_, .slow = health_},
                              check_health));
  const Make refuse = [](const Asked& asked) -> Response {
    if (!asked.only_reads)
      throw HttpError(Status::method_not_allowed, "the stats can only be read");
    throw HttpError(Status::not_found, "there is nothing at {}",
                    printable(asked.link_with({}), 200));
  };
  router_.otherwise(
      std::bind_front(&Website::answer, this, Way{.first = quick_, .slow = quick_}, refuse));
  router_.start_with([&admission](Request& request) {
    if (const auto address = reader_address(request)) admission.limit_reader(*address);
    while (!request.path.empty() && request.path.back().empty()) request.path.pop_back();
  });
  router_.finish_with([](Response& response) {
    // Names are volunteers' text: no browser may take it for anything else.
    response.headers["X-Content-Type-Options"] = "nosniff";
    response.headers.try_emplace("Cache-Control", "no-cache");
    if (response.content_type == "application/json")
      response.headers["Access-Control-Allow-Origin"] = "*";
  });
}

void Website::add_pages() {
  const auto add = [&](const char* path, ReaderQueue& queue,
                       Page (*build)(const Site&, const Asked&)) {
    add_stats(path, queue, [this, build](const Asked& asked) {
      return presenter_.present(build(site_, asked), asked);
    });
  };
  add("/", overview_, network_page);
  add("/donors", bulk_, donors_page);
  for (const char* path : {"/teams", "/team"}) add(path, bulk_, teams_page);
  for (const char* path : {"/projects", "/project"}) add(path, bulk_, projects_page);
  add("/project/{}", bulk_, project_page);
  add("/search", bulk_, search_page);
  add("/compare", bulk_, compare_page);
  add("/challenge", bulk_, challenge_page);
  add("/team/{}/feed", bulk_, team_feed);
  add_stats("/molecule/{}", bulk_, [this](const Asked& asked) {
    Response response = presenter_.present(molecule_drawing(site_, asked), asked);
    response.headers["Cache-Control"] = "max-age=86400";
    return response;
  });
  add("/join", overview_, join_page);
  add_stats("/download/{}", bulk_, std::bind_front(client_download, std::cref(site_)));
  add("/team/{}", bulk_, team_page);
  for (const char* path : {"/donor", "/donor/{}"}) add(path, bulk_, donor_page);
  for (const char* path : {"/unit", "/unit/{}"}) add(path, bulk_, unit_page);
  add("/badge.svg", bulk_, badge);
  add("/certificate", bulk_, certificate);
  add_page_without_stats("/status", std::bind_front(status_page, std::cref(site_)));
  add_page_without_stats("/runbooks", [](const Asked& /*asked*/) {
    return Page{.form = "runbooks.html", .title = "Runbooks"};
  });
  for (const RolePage& page : of_role_) {
    add_page_without_stats(page.path, [&page](const Asked& asked) {
      asked.expect_slowness();
      return Page{.form = page.path, .title = page.title, .values = page.values().as_object()};
    });
  }
}

void Website::add_page_without_stats(const std::string& path,
                                     std::function<Page(const Asked&)> build) {
  const Make make = [this, build = std::move(build)](const Asked& asked) {
    return presenter_.present(build(asked), asked);
  };
  router_.add(
      "GET", path,
      std::bind_front(&Website::answer, this, Way{.first = quick_, .slow = overview_}, make));
}

void Website::add_api() {
  for (const ApiRoute& route :
       std::array{donor_calls(), team_calls(), project_calls()} | std::views::join) {
    const Make make = [this, call = route.answer](const Asked& asked) {
      return Response{.body = boost::json::serialize(call(site_, asked))};
    };
    const Way way{.first = quick_, .slow = bulk_, .parameters = route.parameters};
    router_.add("GET", "/api" + route.path, [this, route, way, make](Request& request) {
      route.check_query(request.query);
      return answer_stats(way, make, request);
    });
  }
  add_stats("/api/openapi.json", bulk_,
            [text = web_assets().at("assets/openapi.json")](const Asked& /*asked*/) {
              return Response{.body = std::string(text)};
            });
}

void Website::add_stats(const std::string& path, ReaderQueue& slow, Make make) {
  router_.add(
      "GET", path,
      std::bind_front(&Website::answer_stats, this,
                      Way{.first = quick_, .slow = slow, .parameters = parameters_of_pages()},
                      std::move(make)));
}

Task<Response> Website::answer_stats(const Way& way, const Make& make, Request& request) {
  os::Event& caught_up = site_.keeper.caught_up();
  if (caught_up.mark() == 0) co_await net::wait_for(caught_up, 0, kLongestWaitForStats);
  const Make when_ready = [&](const Asked& asked) {
    if (caught_up.mark() == 0) {
      throw HttpError(
          Status::unavailable, kLongestWaitForStats,
          "this server is still adding up its records: try again soon, or try another server");
    }
    return make(asked);
  };
  co_return co_await answer(way, when_ready, request);
}

Task<Response> Website::answer(const Way& way, const Make& make, Request& request) {
  const bool is_api = !request.path.empty() && request.path.front() == "api";
  Asked asked{.site_url = url_seen_by_reader(request),
              .encoded_path = request.encoded_path,
              .path = request.path,
              .captures = request.captures,
              .query = request.query,
              .only_reads = request.method == "GET" || request.method == "HEAD",
              .wants_page = !is_api && request.header("Accept").contains("text/html")};
  std::erase_if(asked.query, [&](const auto& each) {
    return !std::ranges::contains(way.parameters, each.first);
  });
  const std::string key =
      asked.only_reads ? link_to(asked.site_url + asked.encoded_path, asked.query) : "";
  const auto work = [&] { return make_or_explain(make, asked); };
  Response response;
  try {
    response = co_await way.first.answer(key, work, false);
  } catch (const NeedsSlowQueue&) {
    asked.in_slow_queue = true;
  }
  if (asked.in_slow_queue) response = co_await way.slow.answer(key, work, true);
  co_return response;
}

Response Website::make_or_explain(const Make& make, const Asked& asked) const {
  try {
    if (asked.in_slow_queue && cache_.is_full()) {
      throw HttpError(Status::unavailable, 1min,
                      "too many long answers are being sent just now: try again in a minute");
    }
    return make(asked);
  } catch (const HttpError& failure) {
    return presenter_.present(failure, asked);
  } catch (const BadInput& failure) {
    return presenter_.present(HttpError(Status::bad_request, "{}", failure.what()), asked);
  } catch (const DatabaseError& failure) {
    spdlog::error("cannot answer {}: {}", printable(asked.link_with({}), 200), failure.what());
    return presenter_.present(
        HttpError(Status::unavailable,
                  "this server cannot reach its database: try later, or try another server"),
        asked);
  }
}

void Website::stop() {
  for (ReaderQueue* queue : {&quick_, &overview_, &bulk_, &health_}) queue->stop();
}

}  // namespace foldpost::web
