#pragma once

#include "common/server/folder/server_folder.hpp"

namespace foldpost {

/// A file that only takes up room. It is given up a part at a time once something else has filled
/// the disk, so that the database can still start, and staff can back up and archive. Every call
/// blocks, and none throws for lack of room.
class DiskReserve {
 public:
  explicit DiskReserve(const ServerFolder& folder);

  /// Call often. It makes the file whole while there is room, and gives up at most half of it.
  void tend() const;
  /// For a start or a staff command, which may have the rest.
  void draw() const { draw_down_to(0); }
  /// Whether the disk has run out, and has not had room again since.
  [[nodiscard]] bool is_in_use() const;

 private:
  [[nodiscard]] std::int64_t free_bytes() const;
  void draw_down_to(std::int64_t least) const;

  fs::path file_;
  std::int64_t whole_;
};

}  // namespace foldpost
