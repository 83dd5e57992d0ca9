#pragma once

#include <random>
#include <string>

#include "common/base/id.hpp"

namespace foldpost {

/// Unpredictable bytes, fit for keys and ids.
std::string random_bytes(std::size_t count);

template <AnyId T>
T random_id() {
  return T::from_bytes(random_bytes(T::kSize));
}

/// What decisions are handed for jitter and shuffling, so that a seed can replay them.
using Random = std::mt19937_64;

Random fresh_random();

}  // namespace foldpost
