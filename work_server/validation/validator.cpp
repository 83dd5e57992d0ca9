#include "work_server/validation/validator.hpp"

#include <spdlog/spdlog.h>
#include <boost/scope/scope_fail.hpp>

namespace foldpost {
namespace {

constexpr Duration kWaitForResult = 1s;
constexpr std::size_t kMostInCommit = 32;
/// Checking waits while the database is this far behind.
constexpr std::size_t kMostUncommitted = 256;

}  // namespace

Validator::Validator(const ResultJudge::Parts& parts, os::Event& results_queued,
                     net::Workers& workers)
    : parts_(parts),
      results_queued_(results_queued),
      workers_(workers),
      judge_(parts),
      queue_(parts.clock, parts.database),
      committer_(std::bind_front(&Validator::keep_committing, this)) {}

fs::path Validator::lend(const FileRef& file, const fs::path& folder,
                         const std::stop_token& /*stop*/) {
  return parts_.blobs.lend(file.sha256, folder);
}

std::optional<CheckOrder> Validator::next_order(bool is_spare) {
  while (parts_.peers.agree_that_we_lack_nothing()) {
    std::set<ProjectId> except;
    {
      const std::scoped_lock lock(mutex_);
      if (findings_.size() >= kMostUncommitted) break;
      for (const Lease& lease : std::views::values(leases_)) {
        if (is_spare) except.insert(lease.order.job.unit.project);
      }
    }
    const auto item = queue_.take(except);
    if (!item) break;
    const boost::scope::scope_fail give_back([&] { release(item->result); });
    auto prepared = judge_.prepare(item->result, item->context);
    if (const auto* order = std::get_if<CheckOrder>(&prepared)) {
      const std::scoped_lock lock(mutex_);
      leases_.try_emplace(order->lease, item->result, *order, parts_.clock.steady() + kCheckLease);
      return *order;
    }
    add_finding(std::get<Finding>(std::move(prepared)));
  }
  return std::nullopt;
}

CheckReply Validator::answer(const CheckRequest& request) {
  std::unique_lock lock(mutex_);
  for (const RequestId& id : request.renewed) {
    if (const auto lease = leases_.find(id); lease != leases_.end())
      lease->second.until = parts_.clock.steady() + kCheckLease;
  }
  const auto ended = leases_.extract(request.answer ? request.answer->lease : RequestId());
  lock.unlock();
  if (ended && request.answer) {
    const Lease& lease = ended.mapped();
    const boost::scope::scope_fail give_back([&] { release(lease.result); });
    add_finding(judge_.conclude(lease.result, lease.order, *request.answer));
  }
  return {.order = request.is_spare.and_then(std::bind_front(&Validator::next_order, this))};
}

CheckReply Validator::exchange(const CheckRequest& request, const std::stop_token& stop) {
  const auto seen = results_queued_.mark();
  CheckReply reply = answer(request);
  if (request.is_spare && !reply.order) results_queued_.wait(seen, kWaitForResult, stop);
  return reply;
}

Task<Response> Validator::post_checks(Request& request) {
  if (request.caller() != parts_.self.key.public_key())
    throw HttpError(Status::forbidden, "only this server's own processes may check its results");
  const auto asked = decode<CheckRequest>(co_await request.read_body(kMaxMessageBytes));
  const auto seen = results_queued_.mark();
  const CheckReply reply = co_await workers_.run([&] { return answer(asked); });
  if (asked.is_spare && !reply.order) co_await net::wait_for(results_queued_, seen, kWaitForResult);
  co_return json_response(reply);
}

void Validator::add_routes(Router& router) {
  router.add("POST", kChecksRoute, &Validator::post_checks, this);
}

void Validator::add_finding(Finding finding) {
  const std::scoped_lock lock(mutex_);
  findings_.push_back(std::move(finding));
  found_.raise();
}

void Validator::release(const Parcel& result) {
  if (queue_.release(result.ticket->id)) results_queued_.raise();
}

void Validator::keep_committing(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    const auto seen = found_.mark();
    std::unique_lock lock(mutex_);
    const auto findings = std::exchange(findings_, {});
    std::vector<Parcel> done;
    std::erase_if(leases_, [&](const auto& each) {
      const bool has_lapsed = parts_.clock.steady() > each.second.until;
      if (has_lapsed) done.push_back(each.second.result);
      return has_lapsed;
    });
    lock.unlock();
    if (findings.size() >= kMostUncommitted) results_queued_.raise();
    for (const Parcel& result : done)
      spdlog::warn("ticket {}: its checker has gone silent", result.ticket->id);
    try {
      for (const auto some : std::span(findings) | std::views::chunk(kMostInCommit)) commit(some);
    } catch (const std::exception& failure) {
      spdlog::error("cannot validate results: {}", failure.what());
      os::pause_for(kWaitForResult, stop);
    }
    done.append_range(findings | std::views::transform(&Finding::result));
    for (const Parcel& result : done) release(result);
    found_.wait(seen, kWaitForResult, stop);
  }
}

void Validator::commit(std::span<const Finding> findings) const {
  try {
    parts_.database.transact_blocking([&](Transaction& tx) {
      parts_.journal.read_ahead(tx, findings | std::views::transform([](const Finding& each) {
                                      return each.result.ticket->id;
                                    }) | std::ranges::to<std::vector>());
      for (const Finding& finding : findings) finding.record(tx);
    });
  } catch (const DatabaseError&) {
    throw;
  } catch (const std::exception& failure) {
    if (findings.size() == 1) {
      parts_.database.transact_blocking(
          judge_.check_later(findings.front().result, failure.what()).record);
      return;
    }
    for (const Finding& finding : findings) commit({&finding, 1});
  }
}

}  // namespace foldpost
