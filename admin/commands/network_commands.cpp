#include "admin/commands/network_commands.hpp"

#include "admin/network/network_folder.hpp"
#include "admin/network/servers.hpp"
#include "common/server/folder/server_folder.hpp"

namespace foldpost {

void NetworkCommands::define_network(Command network) {
  const auto command = [&](const char* name, const char* purpose, const char* example) {
    return network.command(name, purpose, example)
        .required("NET", network_, "The network's folder");
  };
  command("init", "Make a root key and an empty directory", "foldpost network init net")
      .option("--help-url URL", help_url_, "Where volunteers find help")
      .action([this] { init_network(network_, help_url_); });
  command("add", "Sign a server into the directory, or update its URL or share",
          "foldpost network add net alpha")
      .required("SRV", server_, "The server's folder, or its card.json")
      .option("--share X", share_,
              "A work server's weight when hosts choose among them (default 1)")
      .action([this] { add_server(network_, server_, share_); });
  command("replace-key", "Retire a server's key, and sign its new one in",
          "foldpost network replace-key net alpha")
      .required("SRV", server_, "The server's folder or its card.json, after 'server new-key'")
      .action([this] { replace_key(network_, server_); });
  command("retire", "Take a server out of the network; its records stay valid",
          "foldpost network retire net alpha")
      .required("NAME", name_, "The server's name")
      .action([this] { retire_server(network_, name_); });
  command("publish", "Send the newest directory to the running servers",
          "foldpost network publish net")
      .action([this] { publish_directory(network_); });
  command("link", "Print the link that volunteers join with", "foldpost network link net")
      .action([this] { fmt::println("{}", join_link(network_)); });
}

void NetworkCommands::define_server(Command server) {
  server
      .command("init", "Make a server's folder, settings and key",
               "foldpost server init alpha --role work --name alpha --url "
               "https://alpha.example.org:8443")
      .required("SRV", server_, "A new folder")
      .required("--role work|collect", role_, "A work server or a collector")
      .required("--name NAME", name_, "Its name in the network, for good")
      .required("--url URL", url_, "https://HOST:PORT, as volunteers reach it")
      .option("--listen ADDR:PORT", listen_, "Where it listens (default: the URL's port)")
      .option("--web ADDR:PORT", web_, "Where it serves the public stats (default: nowhere)")
      .action([this] {
        const HostAndPort url = parse_server_url(url_);
        const auto folder = ServerFolder::create(
            os::real_disk(), server_,
            {.name = name_,
             .role = parse_enum<Role>(role_),
             .url = url.https_url(),
             .listen = listen_.transform(parse_address).value_or(default_listen_address(url)),
             .web = web_.transform(parse_address)});
        fmt::println(
            "Made {} in {}. Next: foldpost network add NET {}\nIf the root key is on another "
            "machine, send it {} in place of the folder.",
            name_, folder.path.string(), server_.string(), (server_ / kServerCardFile).string());
      });
  server.command("new-key", "Give a stopped server a new key", "foldpost server new-key alpha")
      .required("SRV", server_, "The server's folder")
      .action([this] {
        ServerFolder::settings_in(server_);
        const auto held = ServerFolder::lock(server_);
        ServerFolder::replace_key(os::real_disk(), server_);
        fmt::println("Made a new key. Next: foldpost network replace-key NET {}", server_.string());
      });
}

}  // namespace foldpost
