#include <regex>

#include "admin/network/revision.hpp"
#include "common/base/quantities.hpp"
#include "common/link/server_link.hpp"

namespace foldpost {
namespace {

/// With the files in the order in which the Join page offers them.
ClientReleases newest_client_in(const fs::path& folder) {
  const std::array forms{R"(foldpost-client_(\d+\.\d+\.\d+)_amd64\.deb)",
                         R"(foldpost-client-(\d+\.\d+\.\d+)\.tar\.gz)",
                         R"(foldpost-client-(\d+\.\d+\.\d+)\.oci\.tar)"};
  ClientReleases found;
  for (const char* form : forms) {
    for (const fs::path& file : os::entries_of(folder)) {
      const std::string name = file.filename();
      std::smatch parts;
      if (!std::regex_match(name, parts, std::regex(form)) || found.has_newer_than(parts[1]))
        continue;
      if (found.newest != parts[1].str()) found = {.newest = parts[1].str()};
      found.downloads.push_back({.name = name});
    }
  }
  if (!found.newest)
    throw BadInput(
        "{} has no client's archive or package: give the folder that './dev package' filled",
        folder);
  for (ClientDownload& each : found.downloads) {
    const os::ReadableFile file(folder / each.name);
    each.sha256 = sha256_of_file(file);
    each.size = file.size();
  }
  return found;
}

void send_download(net::HttpClient& client, const ClientDownload& download,
                   const fs::path& folder) {
  client
      .send(net::upload_call(fmt::format(route::kClientDownload, download.sha256),
                             os::ReadableFile(folder / download.name)),
            {})
      .require_success();
}

}  // namespace

void release_client(const fs::path& network, const fs::path& downloads) {
  ClientReleases clients = newest_client_in(downloads);
  const auto earlier = read_directory(network)->clients;
  clients.oldest = earlier.value_or(ClientReleases()).oldest;
  const std::string version = clients.newest.value_or("");
  if (clients.refuses(version))
    throw BadInput("the network would refuse client {}: lower --oldest-client first", version);
  if (encode(clients) != encode(earlier.value_or(ClientReleases()))) {
    Revision revision(network);
    revision.draft().clients = clients;
    revision.sign_quietly();
  }
  const auto directory = read_directory(network);
  bool reached_any = false;
  for (const ServerEntry& server : directory->servers) {
    if (server.retired()) continue;
    try {
      net::HttpClient client = client_for(server);
      send_directory(client, directory);
      // The others fetch them from the first, over a line that is likely to be faster.
      for (const ClientDownload& each :
           reached_any ? std::vector<ClientDownload>() : clients.downloads) {
        fmt::println(stderr, "Sending {} ({}) to {}...", each.name, describe_bytes(each.size),
                     server.name);
        send_download(client, each, downloads);
      }
      reached_any = true;
    } catch (const Error& failure) {
      fmt::println(stderr, "{} was not reached, and will get them from the others: {}", server.name,
                   failure.what());
    }
  }
  if (!reached_any) throw Error("no server took the files: start one, and run this again");
  fmt::println(
      "Client {} is published, {}.", version,
      directory->site_url ? "at " + *directory->site_url + "/join" : "on each server's Join page");
}

}  // namespace foldpost
