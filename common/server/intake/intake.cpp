#include "common/server/intake/intake.hpp"

#include <spdlog/spdlog.h>

#include "common/protocol/points.hpp"
#include "common/server/intake/clerk.hpp"

namespace foldpost {
namespace {

constexpr Duration kInvitationLasts = 10s;
constexpr std::size_t kMostInvitations = 1000;

RetryAfter being_stored() {
  return {.reason = "this result is being stored", .after = 1s};
}

std::string about(const Parcel& parcel) {
  return fmt::format("ticket {}: ", parcel.ticket->id);
}

}  // namespace

Task<std::expected<Intake::Invitation, OfferReply>> Intake::examine(Offer offer,
                                                                    net::Request& request) {
  const auto directory = parts_.directory.current();
  if (directory->find_active(parts_.key.public_key()) == nullptr) {
    co_return std::unexpected(RetryAfter{.reason = "this server's key is retired"});
  }
  const auto parcel = authenticate(offer, request.caller(), parts_.server, *directory);
  if (!parcel) {
    const Clerk clerk{.server = parts_.server,
                      .key = parts_.key,
                      .directory = directory,
                      .now = parts_.clock.now()};
    co_return std::unexpected(clerk.turn_away(offer, parcel.error()));
  }
  request.about = about(*parcel);
  if (auto answer = co_await parts_.desk.consider(*parcel))
    co_return std::unexpected(*std::move(answer));
  co_return Invitation{
      .parcel = *parcel, .directory_version = directory->version, .made_at = parts_.clock.steady()};
}

Task<OfferReply> Intake::offer(Offer offer, net::Request& request) {
  const auto invitation = co_await examine(std::move(offer), request);
  if (!invitation) co_return invitation.error();
  const Parcel& parcel = invitation->parcel;
  const std::int64_t size = total_size(parcel.manifest->files);
  std::shared_ptr<Upload> upload;
  const auto obstacle = co_await parts_.disk_workers.run([&] {
    auto found = parts_.gate.check_upload(request, size);
    if (!found) upload = parts_.uploads.hold(parcel, request.caller(), false);
    return found;
  });
  if (!upload) co_return obstacle.value_or(being_stored());
  if (upload->offset() == size) co_return co_await finish(parcel, *upload);
  remember(request.caller(), *invitation);
  co_return SendFrom{.offset = upload->offset()};
}

Task<OfferReply> Intake::upload(Hash manifest, std::int64_t offset, net::Request& request) {
  const PublicKey sender = request.caller();
  net::Workers& workers = parts_.disk_workers;
  auto invited = take_invitation({manifest, sender});
  if (!invited) {
    auto offer = co_await workers.run([&] { return parts_.uploads.offer_of(manifest, sender); });
    if (!offer)
      throw net::HttpError(net::Status::not_found, "offer the result before uploading it");
    const auto invitation = co_await examine(*std::move(offer), request);
    if (!invitation) co_return invitation.error();
    invited = invitation->parcel;
  }
  const Parcel& parcel = *invited;
  request.about = about(parcel);
  const std::int64_t size = total_size(parcel.manifest->files);
  std::shared_ptr<Upload> upload;
  const auto pass = co_await workers.run([&] {
    auto granted = parts_.gate.begin_upload(request, std::min(request.body_size, size));
    if (granted) upload = parts_.uploads.hold(parcel, sender, true);
    return granted;
  });
  if (!upload) co_return pass.error_or(being_stored());
  if (offset == upload->offset()) {
    if (request.body_size > size - offset) {
      throw net::HttpError(net::Status::too_large, "the body is longer than the manifest says");
    }
    co_await request.stream_body(workers, [&](std::string_view bytes) {
      upload->append(bytes);
      (*pass)->note_moved(std::ssize(bytes));
    });
  }
  if (upload->offset() < size) co_return SendFrom{.offset = upload->offset()};
  co_return co_await finish(parcel, *upload);
}

void Intake::remember(const PublicKey& sender, Invitation invitation) {
  const std::scoped_lock lock(mutex_);
  if (invitations_.size() >= kMostInvitations) invitations_.clear();
  const Invitee invitee(invitation.parcel.manifest.hash(), sender);
  invitations_.insert_or_assign(invitee, std::move(invitation));
}

std::optional<Parcel> Intake::take_invitation(const Invitee& invitee) {
  const std::scoped_lock lock(mutex_);
  const auto entry = invitations_.extract(invitee);
  if (!entry || parts_.clock.steady() - entry.mapped().made_at > kInvitationLasts ||
      entry.mapped().directory_version != parts_.directory.current()->version) {
    return std::nullopt;
  }
  return entry.mapped().parcel;
}

Task<OfferReply> Intake::finish(const Parcel& parcel, Upload& upload) {
  const BlobStore::Mark mark = parts_.blobs.mark();
  std::optional<Fault> fault;
  const auto setback = co_await parts_.disk_workers.run([&]() -> std::optional<OfferReply> {
    if (const auto damaged = upload.seal()) {
      upload.restart();
      return SendFrom{
          .reason = fmt::format("the {} file does not match its hash in the manifest", *damaged)};
    }
    if (steps_count(parcel.ticket->unit, parcel.manifest->steps)) {
      const std::scoped_lock turn(inspectors_.at(next_inspector_++ % inspectors_.size()));
      fault = inspect_state(parcel, upload.open(file_name::kState), parts_.scratch);
    }
    try {
      // Files before rows: a crash in between leaves an orphan file, never a receipt without data.
      if (!fault) upload.commit_to(parts_.blobs);
      return std::nullopt;
    } catch (const StoreUnavailable& failure) {
      spdlog::error("{}{}", about(parcel), failure.what());
      return RetryAfter{.reason = kStoreIsDown};
    }
  });
  if (setback) co_return *setback;
  const OfferReply reply = co_await parts_.desk.conclude(parcel, fault, mark);
  // After "retry" the bytes stay, so that the next offer costs the host no second upload.
  if (!std::holds_alternative<RetryAfter>(reply))
    co_await parts_.disk_workers.run([&] { upload.discard(); });
  co_return reply;
}

}  // namespace foldpost
