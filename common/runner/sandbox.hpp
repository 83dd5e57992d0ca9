#pragma once

#include <vector>

#include "common/os/file.hpp"

namespace foldpost {

/// Tightest first.
enum class Confinement : std::uint8_t {
  full,
  /// Files are left open.
  no_network,
  off,
};
BOOST_DESCRIBE_ENUM(Confinement, full, no_network, off)

/// What a core may reach, beside the system's libraries and its GPUs.
struct Sandbox {
  Confinement level = Confinement::off;
  std::vector<fs::path> readable;
  std::vector<fs::path> writable;

  bool operator==(const Sandbox&) const = default;
};

/// "full", "no-network" or "off".
std::string describe(Confinement level);
Confinement parse_confinement(std::string_view text);

/// Throws if this kernel cannot give `level`. `remedy` says how to ask for the next level.
void require_confinable(Confinement level, std::string_view remedy);
/// For a core that a person's command starts: full, unless FOLDPOST_SANDBOX says otherwise.
Confinement confinement_for_commands();

/// Confines this process for good. It must have one thread. Throws Error if the kernel cannot.
void confine(const Sandbox& sandbox);

}  // namespace foldpost
