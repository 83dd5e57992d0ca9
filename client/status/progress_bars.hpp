#pragma once

#include <cstdio>
#include <memory>

#include "common/protocol/client_status.hpp"

namespace foldpost {

/// Whether a person is watching `stream`, on a terminal that can move its cursor.
bool is_terminal(std::FILE* stream);

/// If the log goes to a terminal, keeps progress bars under it. Otherwise it does nothing. No other
/// thread may log while it is made or destroyed.
class ProgressBars {
 public:
  ProgressBars();
  ProgressBars(const ProgressBars&) = delete;
  ProgressBars& operator=(const ProgressBars&) = delete;
  ~ProgressBars();

  [[nodiscard]] bool is_due() const;
  void draw(const ClientStatus& status);

 private:
  class Screen;

  std::shared_ptr<Screen> screen_;
  Instant next_draw_;
};

}  // namespace foldpost
