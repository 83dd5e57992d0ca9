#pragma once

#include <thread>

#include "common/records/project_note.hpp"
#include "common/server/database/database.hpp"
#include "common/server/journal/journal.hpp"
#include "common/server/peers/peers.hpp"
#include "common/server/store/blob_store.hpp"

namespace foldpost {

/// Keeps each project's note in the journal up to date, so that every server can show its page.
class NotePublisher {
 public:
  struct Parts {
    const Identity& self;
    const os::Clock& clock;
    Peers& peers;
    Database& database;
    Journal& journal;
    const BlobStore& blobs;
    std::function<ProjectStatus(Transaction&, const ProjectId&)> read_status;
  };

  explicit NotePublisher(Parts parts)
      : parts_(std::move(parts)), thread_(std::bind_front(&NotePublisher::run, this)) {}

 private:
  void run(const std::stop_token& stop);
  void publish_those_due(const std::stop_token& stop);
  /// Gives the time that reading the project took.
  Duration publish(const ProjectId& id);
  /// Empty while the file cannot be read.
  [[nodiscard]] std::optional<Envelope> draw(const FileRef& topology) const;

  struct Look {
    std::string digest;
    Instant next_at;
  };

  Parts parts_;
  std::map<ProjectId, Look> looks_;
  std::jthread thread_;
};

}  // namespace foldpost
