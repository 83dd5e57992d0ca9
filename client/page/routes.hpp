#pragma once

#include <map>
#include <string>
#include <string_view>

#include "client/page/page_address.hpp"
#include "common/net/router.hpp"
#include "common/protocol/messages.hpp"

namespace foldpost {

/// What every route of the page may use.
struct PageContext {
  fs::path folder;
  std::uint16_t port = 0;
  net::Workers& workers;
  /// The page is closing.
  std::stop_token stop;

  /// Adds a POST route under /api, whose `answer` takes the decoded body and may block.
  template <class Message>
  void add_call(Router& router, const std::string& name, auto answer) const {
    add_page_call(router, name, &workers, decoding<Message>(std::move(answer)));
  }
  /// The same on the page's own thread, so that no slow server can hold it up.
  template <class Message>
  void add_quick_call(Router& router, const std::string& name, auto answer) const {
    add_page_call(router, name, nullptr, decoding<Message>(std::move(answer)));
  }

 private:
  using Answer = std::function<Response(const std::string& body)>;

  template <class Message>
  static Answer decoding(auto answer) {
    return [answer = std::move(answer)](const std::string& body) {
      if constexpr (std::is_same_v<decltype(answer(Message())), Response>) {
        return answer(decode<Message>(body));
      } else {
        return json_response(answer(decode<Message>(body)));
      }
    };
  }
  static void add_page_call(Router& router, const std::string& name, net::Workers* workers,
                            Answer answer);
};

/// For a call with nothing to say, or nothing to answer.
struct Nothing {
  std::optional<bool> unused;
};

using AddPageRoutes = std::function<void(Router&, const PageContext&)>;

/// The page's files, which hold nothing of the owner's, and the guard on all that is under /api.
Router page_routes(const PageContext& page, const std::string& secret,
                   const LastingAddress& lasting);

/// The files that the browser gets, by their paths from this folder.
std::map<std::string, std::string_view> page_assets();

}  // namespace foldpost
