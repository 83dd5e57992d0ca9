#include "collection_server/change_route.hpp"

namespace foldpost {

Task<Response> ChangeRoute::get_change(Request& request) const {
  if (parts.self.directory.current()->find_active(request.caller()) == nullptr)
    throw HttpError(Status::forbidden, "only servers in the directory may ask about a change");
  const Hash hash = Hash::parse(request.captures[0]);
  const auto record = co_await parts.database.query([&](Transaction& tx) {
    return journal_table::contains(tx, hash) ? std::optional(journal_table::get(tx, hash))
                                             : std::nullopt;
  });
  co_return co_await disk_workers.run([&] {
    return json_response(ChangeReport{
        .is_kept = record && parts.blobs.has_all(record->peek<ChangeHeading>().inputs)});
  });
}

void ChangeRoute::add_to(Router& router) const {
  router.add("GET", route::kChange, &ChangeRoute::get_change, *this);
}

}  // namespace foldpost
