#pragma once

// Turns plain structs into JSON and back. A member's name is its key, so renaming one changes the
// format.
//
// The rules that keep formats compatible live here. Unknown keys are ignored. A missing optional,
// list or map reads as empty, so those are the types that a later field may have. An enum with
// a member `unknown` reads a later value as that. Times are integer milliseconds. An error names
// the path to the field. Boost.JSON's own mapping has none of these rules, and its errors name no
// field.

#include <boost/describe.hpp>
#include <boost/json.hpp>
#include <boost/pfr.hpp>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "common/base/error.hpp"
#include "common/base/id.hpp"
#include "common/base/time.hpp"

namespace foldpost {

using Json = boost::json::value;

inline constexpr std::size_t kMaxJsonDepth = 32;

Json parse_json(std::string_view text, boost::json::storage_ptr memory = {});
/// For what our own programs hand each other: a path is bytes, which need not be UTF-8.
Json parse_json_with_paths(std::string_view text);

template <class T, template <class...> class Template>
inline constexpr bool kIsA = false;
template <template <class...> class Template, class... Args>
inline constexpr bool kIsA<Template<Args...>, Template> = true;

template <class Enum>
  requires std::is_enum_v<Enum>
std::string_view name_of(Enum value) {
  return boost::describe::enum_to_string(value, "unknown");
}

template <class Enum>
Enum parse_enum(std::string_view name) {
  Enum value{};
  if (boost::describe::enum_from_string(std::string(name).c_str(), value)) return value;
  std::string names;
  boost::mp11::mp_for_each<boost::describe::describe_enumerators<Enum>>(
      [&](auto each) { names += (names.empty() ? "" : ", ") + std::string(each.name); });
  throw BadInput("'{}' is none of: {}", printable(name, 40), names);
}

template <class T>
Json to_json(const T& value) {
  if constexpr (requires { value.to_json(); }) {
    return value.to_json();
  } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
    return Json(value);
  } else if constexpr (std::is_same_v<T, std::filesystem::path>) {
    return Json(value.native());
  } else if constexpr (std::is_same_v<T, Duration>) {
    return value.count();
  } else if constexpr (std::is_same_v<T, Time>) {
    return value.time_since_epoch().count();
  } else if constexpr (AnyId<T>) {
    return Json(value.hex());
  } else if constexpr (std::is_enum_v<T>) {
    return Json(name_of(value));
  } else if constexpr (kIsA<T, std::optional>) {
    return value ? to_json(*value) : Json();
  } else if constexpr (kIsA<T, std::vector>) {
    boost::json::array array;
    for (const auto& each : value) array.push_back(to_json(each));
    return array;
  } else if constexpr (kIsA<T, std::map>) {
    boost::json::object object;
    for (const auto& [key, each] : value) object[key] = to_json(each);
    return object;
  } else {
    boost::json::object object;
    boost::pfr::for_each_field_with_name(value, [&](std::string_view key, const auto& member) {
      if (Json json = to_json(member); !json.is_null()) object[key] = std::move(json);
    });
    return object;
  }
}

namespace json_detail {
bool boolean(const Json& json);
std::int64_t integer(const Json& json, std::int64_t low, std::int64_t high);
double number(const Json& json);
std::string_view string(const Json& json);
Duration milliseconds(const Json& json);
const boost::json::array& array(const Json& json);
const boost::json::object& object(const Json& json);
[[noreturn]] void fail_in(std::string_view key, const BadInput& cause);
}  // namespace json_detail

template <class T>
T from_json(const Json& json);

template <class T>
T json_field(const Json& json, std::string_view key) {
  const Json* member = json_detail::object(json).if_contains(key);
  if (member == nullptr || member->is_null()) {
    if constexpr (kIsA<T, std::optional> || kIsA<T, std::vector> || kIsA<T, std::map>) return {};
    throw BadInput("{} is missing", key);
  }
  try {
    return from_json<T>(*member);
  } catch (const BadInput& cause) {
    json_detail::fail_in(key, cause);
  }
}

template <class T>
T from_json(const Json& json) {
  if constexpr (requires { T::from_json(json); }) {
    return T::from_json(json);
  } else if constexpr (std::is_same_v<T, bool>) {
    return json_detail::boolean(json);
  } else if constexpr (std::signed_integral<T>) {
    using Range = std::numeric_limits<T>;
    return static_cast<T>(json_detail::integer(json, Range::min(), Range::max()));
  } else if constexpr (std::is_same_v<T, double>) {
    return json_detail::number(json);
  } else if constexpr (std::is_constructible_v<T, std::string_view> && !kIsA<T, std::optional> &&
                       !std::is_aggregate_v<T>) {
    return T(json_detail::string(json));
  } else if constexpr (std::is_same_v<T, Duration> || std::is_same_v<T, Time>) {
    return T(json_detail::milliseconds(json));
  } else if constexpr (AnyId<T>) {
    return T::parse(json_detail::string(json));
  } else if constexpr (std::is_enum_v<T>) {
    if constexpr (requires { T::unknown; }) {
      T value = T::unknown;
      boost::describe::enum_from_string(std::string(json_detail::string(json)).c_str(), value);
      return value;
    } else {
      return parse_enum<T>(json_detail::string(json));
    }
  } else if constexpr (kIsA<T, std::optional>) {
    return from_json<typename T::value_type>(json);
  } else if constexpr (kIsA<T, std::vector>) {
    T list;
    for (const Json& each : json_detail::array(json)) {
      list.push_back(from_json<typename T::value_type>(each));
    }
    return list;
  } else if constexpr (kIsA<T, std::map>) {
    T map;
    for (const auto& each : json_detail::object(json)) {
      map.emplace(each.key(), json_field<typename T::mapped_type>(json, each.key()));
    }
    return map;
  } else {
    T value{};
    boost::pfr::for_each_field_with_name(value, [&]<class M>(std::string_view key, M& member) {
      member = json_field<M>(json, key);
    });
    return value;
  }
}

template <class T>
std::string encode(const T& value) {
  return boost::json::serialize(to_json(value));
}

/// Throws BadInput.
template <class T>
T decode(std::string_view text) {
  boost::json::monotonic_resource memory(4 * text.size());
  return from_json<T>(parse_json(text, &memory));
}

}  // namespace foldpost
