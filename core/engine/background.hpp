#pragma once

#include <future>
#include <thread>

namespace foldpost::core {

/// Runs `work` on a thread that nobody has to wait for, as one must for std::async's. So `work`
/// must own all that it uses.
template <class Work>
auto in_background(Work work) {
  std::packaged_task<std::invoke_result_t<Work&>()> task(std::move(work));
  auto result = task.get_future();
  std::thread(std::move(task)).detach();
  return result;
}

bool is_ready(const auto& future, std::chrono::milliseconds patience = {}) {
  return future.wait_for(patience) == std::future_status::ready;
}

}  // namespace foldpost::core
