#include "common/server/healing/file_fetcher.hpp"

#include <spdlog/spdlog.h>
#include <boost/scope/defer.hpp>

#include "common/link/download.hpp"

namespace foldpost {

bool FileFetcher::download(ServerLink& link, const Hash& hash, const fs::path& path) const {
  parts_.disk.remove(path);
  const auto file = parts_.disk.open(path, os::Readers::anyone);
  Digest digest;
  try {
    link.send({.target = fmt::format(route::kBlob, hash),
               .sink =
                   [&](std::string_view bytes) {
                     file->append(bytes);
                     digest.add(bytes);
                   },
               .max_reply_bytes = kMaxResultBytes});
  } catch (const HttpError& reply) {
    if (!is_bad_download(reply)) throw;
    return false;
  }
  return digest.finish() == hash;
}

std::optional<std::string> FileFetcher::fetch(const Hash& hash,
                                              const std::vector<std::string>& servers) {
  if (!scratch_) scratch_.emplace(parts_.scratch);
  const fs::path path = scratch_->path() / "download";
  const boost::scope::defer_guard tidy([&] {
    std::error_code ignored;
    fs::remove(path, ignored);
  });
  for (const std::string& server : servers) {
    if (!parts_.peers.contact(server).reachable) continue;
    ServerLink& link = links_.try_emplace(server, parts_.self.link_to(server, stop_)).first->second;
    try {
      if (!download(link, hash, path)) {
        link.send(check_call(hash));
        continue;
      }
    } catch (const os::DiskFull&) {
      throw;
    } catch (const Error& failure) {
      spdlog::debug("cannot fetch {} from {}: {}", hash, server, failure.what());
      continue;
    }
    parts_.blobs.commit(path, hash);
    return server;
  }
  return std::nullopt;
}

bool FileFetcher::fetch_all(const std::vector<FileRef>& files,
                            const std::vector<std::string>& servers) {
  return std::ranges::all_of(files, [&](const FileRef& file) {
    return !parts_.blobs.find_damage(file) || fetch(file.sha256, servers);
  });
}

}  // namespace foldpost
