#pragma once

#include "work_server/pages/budget_page.hpp"
#include "work_server/scheduling/issuer.hpp"
#include "work_server/validation/validator.hpp"

namespace foldpost {

/// Owns projects, and is the origin of their units.
class WorkServer final : public ServerRole {
 public:
  explicit WorkServer(Node& node);

  void add_routes(net::Router& router) override;
  web::RolePages pages() override;
  void add_status(Transaction& tx, ServerStatus& status) override;
  void limit_status(Transaction& tx, const Staffer& staffer, ServerStatus& status) override;
  void audit(Transaction& tx, AuditReport& report) override;

 private:
  Task<net::Response> post_ticket(net::Request& request);
  Task<net::Response> post_heartbeat(net::Request& request);

  Node& node_;
  SharedScheduler scheduler_;
  BudgetPage budget_page_;
  Issuer issuer_;
  // Last: these append to the journal, which the issuer must be observing by then.
  Validator validator_;
  std::jthread recovery_;
};

}  // namespace foldpost
