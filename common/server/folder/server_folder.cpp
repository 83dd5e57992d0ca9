#include "common/server/folder/server_folder.hpp"

#include <regex>

#include "common/program/settings_file.hpp"

namespace foldpost {
namespace {

std::string settings_text(const ServerSettings& settings) {
  const bool listens_by_default =
      settings.listen.text() == default_listen_address(parse_server_url(settings.url)).text();
  return fmt::format(
      R"(# Read when the server starts.
name = {}
role = {}

# Where hosts and other servers reach it. After a change, run 'foldpost network add' again.
url = {}

# Only if it is not the URL's port.
{}listen = {}

# The public stats, in plain HTTP for a reverse proxy.
{}web = {}

# A PostgreSQL database of this server's own. Without it, the server runs a private one.
# database = "postgresql://foldpost@db.example.org/foldpost"

# An S3 store for its files. Without it, they are in this folder.
# store = "s3://bucket/folder"
)",
      toml_string(settings.name), toml_string(name_of(settings.role)), toml_string(settings.url),
      listens_by_default ? "# " : "", toml_string(settings.listen.text()), settings.web ? "" : "# ",
      toml_string(settings.web ? settings.web->text() : "127.0.0.1:8080"));
}

AdmissionLimits read_limits(SettingsFile& file) {
  constexpr std::int64_t kMostOfAnything = 1'000'000'000;
  AdmissionLimits limits;
  const auto read = [&](const char* key, std::int64_t& limit) {
    limit = file.integer(key, 1, kMostOfAnything).value_or(limit);
  };
  read("max_connections", limits.connections.total);
  read("max_connections_per_address", limits.connections.per_address);
  read("requests_per_second", limits.requests_per_second);
  read("requests_per_second_per_address", limits.requests_per_second_per_address);
  read("pages_per_second_per_address", limits.pages_per_second_per_address);
  read("max_transfers", limits.transfers);
  limits.keep_free_bytes =
      kMiB *
      file.integer("keep_free_mb", 0, kMostOfAnything).value_or(limits.keep_free_bytes / kMiB);
  return limits;
}

S3Settings parse_store_url(const std::string& url) {
  static const std::regex kForm(
      "s3://([a-z0-9][a-z0-9.-]{2,62})((/[A-Za-z0-9_-][A-Za-z0-9._-]*)*)/?");
  constexpr std::size_t kMaxBytes = 500;
  std::smatch parts;
  if (url.size() > kMaxBytes || !std::regex_match(url, parts, kForm)) {
    throw BadInput(
        "the store must look like s3://bucket or s3://bucket/folder, in at most {} letters, digits "
        "and . _ -",
        kMaxBytes);
  }
  return {.bucket = parts[1],
          .prefix = parts[2].length() == 0 ? "" : parts[2].str().substr(1) + "/"};
}

void check_endpoint(const std::string& url) {
  if (!url.starts_with("https://") && !url.starts_with("http://")) {
    throw BadInput("the endpoint must look like https://s3.example.org or http://10.0.0.5:8333");
  }
}

std::optional<S3Settings> read_store(SettingsFile& file, const fs::path& folder) {
  auto store = file.text("store", parse_store_url).transform(parse_store_url);
  const auto read = [&](const std::string& key, const SettingsFile::Check& check = {}) {
    return file.text(key, [&](const std::string& value) {
      if (!store) throw BadInput("{} needs store too, such as: store = \"s3://bucket\"", key);
      if (check) check(value);
    });
  };
  S3Settings settings = store.value_or(S3Settings());
  settings.endpoint = read("store_endpoint", check_endpoint);
  settings.region = read("store_region", [](const auto& name) {
                      check_identifier("the region", name);
                    }).value_or(settings.region);
  settings.access_key = read("store_access_key");
  settings.secret_key = read("store_secret_key");
  if (settings.access_key.has_value() != settings.secret_key.has_value()) {
    throw BadInput("{} must have both store_access_key and store_secret_key, or neither",
                   folder / kServerSettingsFile);
  }
  const auto ca_file = read("store_ca_file", [&](const auto& name) {
    if (!fs::is_regular_file(folder / name)) throw BadInput("there is no file {}", folder / name);
  });
  if (ca_file) settings.ca_file = fs::absolute(folder / *ca_file);
  return store ? std::optional(settings) : std::nullopt;
}

ServerSettings read_settings(const fs::path& path) {
  SettingsFile file(path);
  ServerSettings settings;
  settings.name =
      file.required_text("name", [](const auto& name) { check_identifier("name", name); });
  settings.role = parse_enum<Role>(file.required_text("role", parse_enum<Role>));
  const HostAndPort url = parse_server_url(file.required_text("url", parse_server_url));
  settings.url = url.https_url();
  settings.listen = file.text("listen", parse_address)
                        .transform(parse_address)
                        .value_or(default_listen_address(url));
  settings.web = file.text("web", parse_address).transform(parse_address);
  settings.database = file.text("database");
  settings.store = read_store(file, path.parent_path());
  settings.process_address = file.text("process_address", parse_address).transform(parse_address);
  settings.stall_limit = file.seconds("stall_seconds").value_or(settings.stall_limit);
  settings.heartbeat_interval =
      file.seconds("heartbeat_seconds").value_or(settings.heartbeat_interval);
  settings.metrics = file.text("metrics", parse_address).transform(parse_address);
  settings.sandbox = file.text("sandbox", parse_confinement)
                         .transform(parse_confinement)
                         .value_or(settings.sandbox);
  settings.limits = read_limits(file);
  if (const auto days = file.integer("retention_days", 1, 36'500)) settings.retention = *days * 24h;
  if (const auto days = file.integer("history_days", 30, 36'500)) settings.history = *days * 24h;
  settings.checkers = file.integer("checkers", 0, 1024);
  if (const auto days = file.integer("budget_window_days", 1, 90))
    settings.budget_window = *days * 24h;
  settings.max_tickets_per_host =
      file.integer("max_tickets_per_host", 8, 1'000'000).value_or(settings.max_tickets_per_host);
  settings.max_newcomer_tickets =
      file.integer("max_newcomer_tickets", 1, 10'000'000).value_or(settings.max_newcomer_tickets);
  settings.first_tickets =
      file.integer("first_tickets", 1, 10'000'000).value_or(settings.first_tickets);
  if (const auto days = file.integer("scrub_days", 0, 3650)) settings.scrub_interval = *days * 24h;
  file.reject_unknown_keys();
  return settings;
}

void save_key(os::Disk& disk, const ServerFolder& folder) {
  folder.key.save(disk, folder.path / kServerKeyFile);
  disk.replace(folder.card_file(), encode(folder.card()) + '\n');
}

}  // namespace

HostAndPort default_listen_address(const HostAndPort& url) {
  if (url.host == "localhost") return {.host = "127.0.0.1", .port = url.port};
  if (url.is_loopback()) return url;
  return {.host = url.host.starts_with('[') ? "[::]" : "0.0.0.0", .port = url.port};
}

ServerFolder ServerFolder::create(os::Disk& disk, const fs::path& path,
                                  const ServerSettings& settings) {
  check_identifier("the server's name", settings.name);
  if (fs::exists(path / kServerSettingsFile) || fs::exists(path / kServerKeyFile)) {
    throw BadInput("{} holds a server already: use a new folder, or edit its {}", path,
                   kServerSettingsFile);
  }
  disk.ensure_folder(path);
  ServerFolder folder{
      .path = fs::canonical(path), .settings = settings, .key = PrivateKey::generate()};
  save_key(disk, folder);
  write_settings(disk, path, settings);
  return folder;
}

void ServerFolder::write_settings(os::Disk& disk, const fs::path& path,
                                  const ServerSettings& settings) {
  // It may come to hold a database password.
  disk.replace(path / kServerSettingsFile, settings_text(settings), os::Readers::owner);
}

ServerFolder ServerFolder::open(const fs::path& path) {
  ServerSettings settings = settings_in(path);
  return {.path = fs::canonical(path),
          .settings = std::move(settings),
          .key = PrivateKey::load(path / kServerKeyFile)};
}

void ServerFolder::replace_key(os::Disk& disk, const fs::path& path) {
  const ServerFolder folder{
      .path = path, .settings = settings_in(path), .key = PrivateKey::generate()};
  const fs::path file = path / kServerKeyFile;
  if (fs::exists(file)) {
    const Hash name = sha256_of_file(os::ReadableFile(file));
    disk.rename(file, fmt::format("{}.{:.8}.old", file.string(), name.hex()));
  }
  save_key(disk, folder);
}

ServerSettings ServerFolder::settings_in(const fs::path& path) {
  if (!fs::exists(path / kServerSettingsFile)) {
    throw BadInput(
        "{} is not a server's folder, as it has no {}: give the path that 'foldpost server init' "
        "was given",
        path, kServerSettingsFile);
  }
  return read_settings(path / kServerSettingsFile);
}

void ServerFolder::require_restored() const {
  if (fs::exists(path / kRestoringFile)) {
    throw BadInput("a restore into {} has not finished: run 'foldpost restore' again", path);
  }
}

os::Descriptor ServerFolder::lock(const fs::path& path) {
  auto held = os::try_lock(path / kServerLockFile);
  if (!held) throw Error("another server is running in {}: stop it first", path);
  return *std::move(held);
}

ServerCard ServerFolder::card() const {
  ServerCard card{
      .name = settings.name, .role = settings.role, .url = settings.url, .key = key.public_key()};
  const HostAndPort own = parse_server_url(settings.url);
  // Pages on loopback are behind a proxy, unless the whole network is on this machine.
  if (settings.web && (!settings.web->is_loopback() || own.is_loopback()))
    card.site_url = fmt::format("http://{}:{}", own.host, settings.web->port);
  return card;
}

net::Endpoint ServerFolder::local_endpoint() const {
  HostAndPort address = settings.listen;
  if (address.host == "0.0.0.0") address.host = "127.0.0.1";
  if (address.host == "[::]") address.host = "[::1]";
  return {.url = address.https_url(), .keys = {key.public_key()}};
}

}  // namespace foldpost
