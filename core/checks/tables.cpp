#include <numbers>
#include <ranges>

#include "common/crypto/random.hpp"
#include "common/science/sanity.hpp"
#include "core/checks/evidence.hpp"
#include "core/engine/forces.hpp"
#include "core/engine/series.hpp"

namespace foldpost::core {
namespace {

using Kind = SeriesColumn::Kind;
using Row = std::vector<double>;

/// Throws BadInput unless the file has a row for each multiple of `interval`.
class Table {
 public:
  Table(const CheckJob& job, const char* name, std::int64_t columns, std::int64_t interval)
      : file_(path_of(job, name)),
        columns_(columns),
        rows_(job.unit.samples_in(job.steps, interval)) {
    if (const std::int64_t due = rows_ * row_bytes(); file_.size() != due)
      throw BadInput("its {} file has {} bytes, not {}", name, file_.size(), due);
  }

  [[nodiscard]] std::int64_t rows() const { return rows_; }
  [[nodiscard]] Row row(std::int64_t place) const {
    Row numbers(columns_);
    std::ignore = file_.read(place * row_bytes(), {reinterpret_cast<char*>(numbers.data()),
                                                   static_cast<std::size_t>(row_bytes())});
    return numbers;
  }

 private:
  static const fs::path& path_of(const CheckJob& job, const char* name) {
    if (!job.result.contains(name)) throw BadInput("it has no {} file", name);
    return job.result.at(name);
  }
  [[nodiscard]] std::int64_t row_bytes() const { return columns_ * std::int64_t{sizeof(double)}; }

  os::ReadableFile file_;
  std::int64_t columns_;
  std::int64_t rows_;
};

void require_near(std::string_view what, double claimed, double found, double tolerance) {
  const bool agrees = std::abs(claimed - found) <= tolerance;
  if (!agrees) throw BadInput("its series has {:.6g} for {}, not {:.6g}", claimed, what, found);
}

/// What any row must keep to, with no energy computed.
class RowRules {
 public:
  RowRules(const Evidence& result, const SeriesPlan& plan)
      : columns_(series_columns(result.system, plan.energy_groups)),
        freedom_(result.facts.freedom),
        has_one_temperature_(!has_force(result.system, "DrudeForce")),
        is_periodic_(result.system.usesPeriodicBoundaryConditions()) {
    const RunFacts& run = result.job.run;
    // A custom integrator may change the parameters, and a row does not give a membrane's area.
    if (run.own_state && run.custom_integrator == false &&
        plan.states.at(*run.own_state).surface_tension == 0) {
      own_ = {plan.states.at(*run.own_state), 1 + columns_.size() + *run.own_state};
    }
  }

  [[nodiscard]] double volume_in(const Row& row) const { return is_periodic_ ? row[4] : 0; }

  void check(const Row& row) const {
    constexpr double kTolerance = 1e-6;
    for (const auto& [column, value] : std::views::zip(columns_, row | std::views::drop(1))) {
      const bool may_be_anything = column.kind == Kind::energy || column.kind == Kind::variable;
      if (!may_be_anything && !std::isfinite(value))
        throw BadInput("its series has {} for {}", value, column.heading);
    }
    const double kelvin = 2 * row[2] / (freedom_ * kGasConstant);
    if (has_one_temperature_)
      require_near("a temperature", row[3], kelvin, kTolerance * std::abs(kelvin));
    if (!own_) return;
    const double reduced = reduced_potential(own_->first, row[1], volume_in(row), 0);
    require_near("a reduced potential in its own state", row[own_->second], reduced,
                 1 + (kTolerance * std::abs(reduced)));
  }

 private:
  std::vector<SeriesColumn> columns_;
  double freedom_;
  bool has_one_temperature_;
  bool is_periodic_;
  /// Its own state, and that one's place in a row.
  std::optional<std::pair<ThermodynamicState, std::size_t>> own_;
};

void check_series(const Evidence& result, const SeriesPlan& plan, std::int64_t interval) {
  const CheckJob& job = result.job;
  const Table table(job, file_name::kSeries, job.run.series_columns(), interval);
  const RowRules rules(result, plan);
  std::int64_t step = job.unit.first_step - (job.unit.first_step % interval);
  for (std::int64_t place = 0; place < table.rows(); ++place) {
    const Row row = table.row(place);
    step += interval;
    check_time(result, "a row of its series", row.front(), step);
    rules.check(row);
    if (step != result.end.step) continue;
    const double potential = job.energies.potential;
    require_near("the last potential energy", row[1], potential, max_energy_difference(potential));
    const double volume = result.end.box[0] * result.end.box[4] * result.end.box[8];
    if (result.system.usesPeriodicBoundaryConditions())
      require_near("the last volume", rules.volume_in(row), volume, 1e-5 * volume);
  }
}

/// Another platform computes it a little differently, and may put an angle on the other side.
void require_same_variable(std::string_view what, double claimed, double found) {
  const double tolerance = 0.01 * (1 + std::abs(found));
  if (std::abs(std::abs(claimed - found) - (2 * std::numbers::pi)) > tolerance ||
      std::isnan(claimed))
    require_near(what, claimed, found, tolerance);
}

/// A GPU's sums overflow where atoms overlap.
bool is_comparable(double energy) {
  return std::abs(energy) < 1e9;
}

double energy_tolerance(double found, double potential) {
  return max_energy_difference(potential) + (1e-3 * std::abs(found - potential));
}

}  // namespace

void check_tables(const Evidence& result, const SeriesPlan& plan) {
  const CheckJob& job = result.job;
  if (const auto interval = job.unit.globals_steps)
    std::ignore = Table(job, file_name::kGlobals, job.run.globals_columns(), *interval);
  if (const auto interval = job.unit.series_steps) check_series(result, plan, *interval);
}

void check_last_row(const Evidence& result, SeriesPlan plan, OpenMM::Context& at_end) {
  const CheckJob& job = result.job;
  const auto interval = job.unit.series_steps;
  if (!interval || result.end.step % *interval != 0) return;
  const Table table(job, file_name::kSeries, job.run.series_columns(), *interval);
  const Row claimed = table.row(table.rows() - 1);
  const auto columns = series_columns(result.system, plan.energy_groups);
  const auto is_dear = [](Kind kind) { return kind == Kind::energy || kind == Kind::variable; };
  if (plan.states.empty() && std::ranges::none_of(columns, is_dear, &SeriesColumn::kind)) return;
  // Each state costs an energy, so one stands for them all.
  Random random = fresh_random();
  const std::size_t picked = plan.states.empty() ? 0 : random() % plan.states.size();
  if (!plan.states.empty()) plan.states = {plan.states[picked]};
  const Row found = SeriesSampler(result.system, plan, groups_of(job.unit)).sample(at_end);
  for (std::size_t place = 1; place <= columns.size(); ++place) {
    const auto& [heading, kind] = columns[place - 1];
    if (!is_comparable(found[place])) continue;
    if (kind == Kind::variable) require_same_variable(heading, claimed[place], found[place]);
    if (kind == Kind::energy)
      require_near(heading, claimed[place], found[place], energy_tolerance(found[place], found[1]));
  }
  if (plan.states.empty() || !is_comparable(found.back())) return;
  const double kt = kGasConstant * plan.states.front().temperature;
  require_near(fmt::format("the last reduced potential in the state of run {}", picked),
               claimed[1 + columns.size() + picked], found.back(),
               energy_tolerance(found.back() * kt, found[1]) / kt);
}

}  // namespace foldpost::core
