#include "admin/export/clone_folder.hpp"

#include <ranges>

#include "admin/export/tables.hpp"
#include "common/os/clock.hpp"
#include "common/runner/core.hpp"

namespace foldpost {
namespace {

constexpr auto kProgressFile = ".progress.json";
constexpr auto kUnitsFile = "units.csv";
constexpr auto kStateFile = "state.xml";
constexpr auto kTopologyFile = "topology.pdb";

struct ExportOwner {
  ProjectId project;
  std::string name;
};

CloneProgress read_progress(const fs::path& folder) {
  if (!fs::exists(folder / kProgressFile)) return {};
  auto progress = os::read_json<CloneProgress>(folder / kProgressFile);
  const auto is_whole = [&](const auto& file) {
    return fs::exists(folder / file.first) && os::size_or_zero(folder / file.first) >= file.second;
  };
  return std::ranges::all_of(progress.sizes, is_whole) ? progress : CloneProgress();
}

bool is_archived(const UsedUnit& unit) {
  return std::ranges::contains(unit.archived, file_name::kFrames);
}

/// A file that goes on from its recorded size.
class ResumedFile {
 public:
  ResumedFile(const fs::path& folder, const std::string& name, CloneProgress& progress,
              std::string_view heading)
      : file_(os::real_disk().open(folder / name, os::Readers::anyone)),
        size_(progress.sizes[name]) {
    file_->truncate(size_);
    if (size_ == 0) append(heading);
  }

  void append(std::string_view bytes) {
    file_->append(bytes);
    size_ += std::ssize(bytes);
  }
  void sync() { file_->sync(); }

