#include "common/server/stats/web.hpp"

#include <boost/iostreams/device/back_inserter.hpp>
#include <boost/iostreams/filter/bzip2.hpp>
#include <boost/iostreams/filtering_stream.hpp>

#include "common/server/stats/summaries.hpp"

namespace foldpost {
namespace {

net::Response plain_text(std::string text) {
  return {.content_type = "text/plain; charset=utf-8", .body = std::move(text)};
}

net::Response bzip2(std::string_view text) {
  net::Response response{.content_type = "application/x-bzip2"};
  boost::iostreams::filtering_ostream packer;
  packer.push(boost::iostreams::bzip2_compressor());
  packer.push(boost::iostreams::back_inserter(response.body));
  packer << text;
  packer.reset();
  return response;
}

}  // namespace

net::Router web_routes(const std::string& server, Database& database, net::Workers& readers,
                       const os::Clock& clock, const Pages& of_role) {
  net::Router router;
  std::string index = fmt::format("Foldpost server {}\n\n", server);
  const auto get = [&](const std::string& path, std::function<net::Response()> make) {
    index += path + '\n';
    router.add("GET", path,
               [&readers, make = std::move(make)](net::Request&) { return readers.run(make); });
  };

  for (const auto& [path, summary] : {std::pair("/daily_user_summary.txt", &user_summary),
                                      std::pair("/daily_team_summary.txt", &team_summary)}) {
    const auto text = [&database, &clock, summary] {
      return database.read_here([&](Transaction& tx) { return summary(tx, clock.now()); });
    };
    get(path, [text] { return plain_text(text()); });
    get(std::string(path) + ".bz2", [text] { return bzip2(text()); });
  }
  for (const auto& [path, make] : of_role) get(path, make);
  get("/healthz", [&database] {
    database.read_here([](Transaction& tx) { tx.execute("SELECT 1"); });
    return plain_text("ok\n");
  });
  get("/", [index] { return plain_text(index); });

  // Names are volunteers' text: no browser may take it for anything else.
  router.finish_with(
      [](net::Response& response) { response.headers["X-Content-Type-Options"] = "nosniff"; });
  return router;
}

}  // namespace foldpost
