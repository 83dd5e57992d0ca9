#include "common/base/json.hpp"

#include <cmath>

namespace foldpost {
namespace {

Json parse_with(boost::json::parse_options options, std::string_view text,
                boost::json::storage_ptr memory) {
  options.max_depth = kMaxJsonDepth;
  options.numbers = boost::json::number_precision::precise;
  boost::system::error_code error;
  Json json = boost::json::parse(text, error, std::move(memory), options);
  if (error) throw BadInput("not valid JSON ({})", error.message());
  return json;
}

}  // namespace

Json parse_json(std::string_view text, boost::json::storage_ptr memory) {
  return parse_with({}, text, std::move(memory));
}

Json parse_json_with_paths(std::string_view text) {
  boost::json::parse_options options;
  options.allow_invalid_utf8 = true;
  return parse_with(options, text, {});
}

namespace json_detail {

bool boolean(const Json& json) {
  if (!json.is_bool()) throw BadInput("expected true or false");
  return json.get_bool();
}

std::int64_t integer(const Json& json, std::int64_t low, std::int64_t high) {
  if (!json.is_int64()) throw BadInput("expected a whole number");
  require_between("the number", json.get_int64(), low, high);
  return json.get_int64();
}

double number(const Json& json) {
  if (!json.is_number() || !std::isfinite(json.to_number<double>())) {
    throw BadInput("expected a finite number");
  }
  return json.to_number<double>();
}

std::string_view string(const Json& json) {
  if (!json.is_string()) throw BadInput("expected a string");
  return json.get_string();
}

Duration milliseconds(const Json& json) {
  // Thousands of years, yet no sum of a few can overflow.
  constexpr std::int64_t kLimit = std::int64_t{1} << 48;
  return Duration{integer(json, -kLimit, kLimit)};
}

const boost::json::array& array(const Json& json) {
  if (!json.is_array()) throw BadInput("expected a list");
  return json.get_array();
}

const boost::json::object& object(const Json& json) {
  if (!json.is_object()) throw BadInput("expected an object");
  return json.get_object();
}

void fail_in(std::string_view key, const BadInput& cause) {
  throw BadInput("{}: {}", printable(key, 60), cause.what());
}

}  // namespace json_detail
}  // namespace foldpost