 private:
  std::unique_ptr<os::AppendFile> file_;
  std::int64_t& size_;
};

}  // namespace

CloneFolder::CloneFolder(const fs::path& out, const ProjectStatus& project,
                         const TrajectoryStatus& trajectory, StaffClient& server)
    : out_(out),
      path_(out / fmt::format("RUN{}/CLONE{}", trajectory.run, trajectory.clone)),
      project_(project),
      trajectory_(trajectory),
      server_(server),
      progress_(read_progress(path_)) {}

CloneProgress CloneFolder::bring_up_to_date() {
  const bool has_no_news = progress_.gens == trajectory_.gens &&
                           (trajectory_.gens == 0 || progress_.head == trajectory_.head);
  const bool lacks_files =
      progress_.gens > 0 && !(fs::exists(path_ / kStateFile) && fs::exists(path_ / kTopologyFile));
  const Time revised_at = trajectory_.revised_at.value_or(Time());
  const bool is_revised = progress_.gens > 0 && progress_.revised_at != revised_at;
  if (has_no_news && !lacks_files && !is_revised && progress_.failures == trajectory_.failures)
    return progress_;

  // From the last unit that is here, which shows whether the server still has the same chain.
  TrajectoryPage page = page_from(std::max<std::int64_t>(progress_.gens - 1, 0));
  const bool goes_on =
      progress_.gens > 0 && !page.units.empty() &&
      require_file(page.units.front().manifest.files, file_name::kState).sha256 == progress_.head;
  if (!goes_on && progress_.gens > 0) {
    page = page_from(0);
    note_retraction(page);
  }
  if (goes_on && is_revised) rewrite_units(page_from(0));
  if (!goes_on) progress_ = {};
  const CloneProgress before = progress_;
  progress_.revised_at = revised_at;
  append(page, goes_on ? progress_.gens : salvage(page.units));
  write_failures(page.failures);
  progress_.failures = trajectory_.failures;
  if (fs::exists(path_)) os::real_disk().replace(path_ / kProgressFile, encode(progress_));
  return before;
}

void CloneFolder::note_retraction(const TrajectoryPage& page) {
  const std::string exported = os::read_file(path_ / kUnitsFile, kMaxResultBytes);
  auto withdrawn = page.failures | std::views::filter([&](const FailedUnit& unit) {
                     return exported.contains(unit.ticket.hex());
                   });
  const auto first = std::ranges::min_element(withdrawn, {}, &FailedUnit::gen);
  if (first == withdrawn.end()) return;
  const auto good = std::span(page.units).first(std::min(first->gen, std::ssize(page.units)));
  const std::int64_t step = good.empty() ? 0 : good.back().first_step + good.back().manifest.steps;
  const std::int64_t frame_steps = project_.settings.frame_steps;
  retraction_ = {.run = trajectory_.run,
                 .clone = trajectory_.clone,
                 .first_gen = first->gen,
                 .gens = progress_.gens - first->gen,
                 .first_frame = step / frame_steps,
                 .frames = (progress_.step / frame_steps) - (step / frame_steps),
                 .reason = printable(first->reason)};
  fmt::println(stderr,
               "RETRACTED: {} from gen {} on, which is {} from frame {} on: {}. Redo any analysis "
               "that used them, and look at any run that was branched from them.",
               path_.string(), first->gen, count_of(retraction_->frames, "frame"),
               retraction_->first_frame, retraction_->reason);
}

void CloneFolder::rewrite_units(const TrajectoryPage& page) {
  std::string text = units_heading();
  for (const UsedUnit& unit : page.units | std::views::take(progress_.gens))
    text += units_row(unit, page.run.facts, project_.settings.frame_steps);
  // If this is cut short, the next export must not go by the old size.
  progress_.sizes[kUnitsFile] = 0;
  os::real_disk().replace(path_ / kProgressFile, encode(progress_));
  os::real_disk().replace(path_ / kUnitsFile, text);
  progress_.sizes[kUnitsFile] = std::ssize(text);
}

std::int64_t CloneFolder::salvage(const std::vector<UsedUnit>& units) {
  if (!fs::exists(path_ / kFrames)) return 0;
  const os::ReadableFile frames(path_ / kFrames);
  std::int64_t& offset = progress_.sizes[kFrames];
  auto next = units.begin();
  const auto file_of = [](const UsedUnit& unit) {
    return require_file(unit.manifest.files, file_name::kFrames);
  };
  for (; next != units.end() &&
         sha256_of_file(frames, offset, file_of(*next).size) == file_of(*next).sha256;
       ++next)
    offset += file_of(*next).size;

  const std::int64_t bytes_left = frames.size() - offset;
  const bool was_cut_short =
      next != units.end() && !is_archived(*next) && bytes_left < file_of(*next).size &&
      sha256_of_file(frames, offset, bytes_left) ==
          sha256_of_file(os::ReadableFile(fetch(file_of(*next))), 0, bytes_left);
  if (retraction_ || (bytes_left > 0 && !was_cut_short)) {
    // After a restore the server may have run those gens again, and this is the only copy of the
    // first.
    const fs::path aside =
        path_.parent_path() / fmt::format("{}-{}-{}", retraction_ ? "retracted" : "superseded",
                                          path_.filename().string(),
                                          os::real_clock().now().time_since_epoch().count());
    fmt::println(stderr, "{} has frames that the server does not, so it is kept as {}.",
                 path_.string(), aside.string());
    fs::rename(path_, aside);
    if (next == units.begin()) return 0;
    fs::create_directory(path_);
    fs::copy_file(aside / kFrames, path_ / kFrames);
    // After an archive these may be the only copies.
    for (const UsedUnit& unit : std::span(units.begin(), next)) {
      const fs::path state = state_file(unit.gen);
      if (fs::exists(aside / state.filename()) && retraction_ && unit.gen < retraction_->first_gen)
        fs::copy_file(aside / state.filename(), state);
    }
  }
  return next - units.begin();
}

void CloneFolder::append(const TrajectoryPage& news, std::int64_t frames_from) {
  if (news.units.empty()) return;
  auto fresh = news.units | std::views::drop(progress_.gens > 0 ? 1 : 0);
  const auto is_gone = [&](const UsedUnit& unit) {
    return unit.gen >= frames_from && is_archived(unit);
  };
  if (const auto gone = std::ranges::find_if(fresh, is_gone); gone != fresh.end()) {
    throw BadInput(
        "{} lacks gen {}, whose frames have been archived: copy that folder from the export that "
        "they were archived to",
        path_, gone->gen);
  }
  os::Disk& disk = os::real_disk();
  disk.ensure_folder(path_);
  if (progress_.gens == 0) disk.remove(path_ / kProgressFile);
  const RunFacts& run = news.run.facts;
  ResumedFile frames(path_, kFrames, progress_, "");
  ResumedFile units(path_, kUnitsFile, progress_, units_heading());
  const auto tables = sample_tables(run);
  std::vector<ResumedFile> table_files;
  table_files.reserve(tables.size());
  for (const SampleTable& table : tables)
    table_files.emplace_back(path_, table.csv_name, progress_, table.heading_line());
  for (const UsedUnit& unit : fresh) {
    const std::vector<FileRef>& files = unit.manifest.files;
    if (unit.gen >= frames_from) {
      os::ReadableFile(fetch(require_file(files, file_name::kFrames)))
          .for_each_piece([&](std::string_view bytes) { frames.append(bytes); });
    }
    units.append(units_row(unit, run, project_.settings.frame_steps));
    std::map<std::string, std::string> fetched;
    for (const auto& [table, file] : std::views::zip(tables, table_files)) {
      if (!(unit.*table.interval)) continue;
      if (!fetched.contains(table.file))
        fetched[table.file] =
            os::read_file(fetch(require_file(files, table.file)), kMaxResultBytes);
      file.append(table.rows(unit, fetched[table.file]));
    }
  }
  frames.sync();
  units.sync();
  for (ResumedFile& file : table_files) file.sync();

  const UsedUnit& last = news.units.back();
  write_state(last, path_ / kStateFile);
  if (progress_.gens == 0 || !fs::exists(path_ / kTopologyFile))
    disk.commit(fetch(news.run.topology), path_ / kTopologyFile);
  progress_.gens = last.gen + 1;
  progress_.step = last.first_step + last.manifest.steps;
  progress_.head = require_file(last.manifest.files, file_name::kState).sha256;
}

void CloneFolder::write_failures(const std::vector<FailedUnit>& failures) {
  // A trajectory with no unit back gets a folder only once it is halted.
  if (failures.empty() || (progress_.gens == 0 && !trajectory_.halted)) return;
  std::string text;
  for (const FailedUnit& unit : failures) {
    text += fmt::format("{}: gen {}, ticket {}, from {}: {}\n", describe(unit.at), unit.gen,
                        unit.ticket, unit.donor_name, unit.reason);
    if (!unit.log) continue;
    try {
      for (const std::string& line : split(os::read_file(fetch(*unit.log), kMaxLogBytes), "\n"))
        text += fmt::format("    {}\n", printable(line, 2000));
    } catch (const Error& failure) {
      text += fmt::format("    Its log is gone: {}\n", failure.what());
    }
  }
  os::real_disk().ensure_folder(path_);
  os::real_disk().replace(path_ / "failures.log", text);
}

void CloneFolder::write_states(const std::function<bool(std::int64_t)>& wanted) {
  const auto is_due = [&](std::int64_t gen) {
    return gen < progress_.gens && wanted(gen) && !fs::exists(state_file(gen));
  };
  std::int64_t first = 0;
  while (first < progress_.gens && !is_due(first)) ++first;
  if (first == progress_.gens) return;
  for (const UsedUnit& unit : page_from(first).units) {
    if (!is_due(unit.gen)) continue;
    if (std::ranges::contains(unit.archived, file_name::kState)) {
      fmt::println(stderr, "There is no {}: that state has been archived.",
                   state_file(unit.gen).string());
    } else {
      write_state(unit, state_file(unit.gen));
    }
  }
}

void CloneFolder::write_state(const UsedUnit& unit, const fs::path& xml) {
  const fs::path state = fetch(require_file(unit.manifest.files, file_name::kState));
  // Beside the state, so that the core cannot touch the rest of the export.
  const fs::path draft = state.parent_path() / "state.xml";
  export_confined({.state = state, .xml = draft});
  os::real_disk().commit(draft, xml);
}

fs::path CloneFolder::fetch(const FileRef& file) {
  const fs::path piece = (scratch_ ? *scratch_ : scratch_.emplace(out_)).path() / "piece";
  server_.download(file, piece);
  return piece;
}

TrajectoryPage CloneFolder::page_from(std::int64_t gen) {
  return server_.trajectory(project_.name, trajectory_.run, trajectory_.clone, gen);
}

// Every project has a RUN0/CLONE0, so one must never be written over another's.
os::Descriptor claim_export_folder(const fs::path& out, const ProjectStatus& project) {
  const fs::path marker = out / "foldpost-export.json";
  if (!fs::exists(marker)) {
    os::real_disk().ensure_folder(out);
    os::real_disk().replace(marker,
                            encode(ExportOwner{.project = project.id, .name = project.name}));
  } else if (const auto owner = os::read_json<ExportOwner>(marker); owner.project != project.id) {
    throw BadInput("{} holds the export of another project, {}: give this one a folder of its own",
                   out, printable(owner.name));
  }
  auto lock = os::try_lock(out / ".lock");
  if (!lock) throw Error("another export or archive is working in {}: let it finish", out);
  return *std::move(lock);
}

}  // namespace foldpost
