#pragma once

#include "client/network/servers.hpp"
#include "client/units/space_budget.hpp"

namespace foldpost {

/// What the page's viewer shows of a held unit. It does nothing until it is asked. Any thread may
/// call it, and every call may block or throw.
class MoleculeSource {
 public:
  struct Parts {
    const os::Clock& clock;
    Servers& servers;
    SpaceBudget& space;
  };

  struct Frame {
    /// How many the unit has.
    std::int64_t count = 0;
    /// As a LastFrameJob writes them.
    std::optional<os::ReadableFile> positions;
  };

  explicit MoleculeSource(const Parts& parts) : parts_(parts) {}

  /// A PDB file, which is fetched the first time.
  os::ReadableFile topology(const TicketId& id, const std::stop_token& stop);
  /// It may be a little behind, as unpacking gets only a small part of the time.
  Frame last_frame(const TicketId& id, const std::stop_token& stop);

 private:
  struct Unpacked {
    Frame frame;
    std::int64_t file_bytes = 0;
  };

  Parts parts_;
  std::mutex mutex_;
  std::map<TicketId, Unpacked> unpacked_;
  Instant next_unpacking_;
};

}  // namespace foldpost
