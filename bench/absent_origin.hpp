#pragma once

// Results on tickets that are signed in the name of a work server, which has not issued them. If it
// gets one, it keeps it unchecked while it waits for the gen before.

#include "common/crypto/random.hpp"
#include "common/delivery/courier.hpp"
#include "common/os/clock.hpp"
#include "common/server/folder/server_folder.hpp"

namespace foldpost::bench {

inline constexpr std::int64_t kUnitSteps = 1000;

inline Parcel make_parcel(const ServerFolder& origin, const PrivateKey& host,
                          const std::string& name, std::int64_t atoms,
                          const std::vector<FileRef>& files, std::int64_t clone = 0) {
  const Ticket ticket{.id = random_id<TicketId>(),
                      .origin = origin.settings.name,
                      .unit = {.project_name = "load",
                               .clone = clone,
                               .gen = 1,
                               .steps = kUnitSteps,
                               .frame_steps = kUnitSteps},
                      .host = host.public_key(),
                      .donor = host.public_key(),
                      .name = name,
                      .team = 1,
                      .issued_at = os::real_clock().now(),
                      .timeout = 24h,
                      .deadline = 48h,
                      .inputs = {require_file(files, file_name::kState)},
                      .limits = {.atoms = atoms,
                                 .moving_atoms = atoms,
                                 .max_velocity = 17,
                                 .max_state_bytes = total_size(files),
                                 .max_bytes = total_size(files)},
                      .credit = {.base = 1000, .full_steps = kUnitSteps}};
  const Manifest manifest{
      .ticket = ticket.id, .steps = kUnitSteps, .energies = Energies(), .files = files};
  return {.ticket = Signed<Ticket>::sign(ticket, origin.key),
          .manifest = Signed<Manifest>::sign(manifest, host)};
}

/// `upload` has the result's bytes. Throws unless the server answers with a receipt.
inline Signed<Receipt> hand_in(ServerLink& link, const Parcel& parcel, net::Call upload) {
  link.send({.method = "POST", .target = route::kOffers, .body = encode(parcel.offer())});
  upload.target = fmt::format(route::kResult, parcel.manifest.hash()) + "?offset=0";
  const std::string answer = link.send(upload);
  const OfferReply reply = decode_reply(answer);
  if (const auto* receipt = std::get_if<Signed<Receipt>>(&reply)) return *receipt;
  throw Error("the server gave no receipt, but {}", answer);
}

}  // namespace foldpost::bench
