#pragma once

#include <array>
#include <optional>
#include <string>

#include "common/link/directory_file.hpp"
#include "common/net/http_client.hpp"
#include "common/os/disk.hpp"
#include "common/records/directory.hpp"
#include "common/records/names.hpp"
#include "common/runner/sandbox.hpp"
#include "common/server/admission/limits.hpp"
#include "common/server/folder/s3_settings.hpp"

namespace foldpost {

/// server.toml.
struct ServerSettings {
  std::string name;
  Role role = Role::work;
  std::string url;
  HostAndPort listen;
  std::optional<HostAndPort> web;
  /// A libpq connection string. Without it the server runs a private PostgreSQL.
  std::optional<std::string> database;
  /// Without it, files are in the server's folder.
  std::optional<S3Settings> store;
  /// Where the server's other processes reach this one.
  std::optional<HostAndPort> process_address;
  Duration stall_limit = net::kDefaultStallLimit;
  Duration heartbeat_interval = 5min;
  /// Where Prometheus may read, in plain HTTP.
  std::optional<HostAndPort> metrics;
  AdmissionLimits limits;
  /// Of the core that checks results.
  Confinement sandbox = Confinement::full;
  /// How long a work server keeps a result that was of no use, and any server a file that nothing
  /// names.
  Duration retention = 7 * 24h;
  /// How long a settled ticket's records stay in the database.
  Duration history = 90 * 24h;
  /// How many results this process checks at once. Without it, one for each processor.
  std::optional<std::int64_t> checkers;
  /// How often every stored file is read, to find rot.
  Duration scrub_interval = 30 * 24h;
  /// How long a group's debt or surplus is remembered.
  Duration budget_window = 7 * 24h;
  /// With nothing back yet. One device may have a quarter of them.
  std::int64_t max_tickets_per_host = 128;
  /// See Newcomers.
  std::int64_t max_newcomer_tickets = 100;
  /// How many tickets a new project may have out at first.
  std::int64_t first_tickets = 20;
};

/// These lead to a server's live data, so a copy that leaves its machine goes without them.
inline constexpr std::array kSettingsOfLiveData{
    "database",         "store",         "store_endpoint", "store_region", "store_access_key",
    "store_secret_key", "store_ca_file", "process_address"};

/// Where a server with this URL listens unless told: on loopback if the URL is there, else on all.
HostAndPort default_listen_address(const HostAndPort& url);

/// The public part of a server: all that `network add` needs.
struct ServerCard {
  std::string name;
  Role role = Role::work;
  std::string url;
  PublicKey key;
  /// Where others reach its public pages, if its settings show that.
  std::optional<std::string> site_url;
};

inline constexpr auto kServerSettingsFile = "server.toml";
inline constexpr auto kServerKeyFile = "server.key";
inline constexpr auto kServerCardFile = "card.json";
inline constexpr auto kServerLockFile = "lock";
/// What a backup copies of a server's folder, beside its database and its blobs.
inline constexpr std::array kServerOwnFiles{kServerKeyFile, kServerCardFile, kDirectoryFileName,
                                            kServerSettingsFile};
/// There while a restore is unfinished.
inline constexpr auto kRestoringFile = "restoring";
/// Names the peer that a server is being rebuilt from, until it has all of that peer's records.
inline constexpr auto kRebuildingFile = "rebuilding";

/// The folder that holds everything one server owns.
struct ServerFolder {
  fs::path path;
  ServerSettings settings;
  PrivateKey key;

  static ServerFolder create(os::Disk& disk, const fs::path& path, const ServerSettings& settings);
  /// For a folder that has its key.
  static void write_settings(os::Disk& disk, const fs::path& path, const ServerSettings& settings);
  static ServerFolder open(const fs::path& path);

  /// The caller holds the lock. The old key, unless it is missing, is kept under another name.
  static void replace_key(os::Disk& disk, const fs::path& path);

  /// Throws if a server, or a command that needs it stopped, is working in the folder.
  static os::Descriptor lock(const fs::path& path);
  static ServerSettings settings_in(const fs::path& path);

  /// Throws if a restore into it was cut short.
  void require_restored() const;
  [[nodiscard]] ServerCard card() const;
  /// How a tool on the same machine reaches the server, whatever its public URL leads to.
  [[nodiscard]] net::Endpoint local_endpoint() const;

  [[nodiscard]] fs::path card_file() const { return path / kServerCardFile; }
  [[nodiscard]] fs::path lock_file() const { return path / kServerLockFile; }
  [[nodiscard]] fs::path blobs() const { return path / "blobs"; }
  [[nodiscard]] fs::path uploads() const { return path / "uploads"; }
  /// Emptied at every start.
  [[nodiscard]] fs::path scratch() const { return path / "scratch"; }
  [[nodiscard]] fs::path disk_history() const { return path / "disk-history.json"; }
  [[nodiscard]] fs::path reserve() const { return path / "reserve"; }
  [[nodiscard]] fs::path postgres() const { return path / "postgres"; }
};

}  // namespace foldpost
