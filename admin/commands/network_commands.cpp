#include "admin/commands/commands.hpp"
#include "admin/network/network.hpp"
#include "common/server/folder/server_folder.hpp"

namespace foldpost {
namespace {

struct ServerOptions {
  fs::path folder;
  std::string name;
  std::string role;
  std::string url;
  std::optional<std::string> listen;
  std::optional<std::string> web;
};

}  // namespace

void define_network_commands(Command program) {
  Command network = program.command("network", "Set a network up", "foldpost network init net");
  auto& folder = network.keep<fs::path>();
  auto& server = network.keep<fs::path>();
  auto& name = network.keep<std::string>();
  auto& help_url = network.keep<std::optional<std::string>>();
  auto& share = network.keep<std::optional<double>>();
  const auto command = [&](const char* verb, const char* purpose, const char* example) {
    return network.command(verb, purpose, example).required("NET", folder, "The network's folder");
  };
  command("init", "Make a root key, a recovery key and an empty directory",
          "foldpost network init net")
      .option("--help-url URL", help_url, "Where volunteers find help")
      .action([&] { init_network(folder, help_url); });
  auto& details = network.keep<NetworkDetails>();
  command("set", "Say what the network is, where its pages are, and which clients it takes",
          "foldpost network set net --title 'Folding at Example'")
      .option("--title TEXT", details.title, "Its name, on its pages and in clients")
      .option("--description TEXT", details.description, "A paragraph on what it computes")
      .option("--site-url URL", details.site_url, "Where people reach its public pages")
      .option("--help-url URL", details.help_url, "Where volunteers find help")
      .option("--oldest-client VERSION", details.oldest_client, "Older clients get no units")
      .action([&] { describe_network(folder, details); });
  auto& downloads = network.keep<fs::path>();
  command("release", "Publish the newest client on the Join page, and tell clients of it",
          "foldpost network release net build/dist")
      .required("FOLDER", downloads, "Holds the client's archive, package and image")
      .action([&] { release_client(folder, downloads); });
  command("add", "Sign a server into the directory, or update its URL or share",
          "foldpost network add net alpha")
      .required("SRV", server, "The server's folder, or its card.json")
      .option("--share X", share, "A work server's weight when hosts choose among them (default 1)")
      .action([&] { add_server(folder, server, share); });
  command("replace-key", "Retire a server's key, and sign its new one in",
          "foldpost network replace-key net alpha")
      .required("SRV", server, "The server's folder or its card.json, after 'server new-key'")
      .action([&] { replace_key(folder, server); });
  command("retire", "Take a server out of the network; its records stay valid",
          "foldpost network retire net alpha")
      .required("NAME", name, "The server's name")
      .action([&] { retire_server(folder, name); });
  auto& reason = network.keep<std::string>();
  auto& recovery_file = network.keep<std::optional<fs::path>>();
  command("replace-root", "Give the network a new root key, which servers and clients follow",
          "foldpost network replace-root net --reason leaked --recovery-key /mnt/recovery.key")
      .required("--reason planned|leaked|lost", reason, "The last two need the recovery key")
      .option("--recovery-key FILE", recovery_file, "(default: recovery.key in NET)")
      .action([&] { replace_root(folder, parse_enum<RootReason>(reason), recovery_file); });
  command("recovery-key", "Make the recovery key of a network that has none",
          "foldpost network recovery-key net")
      .action([&] { make_recovery_key(folder); });
  command("publish", "Send the newest directory to the running servers",
          "foldpost network publish net")
      .action([&] { publish_directory(folder); });
  command("link", "Print the link that volunteers join with", "foldpost network link net")
      .action([&] { fmt::println("{}", join_link(folder)); });
}

void define_server_commands(Command program, Target& target) {
  Command server = program.command("server", "Set a server up", "foldpost server init --help");
  auto& given = server.keep<ServerOptions>();
  server
      .command("init", "Make a server's folder, settings and key",
               "foldpost server init alpha --role work --name alpha --url "
               "https://alpha.example.org:8443")
      .required("SRV", given.folder, "A new folder")
      .required("--role work|collect", given.role, "A work server or a collector")
      .required("--name NAME", given.name, "Its name in the network, for good")
      .required("--url URL", given.url, "https://HOST:PORT, as volunteers reach it")
      .option("--listen ADDR:PORT", given.listen, "Where it listens (default: the URL's port)")
      .option("--web ADDR:PORT", given.web, "Where it serves the public stats (default: nowhere)")
      .action([&] {
        const HostAndPort url = parse_server_url(given.url);
        const auto folder = ServerFolder::create(
            os::real_disk(), given.folder,
            {.name = given.name,
             .role = parse_enum<Role>(given.role),
             .url = url.https_url(),
             .listen = given.listen.transform(parse_address).value_or(default_listen_address(url)),
             .web = given.web.transform(parse_address)});
        fmt::println(
            "Made {} in {}. Next: foldpost network add NET {}\nIf the root key is on another "
            "machine, send it {} in place of the folder.",
            given.name, folder.path.string(), given.folder.string(),
            (given.folder / kServerCardFile).string());
      });
  server.command("new-key", "Give a stopped server a new key", "foldpost server new-key alpha")
      .required("SRV", given.folder, "The server's folder")
      .action([&] {
        ServerFolder::settings_in(given.folder);
        const auto held = ServerFolder::lock(given.folder);
        ServerFolder::replace_key(os::real_disk(), given.folder);
        fmt::println("Made a new key. Next: foldpost network replace-key NET {}",
                     given.folder.string());
      });
  auto& rebuilding = server.keep<RebuildRequest>();
  target
      .with_json(server, "rebuild", "Make a server that has lost its disk again, from its peers",
                 "foldpost server rebuild alpha --from relay")
      .required("SRV", rebuilding.folder,
                "A folder with the network's directory and a key that it lists")
      .required("--from PEER", rebuilding.peer, "The name of a running server, best a collector")
      .flag("--without-backup", rebuilding.without_backup,
            "Even if collectors have dropped results that a backup had")
      .action([&] { target.show(rebuild(rebuilding)); });
}

}  // namespace foldpost
