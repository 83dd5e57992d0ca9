#include "work_server/auditing/answers.hpp"

namespace foldpost {
namespace {

using Offsets = std::map<std::string, std::int64_t>;

/// A table with more is not held in memory, and so must match exactly.
constexpr std::int64_t kMostRowBytes = 64 * kMiB;

audit_rules::Answer read_answer(const BlobStore& blobs, const Manifest& manifest, const Hash& end,
                                const Offsets& from, const Offsets* to) {
  audit_rules::Answer answer;
  Digest digest;
  digest.add(end.bytes());
  for (const std::string name : {file_name::kFrames, file_name::kGlobals, file_name::kSeries}) {
    const FileRef* listed = find_file(manifest.files, name);
    if (listed == nullptr) continue;
    // No donor is to blame for what our disk has done.
    if (const auto damage = blobs.find_damage(*listed)) throw Error("{}", *damage);
    const auto place_in = [&](const Offsets& offsets) {
      return offsets.contains(name) ? offsets.at(name) : 0;
    };
    const std::int64_t first = place_in(from);
    const std::int64_t size = (to != nullptr ? place_in(*to) : listed->size) - first;
    const os::ReadableFile file = blobs.open(listed->sha256);
    digest.add(fmt::format("{} {}", name, size));
    if (name == file_name::kFrames || size > kMostRowBytes) {
      digest.add(sha256_of_file(file, first, size).bytes());
      continue;
    }
    std::vector<double> rows(size / sizeof(double));
    std::ignore =
        file.read(first, {reinterpret_cast<char*>(rows.data()), rows.size() * sizeof(double)});
    answer.rows.append_range(rows);
  }
  answer.digest = digest.finish();
  return answer;
}

const Hash& end_state_of(const Manifest& manifest) {
  return require_file(manifest.files, file_name::kState).sha256;
}

}  // namespace

audit_rules::Answer answer_of_host(const BlobStore& blobs, const Manifest& result,
                                   const audit_rules::AuditPlan& plan) {
  const Offsets from = plan.replayed().front().offsets;
  if (!plan.next) return read_answer(blobs, result, end_state_of(result), from, nullptr);
  return read_answer(blobs, result, plan.next->start.value_or(FileRef()).sha256, from,
                     &plan.next->offsets);
}

audit_rules::Answer answer_of_replay(const BlobStore& blobs, const Manifest& replay) {
  return read_answer(blobs, replay, end_state_of(replay), {}, nullptr);
}

}  // namespace foldpost
