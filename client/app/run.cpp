#include "client/app/run.hpp"

#include <spdlog/spdlog.h>

#include <boost/scope/defer.hpp>

#include "client/app/client.hpp"
#include "client/page/join_routes.hpp"
#include "client/page/local_page.hpp"
#include "client/rules/settings_changes.hpp"
#include "client/units/host_claim.hpp"
#include "client/units/unit_store.hpp"
#include "common/crypto/random.hpp"
#include "common/os/clock.hpp"
#include "common/os/event.hpp"
#include "common/os/shutdown.hpp"
#include "common/program/settings_file.hpp"

namespace foldpost {
namespace {

constexpr std::int64_t kMaxUnits = 1'000'000'000;

Term term_of(const RunRequest& request) {
  require_between("--units", request.units.value_or(0), 0, kMaxUnits);
  Term term{.units = request.units,
            .device = request.device,
            .exits_when_idle = request.exits_when_idle,
            .hands_back_on_stop = request.hands_back_on_exit,
            .is_unattended = request.units || request.is_job(),
            .page_secret = to_hex(random_bytes(16))};
  if (!request.length) return term;
  if (*request.length < 10s || *request.length > 365 * 24h)
    throw BadInput("--for must be from 10s to 365d");
  // A longer job has larger units to upload.
  const Duration for_returning = std::clamp<Duration>(
      *request.length / 20, std::min<Duration>(30s, *request.length / 3), 10min);
  const Instant end = os::real_clock().steady() + *request.length;
  term.last_ticket_at = end - (for_returning * 3 / 2);
  term.hand_back_at = end - for_returning;
  term.exit_by = end - std::min<Duration>(5s, for_returning / 4);
  return term;
}

void wait_until_joined(const fs::path& folder, const std::string& page_secret,
                       const std::stop_token& stop) {
  spdlog::info(
      "{} has not joined a network: its page asks for the link, and so does 'foldpost-client join'",
      folder);
  LocalPage page(os::real_disk(), folder, page_secret, add_join_routes);
  page.serve_on(0);
  while (!ClientFolder::exists(folder) && !stop.stop_requested()) os::pause_for(200ms, stop);
}

void run_until_done(const Term& term, const fs::path& folder, os::Disk& disk,
                    const std::stop_token& stop) {
  while (run_term(term, ClientFolder::open(folder), disk, stop)) {
  }
}

/// Its units are its earlier key's. A folder that has only been moved must not lose them, so they
/// are finished first. A job hands them back, as each of many copies would compute the same ones.
void become_a_new_host(Term& term, bool is_job, const fs::path& folder, os::Disk& disk,
                       const std::stop_token& stop) {
  const UnitStore units(disk, folder);
  if (const auto held = std::ssize(units.held()); held > 0) {
    Term clearing = term;
    clearing.units = 0;
    if (is_job) clearing.hand_back_at = os::real_clock().steady();
    run_until_done(clearing, folder, disk, stop);
    if (term.units) term.units = std::max<std::int64_t>(*term.units - held, 0);
  }
  if (!units.held().empty()) return;
  replace_host_key(disk, folder);
  spdlog::info("{} was copied or moved, so it is now a new host of the same donor", folder);
}

void run_in(const RunRequest& request, Term term, const fs::path& home, os::Disk& disk,
            const std::stop_token& stop) {
  if (term.is_unattended) {
    const auto mistakes = ClientFolder::open(home).settings.mistakes;
    if (!mistakes.empty()) throw BadInput("{}", mistakes.front().message);
  }
  disk.ensure_folder(home);
  const auto [folder, lock] = claim_host(disk, fs::canonical(home), request.is_job());
  if (!ClientFolder::exists(folder)) wait_until_joined(folder, term.page_secret, stop);
  if (!ClientFolder::exists(folder)) return;
  if (was_copied(folder)) {
    become_a_new_host(term, request.is_job(), folder, disk, stop);
  } else {
    note_place(disk, folder);
  }
  if (!stop.stop_requested() || term.hands_back_on_stop) run_until_done(term, folder, disk, stop);
  if (stop.stop_requested() && !term.hands_back_on_stop)
    spdlog::info("stopped; the next run goes on from here");
}

}  // namespace

void run_client(const RunRequest& request, const fs::path& folder, os::Disk& disk) {
  const os::Shutdown shutdown;
  run_in(request, term_of(request), folder, disk, shutdown.token());
}

void run_with_no_state(RunRequest request, const JoinRequest& joining,
                       const std::optional<fs::path>& rules) {
  request.hands_back_on_exit = true;
  const Term term = term_of(request);
  os::Disk& disk = os::real_disk();
  const fs::path folder = fs::temp_directory_path() / ("foldpost-" + to_hex(random_bytes(8)));
  fs::create_directory(folder);
  fs::permissions(folder, fs::perms::owner_all);
  const boost::scope::defer_guard tidy([&] {
    std::error_code left_behind;
    if (UnitStore(disk, folder).held().empty()) fs::remove_all(folder, left_behind);
  });
  if (rules) disk.replace(folder / kSettingsFile, os::read_file(*rules, SettingsFile::kMaxBytes));
  join(joining, folder);
  if (!joining.passkey)
    spdlog::warn("with no passkey, each run is a new donor, who has yet to earn the bonus");
  // Only now, so that a signal ends a join that hangs.
  const os::Shutdown shutdown;
  run_in(request, term, folder, disk, shutdown.token());
}

}  // namespace foldpost
