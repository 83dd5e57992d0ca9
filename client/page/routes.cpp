#include "client/page/routes.hpp"

#include <unistd.h>
#include <csignal>

#include "client/setup/autostart.hpp"
#include "common/crypto/hash.hpp"

namespace foldpost {
namespace {

constexpr auto kPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' "
    "data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

struct AddressReply {
  int port = 0;
  int lasting_port = 0;
  /// Only for our own user.
  std::optional<std::string> lasting_secret;
};

struct AutostartMessage {
  /// Without it, nothing is changed.
  std::optional<Autostart> when;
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
bool has_secret(const Request& request, const std::string& secret) {
  // Hashed, so that the time taken says nothing of it.
  return sha256(request.header("Authorization")) == sha256("Bearer " + secret);
}

Task<Response> ready(Response response) {
  co_return response;
}

Task<Response> answer_call(net::Workers* workers,
                           const std::function<Response(const std::string&)>& answer,
                           Request& request) {
  const std::string body = co_await request.read_body(kMaxMessageBytes);
  const auto work = [&] {
    try {
      return answer(body);
    } catch (const Error& failure) {
      // Only the owner gets here, so they are told the cause, whatever it is.
      throw HttpError(Status::bad_request, "{}", failure.what());
    }
  };
  if (workers == nullptr) co_return work();
  co_return co_await workers->run(work);
}

void add_assets(Router& router) {
  const std::map<fs::path, std::string> types{{".html", "text/html"},
                                              {".css", "text/css"},
                                              {".js", "text/javascript"},
                                              {".svg", "image/svg+xml"}};
  for (const auto& [path, text] : page_assets()) {
    const fs::path name = fs::path(path).filename();
    router.add("GET", name == "index.html" ? "/" : "/" + name.string(),
               [type = types.at(name.extension()) + "; charset=utf-8", text](Request&) {
                 return ready({.content_type = type, .body = std::string(text)});
               });
  }
}

}  // namespace

void PageContext::add_page_call(Router& router, const std::string& name, net::Workers* workers,
                                Answer answer) {
  router.add("POST", "/api/" + name, std::bind_front(answer_call, workers, std::move(answer)));
}

Router page_routes(const PageContext& page, const std::string& secret,
                   const LastingAddress& lasting) {
  Router router;
  add_assets(router);
  const auto is_owner = [port = page.port](const Request& request) {
    return request.address == "127.0.0.1" && is_own_user(request.peer_port, port);
  };
  router.add("POST", "/api/address", [=](Request& request) {
    return ready(json_response(AddressReply{
        .port = page.port,
        .lasting_port = lasting.port,
        .lasting_secret = is_owner(request) ? std::optional(lasting.secret) : std::nullopt}));
  });
  page.add_call<AutostartMessage>(router, "autostart", [page](const AutostartMessage& asked) {
    if (asked.when) set_autostart(*asked.when, page.folder);
    return AutostartMessage{.when = read_autostart()};
  });
  page.add_quick_call<Nothing>(router, "quit", [](const Nothing& nothing) {
    ::kill(::getpid(), SIGTERM);
    return nothing;
  });

  router.start_with([=](Request& request) {
    require_own_site(request);
    if (request.path.size() < 2 || has_secret(request, secret) ||
        (has_secret(request, lasting.secret) && is_owner(request)))
      return;
    throw HttpError(Status::forbidden,
                    "this link does not open the page: start Foldpost from your menu, or run "
                    "'foldpost-client page'");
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
