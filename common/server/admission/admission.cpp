#include "common/server/admission/admission.hpp"

namespace foldpost {
namespace {

constexpr double kHostRequestsPerSecond = 50;
constexpr Slots::Limits kQueue{.total = 512, .per_address = 384, .per_host = 32};
constexpr Slots::Limits kBodyBytes{
    .total = 32 * kMiB, .per_address = 8 * kMiB, .per_host = 4 * kMiB};
/// Collectors are few, so they need no jitter, and a named wait keeps their queue in order.
constexpr Duration kForwardWaitOnFullDisk = 10s;

Slots::Limits transfer_limits(std::int64_t total) {
  return {.total = total, .per_address = (total + 3) / 4, .per_host = 16};
}

}  // namespace

Admission::Admission(Parts parts)
    : parts_(std::move(parts)),
      pacer_(static_cast<double>(parts_.limits.requests_per_second)),
      hosts_("host", kHostRequestsPerSecond),
      addresses_("address", static_cast<double>(parts_.limits.requests_per_second_per_address)),
      readers_("address", static_cast<double>(parts_.limits.pages_per_second_per_address)),
      queue_("requests", kQueue),
      bodies_("bytes of large messages", kBodyBytes),
      uploads_("uploads", transfer_limits(parts_.limits.transfers)),
      downloads_("downloads", transfer_limits(parts_.limits.transfers)) {}

Slots::Claim Admission::claim_of(const Request& request, std::int64_t amount) const {
  Slots::Claim claim{.address = request.address, .amount = amount};
  if (const auto& key = request.peer_key) {
    const auto directory = parts_.directory.current();
    const StaffEntry* person = directory->find_staff(*key);
    claim.host = key->bytes();
    claim.exempt = *key == parts_.own_key || directory->find_active(*key) != nullptr ||
                   (person != nullptr && person->connects_with(*key));
  }
  return claim;
}

void Admission::turn_away_if(const std::optional<RetryAfter>& retry, Status status) {
  if (!retry) return;
  ++turned_away_;
  throw HttpError(status, retry->after, "{}", retry->reason);
}

void Admission::limit_caller(const Request& request) {
  const auto claim = claim_of(request);
  if (claim.exempt) return;
  const std::scoped_lock lock(mutex_);
  const Instant now = parts_.clock.steady();
  // The host first, so that one which runs wild does not use its neighbours' allowance up.
  if (!claim.host.empty()) {
    turn_away_if(hosts_.admit(claim.host, now, parts_.random), Status::too_many_requests);
  }
  turn_away_if(addresses_.admit(claim.address, now, parts_.random), Status::too_many_requests);
}

void Admission::limit_reader(const std::string& address) {
  const std::scoped_lock lock(mutex_);
  if (const auto retry = readers_.admit(address, parts_.clock.steady(), parts_.random))
    throw HttpError(Status::too_many_requests, retry->after, "{}", retry->reason);
}

void Admission::count_free_record(const Request& request) {
  constexpr std::int64_t kMostInAnHour = 100;
  if (claim_of(request).exempt) return;
  const std::scoped_lock lock(mutex_);
  const Instant now = parts_.clock.steady();
  if (now >= free_records_until_) {
    free_records_.clear();
    free_records_until_ = now + 1h;
  }
  if (++free_records_[request.address] <= kMostInAnHour) return;
  const Duration wait = free_records_until_ - now;
  turn_away_if(
      RetryAfter{.reason = fmt::format(
                     "an address may change teams and names {} times in an hour: try again in {}",
                     kMostInAnHour, describe(wait)),
                 .after = wait},
      Status::too_many_requests);
}

void Admission::pace(const Request& request) {
  const bool is_forward = parts_.directory.current()->find_active(request.caller()) != nullptr;
  const std::scoped_lock lock(mutex_);
  const Instant now = parts_.clock.steady();
  turn_away_if(is_forward ? pacer_.admit_forward(now) : pacer_.admit_host(now, parts_.random),
               Status::unavailable);
}

std::shared_ptr<Admission::Permit> Admission::enter(Slots& slots, const Request& request,
                                                    std::int64_t amount) {
  auto claim = claim_of(request, amount);
  const std::scoped_lock lock(mutex_);
  turn_away_if(slots.check(claim, parts_.clock.steady(), parts_.random), Status::unavailable);
  return std::make_shared<Permit>(*this, slots, std::move(claim), 0);
}

Task<Admission::Admitted<std::string>> Admission::read_text(Request& request,
                                                            std::int64_t max_bytes) {
  request.require_body_within(max_bytes);
  const auto memory =
      request.body_size > kSmallBodyBytes ? enter(bodies_, request, request.body_size) : nullptr;
  std::string body = co_await request.read_body(max_bytes);
  // Parsed, a list of digits takes many times its size.
  require_between("the number of commas in the body", std::ranges::count(body, ','), 0, kMaxCommas);
  auto place = enter(queue_, request);
  co_return Admitted<std::string>{.message = std::move(body), .place = std::move(place)};
}

std::shared_ptr<Admission::Permit> Admission::begin_download(const Request& request) {
  return enter(downloads_, request);
}

std::expected<std::shared_ptr<Admission::Permit>, RetryAfter> Admission::begin_upload(
    const Request& request, std::int64_t bytes) {
  auto claim = claim_of(request);
  const std::int64_t room = room_on_disk();
  const std::scoped_lock lock(mutex_);
  if (auto retry = find_obstacle(claim, room - bytes)) return std::unexpected(*std::move(retry));
  return std::make_shared<Permit>(*this, uploads_, std::move(claim), bytes);
}

std::expected<std::shared_ptr<Admission::Permit>, RetryAfter> Admission::check_upload(
    const Request& request, std::int64_t bytes) {
  const auto claim = claim_of(request);
  const std::int64_t room = room_on_disk();
  const std::scoped_lock lock(mutex_);
  if (auto retry = find_obstacle(claim, room - bytes)) return std::unexpected(*std::move(retry));
  return nullptr;
}

std::optional<RetryAfter> Admission::find_obstacle(const Slots::Claim& claim, std::int64_t room) {
  std::optional<RetryAfter> retry;
  if (const bool is_full = room < promised_bytes_; is_full || store_is_down_) {
    retry = {.reason = is_full ? "the server's disk is full" : kStoreIsDown,
             .after = claim.exempt ? std::optional(kForwardWaitOnFullDisk) : std::nullopt};
  } else {
    retry = uploads_.check(claim, parts_.clock.steady(), parts_.random);
    // The host may still ask for work meanwhile.
    if (retry) retry->only_this_result = true;
  }
  if (retry) ++turned_away_;
  return retry;
}

std::int64_t Admission::room_on_disk() const {
  return last_room_ = parts_.disk.free_bytes(parts_.folder) - parts_.limits.keep_free_bytes;
}

void Admission::note_store(bool is_down) {
  if (!store_is_down_) store_worked_at_ = parts_.clock.steady();
  store_is_down_ = is_down;
}

std::optional<std::string> Admission::disk_trouble() const {
  return describe_trouble(store_is_down_, room_on_disk());
}

std::optional<std::string> Admission::lasting_disk_trouble() const {
  constexpr Duration kWaitForStore = 5min;
  return describe_trouble(
      store_is_down_ && parts_.clock.steady() - store_worked_at_.load() > kWaitForStore,
      last_room_);
}

std::optional<std::string> Admission::describe_trouble(bool store_is_down,
                                                       std::int64_t room) const {
  if (store_is_down) return "it cannot use its store (its log says why)";
  if (room > 0) return std::nullopt;
  return fmt::format("its disk is full: under {} MiB is free",
                     with_commas(parts_.limits.keep_free_bytes / kMiB));
}

Admission::Traffic Admission::traffic() {
  const std::scoped_lock lock(mutex_);
  return {.uploads = uploads_.in_use(),
          .downloads = downloads_.in_use(),
          .last_ended_at = transfer_ended_at_};
}

// The admission's lock is held.
Admission::Permit::Permit(Admission& admission, Slots& slots, Slots::Claim claim,
                          std::int64_t disk_bytes)
    : admission_(admission),
      slots_(slots),
      claim_(std::move(claim)),
      disk_bytes_(disk_bytes),
      taken_at_(admission.parts_.clock.steady()),
      counted_since_(taken_at_) {
  slots_.take(claim_);
  admission_.promised_bytes_ += disk_bytes_;
}

Admission::Permit::~Permit() {
  const std::scoped_lock lock(admission_.mutex_);
  slots_.give_back(claim_, admission_.parts_.clock.steady() - taken_at_);
  admission_.promised_bytes_ -= disk_bytes_;
  if (&slots_ == &admission_.uploads_ || &slots_ == &admission_.downloads_)
    admission_.transfer_ended_at_ = admission_.parts_.clock.steady();
}

void Admission::Permit::note_moved(std::int64_t bytes) {
  const std::scoped_lock lock(admission_.mutex_);
  const std::int64_t written = std::min(bytes, disk_bytes_);
  disk_bytes_ -= written;
  admission_.promised_bytes_ -= written;

  const Instant now = admission_.parts_.clock.steady();
  counted_bytes_ += bytes;
  if (now - counted_since_ < admission_.parts_.stall_limit) return;
  const bool crawls = counted_bytes_ < net::kLeastBytesPerSecond * ((now - counted_since_) / 1s);
  counted_since_ = now;
  counted_bytes_ = 0;
  if (crawls && slots_.is_contended(now)) {
    throw HttpError(Status::unavailable,
                    "the transfer moves under {} bytes a second, and others wait",
                    net::kLeastBytesPerSecond);
  }
}

}  // namespace foldpost
