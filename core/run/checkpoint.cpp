#include "core/run/checkpoint.hpp"

#include <spdlog/spdlog.h>

#include "common/protocol/project.hpp"

namespace foldpost::core {
namespace {

constexpr auto kLatest = "checkpoint";
constexpr auto kPrevious = "checkpoint.previous";

// The SHA-256 of the rest, a line of JSON, and the state.
Checkpoint parse(std::string_view bytes) {
  const std::string_view rest = bytes.substr(std::min(bytes.size(), Hash::kSize));
  if (!bytes.starts_with(sha256(rest).bytes())) throw BadInput("it does not match its hash");
  const auto line_end = rest.find('\n');
  return {.bookmark = decode<Bookmark>(rest.substr(0, line_end)),
          .state = decode_state(rest.substr(line_end + 1), kMaxAtoms)};
}

}  // namespace

std::map<std::string, std::int64_t> Bookmark::sizes() const {
  std::map<std::string, std::int64_t> found{{file_name::kFrames, frame_bytes}};
  if (globals_bytes) found[file_name::kGlobals] = *globals_bytes;
  if (series_bytes) found[file_name::kSeries] = *series_bytes;
  return found;
}

void Bookmark::set_sizes(const std::map<std::string, std::int64_t>& sizes) {
  frame_bytes = sizes.at(file_name::kFrames);
  if (sizes.contains(file_name::kGlobals)) globals_bytes = sizes.at(file_name::kGlobals);
  if (sizes.contains(file_name::kSeries)) series_bytes = sizes.at(file_name::kSeries);
}

void save_checkpoint(os::Disk& disk, const fs::path& folder, const Checkpoint& checkpoint) {
  const std::string rest = encode(checkpoint.bookmark) + '\n' + encode_state(checkpoint.state);
  if (fs::exists(folder / kLatest)) disk.rename(folder / kLatest, folder / kPrevious);
  disk.replace(folder / kLatest, std::string(sha256(rest).bytes()) + rest);
}

std::optional<Checkpoint> load_checkpoint(os::Disk& disk, const fs::path& folder) {
  for (const fs::path& path : {folder / kLatest, folder / kPrevious}) {
    if (!fs::exists(path)) continue;
    try {
      Checkpoint checkpoint = parse(os::read_file(path, kMaxInputBytes));
      for (const auto& [name, size] : checkpoint.bookmark.sizes()) {
        if (size > os::size_or_zero(folder / name)) throw BadInput("its {} are missing", name);
      }
      return checkpoint;
    } catch (const BadInput& damage) {
      spdlog::warn("passing over {}: {}", path, damage.what());
      disk.remove(path);
    }
  }
  return std::nullopt;
}

void write_result(os::Disk& disk, const fs::path& folder, const Checkpoint& checkpoint) {
  const std::string chain = checkpoint.bookmark.chain.transform(encode<Chain>).value_or("");
  if (chain.empty() || std::ssize(chain) > Chain::kMaxBytes) {
    disk.remove(folder / file_name::kStretches);
  } else {
    disk.replace(folder / file_name::kStretches, chain);
  }
  disk.replace(folder / file_name::kState, encode_state(checkpoint.state));
}

}  // namespace foldpost::core
