#include "admin/export/tables.hpp"

#include <fmt/chrono.h>
#include <fmt/ranges.h>
#include <cstring>
#include <ranges>
#include "common/base/csv.hpp"

namespace foldpost {
namespace {

std::string iso_time(Time time) {
  return fmt::format("{:%FT%TZ}", std::chrono::floor<std::chrono::seconds>(time));
}

}  // namespace

std::string units_heading() {
  return "gen,first_step,end_step,end_time_ps,frames,start_potential_kj_mol,potential_kj_mol,"
         "kinetic_kj_mol,energy_checked,donor,team,host,device,engine,seeds,issued_at,accepted_at,"
         "accepted_by,ticket,state_sha256,frames_sha256,verified\n";
}

std::string units_row(const UsedUnit& unit, const RunFacts& run, std::int64_t frame_steps) {
  const Manifest& manifest = unit.manifest;
  const Energies energies = manifest.energies.value_or(Energies());
  const std::int64_t end_step = unit.first_step + manifest.steps;
  const std::vector<std::string> fields{
      fmt::format("{},{},{}", unit.gen, unit.first_step, end_step),
      run.step_size ? fmt::format("{:.12g}", static_cast<double>(end_step) * *run.step_size) : "",
      std::to_string((end_step / frame_steps) - (unit.first_step / frame_steps)),
      fmt::format("{},{},{},{}", energies.start_potential, energies.potential, energies.kinetic,
                  unit.energy_checked),
      csv_text(unit.donor_name),
      fmt::format("{},{}", unit.team, unit.host == PublicKey() ? "" : unit.host.hex()),
      csv_text(unit.device),
      csv_text(printable(manifest.engine.value_or(""))),
      fmt::format("{}", fmt::join(manifest.seeds, " ")),
      iso_time(unit.issued_at),
      iso_time(unit.accepted_at),
      csv_text(unit.accepted_by),
      fmt::format("{},{},{}", manifest.ticket,
                  require_file(manifest.files, file_name::kState).sha256,
                  require_file(manifest.files, file_name::kFrames).sha256),
      std::string(name_of(unit.verified.value_or(Verified::checks)))};
  return fmt::format("{}\n", fmt::join(fields, ","));
}

std::string SampleTable::heading_line() const {
  std::vector<std::string> names{"step", "time_ps"};
  for (std::string name : headings) {
    while (std::ranges::contains(names, name)) name += "_variable";
    names.push_back(std::move(name));
  }
  return fmt::format("{}\n", fmt::join(names | std::views::transform(csv_text), ","));
}

std::string SampleTable::rows(const UsedUnit& unit, std::string_view bytes) const {
  const std::int64_t every = (unit.*interval).value_or(1);
  std::int64_t step = unit.first_step - (unit.first_step % every);
  std::vector<double> row(columns);
  const std::size_t row_bytes = row.size() * sizeof(double);
  std::string lines;
  for (; bytes.size() >= row_bytes; bytes.remove_prefix(row_bytes)) {
    std::memcpy(row.data(), bytes.data(), row_bytes);
    step += every;
    lines += fmt::format("{},{:.12g},{}\n", step, row.front(),
                         fmt::join(std::span(row).subspan(first_column, headings.size()), ","));
  }
  return lines;
}

std::vector<SampleTable> sample_tables(const RunFacts& run) {
  std::vector<std::string> states;
  states.reserve(run.states.value_or(0));
  for (std::int64_t state = 0; state < run.states; ++state)
    states.push_back(fmt::format("run{}_kt", state));
  std::vector<SampleTable> tables;
  tables.emplace_back("globals.csv", file_name::kGlobals, &UsedUnit::globals_steps,
                      run.globals_columns(), 1, run.globals);
  tables.emplace_back("series.csv", file_name::kSeries, &UsedUnit::series_steps,
                      run.series_columns(), 1, run.series);
  tables.emplace_back("reduced_potentials.csv", file_name::kSeries, &UsedUnit::series_steps,
                      run.series_columns(), 1 + std::ssize(run.series), states);
  std::erase_if(tables, [](const SampleTable& table) { return table.headings.empty(); });
  return tables;
}

}  // namespace foldpost
