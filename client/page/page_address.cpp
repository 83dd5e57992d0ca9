#include "client/page/page_address.hpp"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/crypto/random.hpp"

namespace foldpost {
namespace {

constexpr std::string_view kBeforeLink = R"(<meta http-equiv="refresh" content="0; url=)";
constexpr std::string_view kBeforeBookmark = R"(<a href=")";

void write_link_file(const fs::path& client_folder, std::string_view contents) {
  os::real_disk().replace(PageLinks::file(client_folder),
                          fmt::format("<!doctype html>\n<title>Foldpost</title>\n{}\n", contents),
                          os::Readers::owner);
}

}  // namespace

LastingAddress LastingAddress::of(os::Disk& disk, const fs::path& client_folder) {
  const fs::path file = client_folder / "page.json";
  if (const auto saved = os::try_read_json<LastingAddress>(file)) return *saved;
  LastingAddress address{.secret = to_hex(random_bytes(16))};
  Random random = fresh_random();
  // Above the ports that Linux gives to outgoing connections.
  for (int tries = 0; tries < 20; ++tries) {
    const auto port = std::uniform_int_distribution<std::uint16_t>(61'000, 65'535)(random);
    address.port = port;
    if (is_port_free(port)) break;
  }
  try {
    disk.replace(file, encode(address), os::Readers::owner);
  } catch (const Error& failure) {
    spdlog::warn("the page's address will not last: {}", failure.what());
  }
  return address;
}

std::optional<PageLinks> PageLinks::read(const fs::path& client_folder) {
  const std::string text = os::read_system_file(file(client_folder));
  if (!text.contains(kBeforeBookmark)) return std::nullopt;
  const auto link_after = [&](std::string_view words) {
    const auto start = text.find(words) + words.size();
    return text.substr(start, text.find('"', start) - start);
  };
  return PageLinks{.url = link_after(kBeforeLink), .bookmark = link_after(kBeforeBookmark)};
}

void PageLinks::publish(const fs::path& client_folder) const {
  write_link_file(client_folder, fmt::format("{}{}\">\n{}{}\">The page</a>", kBeforeLink, url,
                                             kBeforeBookmark, bookmark));
}

void PageLinks::withdraw(const fs::path& client_folder) {
  std::error_code none_there;
  // First, since the link must go even from a full disk.
  if (!fs::remove(file(client_folder), none_there)) return;
  try {
    write_link_file(client_folder, "<p>The client is not running, or its page is off.");
  } catch (const Error& failure) {
    spdlog::debug("{}", failure.what());
  }
}

bool is_own_user(std::uint16_t their_port, std::uint16_t our_port) {
  struct Question {
    nlmsghdr header;
    inet_diag_req_v2 body;
  };
  struct Answer {
    nlmsghdr header;
    inet_diag_msg body;
  };
  const Question question{
      .header = {.nlmsg_len = sizeof(Question),
                 .nlmsg_type = SOCK_DIAG_BY_FAMILY,
                 .nlmsg_flags = NLM_F_REQUEST},
      .body = {.sdiag_family = AF_INET,
               .sdiag_protocol = IPPROTO_TCP,
               .id = {.idiag_sport = htons(their_port),
                      .idiag_dport = htons(our_port),
                      .idiag_src = {htonl(INADDR_LOOPBACK)},
                      .idiag_dst = {htonl(INADDR_LOOPBACK)},
                      .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}}};
  const os::Descriptor kernel(::socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  Answer answer{};
  // A socket that has been closed seems to be root's.
  return ::send(kernel.get(), &question, sizeof(question), 0) > 0 &&
         ::recv(kernel.get(), &answer, sizeof(answer), MSG_DONTWAIT) == sizeof(answer) &&
         answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY &&
         answer.body.idiag_state == TCP_ESTABLISHED && answer.body.idiag_uid == ::geteuid();
}

bool is_port_free(std::uint16_t port) {
  const os::Descriptor trial(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int on = 1;
  ::setsockopt(trial.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
  const sockaddr_in address{.sin_family = AF_INET,
                            .sin_port = htons(port),
                            .sin_addr = {.s_addr = htonl(INADDR_LOOPBACK)}};
  return ::bind(trial.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0;
}

}  // namespace foldpost
