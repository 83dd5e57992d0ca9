#pragma once

// What nearly every source needs.

#include <fmt/ranges.h>
#include <fmt/std.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <filesystem>
#include <functional>
#include <list>
#include <map>
#include <random>
#include <ranges>
#include <set>
#include <thread>
#include <variant>

#include "common/os/disk.hpp"
#include "common/os/event.hpp"
#include "common/protocol/messages.hpp"
#include "common/protocol/project.hpp"
#include "common/records/directory.hpp"
