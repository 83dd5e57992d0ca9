#include <doctest/doctest.h>

#include "common/crypto/random.hpp"
#include "work_server/issuing/newcomers.hpp"

namespace foldpost {

TEST_CASE("newcomers together leave half of a project to the proven, and shut no lone host out") {
  const Time now{1000h};
  const auto project = random_id<ProjectId>();
  Newcomers newcomers(10);
  const auto is_closed_to = [&](const std::string& address, Time at) {
    return newcomers.projects_closed_to(address, at, [](const ProjectId&) { return 100; })
        .contains(project);
  };
  std::vector<TicketId> tickets;
  for (int each = 0; each < 50; ++each) {
    const std::string address = fmt::format("address {}", each % 10);
    CHECK_FALSE(is_closed_to(address, now));
    tickets.push_back(random_id<TicketId>());
    newcomers.add(
        {.id = tickets.back(), .unit = {.project = project}, .issued_at = now, .timeout = 24h},
        address);
  }
  CHECK(is_closed_to("address 0", now));
  CHECK_FALSE(is_closed_to("another address", now));

  for (const TicketId& ticket : tickets) newcomers.note_heartbeat(ticket);
  CHECK_FALSE(is_closed_to("address 0", now));
  newcomers.note_proven_host(now);
  CHECK(is_closed_to("address 0", now));
  CHECK_FALSE(is_closed_to("address 0", now + 2h));

  newcomers.remove_timed_out(now + 24h);
  CHECK_FALSE(is_closed_to("address 0", now));
}

}  // namespace foldpost
