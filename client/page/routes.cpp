#include "client/page/routes.hpp"

#include "client/rules/settings_changes.hpp"
#include "common/crypto/hash.hpp"

namespace foldpost {
namespace {

constexpr auto kPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

struct ModeRequest {
  std::string mode;
  std::optional<std::string> device;
};

struct SettingsRequest {
  std::vector<SettingChange> changes;
};

/// Another site can point its own name at loopback, but cannot hide that name. Any port will do, as
/// a tunnel may have another.
void require_own_site(const Request& request) {
  const std::string_view host = request.header("Host");
  const std::string_view name = host.substr(0, host.rfind(':'));
  const std::string_view origin = request.header("Origin");
  if ((name != "127.0.0.1" && name != "localhost") ||
      (!origin.empty() && origin != fmt::format("http://{}", host))) {
    throw HttpError(Status::forbidden, "this page answers only to itself, on 127.0.0.1");
  }
}

/// A header, not a cookie, which a browser would give to every other port on this machine too.
void require_secret(const Request& request, const std::string& secret) {
  // Hashed, so that the time taken says nothing of it.
  if (sha256(request.header("Authorization")) != sha256("Bearer " + secret)) {
    throw HttpError(Status::forbidden,
                    "this link is not the current one: 'foldpost-client page' prints that");
  }
}

Task<Response> ready(Response response) {
  co_return response;
}

Task<Response> apply(const fs::path& folder, const std::vector<SettingChange>& changes) {
  try {
    change_settings(os::real_disk(), folder, changes);
  } catch (const os::DiskFull& full) {
    throw HttpError(Status::unavailable, "{}", full.what());
  }
  return ready(json_response(view_of(read_settings(folder))));
}

Task<Response> post_settings(fs::path folder, Request& request) {
  const auto asked = decode<SettingsRequest>(co_await request.read_body(kMaxMessageBytes));
  co_return co_await apply(folder, asked.changes);
}

Task<Response> post_mode(fs::path folder, Request& request) {
  const auto asked = decode<ModeRequest>(co_await request.read_body(kMaxMessageBytes));
  const auto changes = changes_for_mode(read_settings(folder), asked.mode, asked.device);
  co_return co_await apply(folder, changes);
}

}  // namespace

Router page_routes(const fs::path& client_folder, const std::string& secret,
                   const ReadStatus& read_status) {
  Router router;
  const std::map<fs::path, std::string> types{
      {".html", "text/html"}, {".css", "text/css"}, {".js", "text/javascript"}};
  for (const auto& [name, text] : page_assets()) {
    const std::string type = types.at(fs::path(name).extension()) + "; charset=utf-8";
    const std::string route = name == "index.html" ? "/" : "/" + name;
    router.add("GET", route, [type, text](Request&) {
      return ready({.content_type = type, .body = std::string(text)});
    });
  }
  router.add("GET", "/api/status", [=](Request&) { return ready(json_response(read_status())); });
  router.add("GET", "/api/settings",
             [=](Request&) { return ready(json_response(view_of(read_settings(client_folder)))); });
  router.add("POST", "/api/settings", std::bind_front(post_settings, client_folder));
  router.add("POST", "/api/mode", std::bind_front(post_mode, client_folder));

  router.start_with([secret](Request& request) {
    require_own_site(request);
    if (request.path.size() > 1) require_secret(request, secret);
  });
  router.finish_with([](Response& response) {
    response.headers.insert({{"Content-Security-Policy", kPolicy},
                             {"X-Content-Type-Options", "nosniff"},
                             {"Cross-Origin-Resource-Policy", "same-origin"},
                             {"Cache-Control", "no-store"}});
  });
  return router;
}

}  // namespace foldpost
