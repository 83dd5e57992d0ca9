#include "core/run/stretches.hpp"

#include "core/engine/background.hpp"
#include "core/engine/openmm_state.hpp"
#include "core/run/preparation.hpp"

namespace foldpost::core {
namespace {

/// Where setting up would take more than this share of the time and the allowance, a stretch goes
/// on instead. Its replay then costs more, and the unit no more.
constexpr double kMostForSetUps = 0.004;
constexpr Duration kSetUpAllowance = 1s;

}  // namespace

const Stretch* replayed_at(const Unit& unit, std::int64_t step) {
  if (!unit.replay) return nullptr;
  const auto& all = unit.replay->stretches;
  const auto next = std::ranges::upper_bound(all, step, {}, &Stretch::first_step);
  return next == all.begin() ? nullptr : &*std::prev(next);
}

int seed_for(const Stretch* replayed) {
  return replayed != nullptr && replayed->seed ? *replayed->seed : fresh_seed();
}

Stretches::Stretches(const Parts& parts, const State* resumed_from)
    : parts_(parts),
      resumed_from_(resumed_from),
      replayed_(replayed_at(parts.job.unit, resumed_from != nullptr ? resumed_from->step
                                                                    : parts.job.unit.first_step)) {
  const RunJob& job = parts_.job;
  if (job.keeps_chain() && resumed_from == nullptr)
    parts_.chain = {.kind = job.kind.value_or(Hash())};
  // It has moved to another device.
  if (parts_.chain && parts_.chain->kind != job.kind) parts_.chain.reset();
}

bool Stretches::begins_at(std::int64_t step) const {
  return is_exact_replay() && replayed_at(parts_.job.unit, step)->first_step == step;
}

bool Stretches::had_snapshot_at(std::int64_t step) const {
  return is_exact_replay() && std::ranges::contains(replayed_->snapshots, step);
}

void Stretches::note_snapshot(std::int64_t step) {
  if (parts_.chain) parts_.chain->stretches.back().snapshots.push_back(step);
}

std::int64_t Stretches::next_stop(std::int64_t step) const {
  const Unit& unit = parts_.job.unit;
  std::int64_t stop = unit.first_step + unit.steps;
  const auto consider = [&](std::int64_t other) {
    if (other > step) stop = std::min(stop, other);
  };
  if (unit.replay && is_exact_replay()) {
    std::ranges::for_each(replayed_->snapshots, consider);
    std::ranges::for_each(unit.replay->stretches, consider, &Stretch::first_step);
  } else if (const auto every = unit.stretch_steps; every && parts_.chain) {
    consider(step + *every - ((step - unit.first_step) % *every));
  }
  return stop;
}

bool Stretches::is_new_one_due(std::int64_t step) const {
  const Unit& unit = parts_.job.unit;
  if (!parts_.chain || !parts_.simulation.can_repeat() ||
      has_hidden_memory(parts_.simulation.active().context().getIntegrator()))
    return false;
  if (!parts_.chain->stretches.back().seed) return true;
  return (step - unit.first_step) % unit.stretch_steps.value_or(unit.steps) == 0 &&
         all_set_ups_ + last_set_up_ <= kSetUpAllowance + kMostForSetUps * (Steady::now() - began_);
}

void Stretches::prepare(std::int64_t step) {
  TunedSimulation& simulation = parts_.simulation;
  const auto began = Steady::now();
  const auto current_state = [&] { return capture_state(simulation.active().context()); };
  if (!std::exchange(has_stepped_, true)) {
    add(step, resumed_from_);
  } else if (begins_at(step) || is_new_one_due(step)) {
    const State state = current_state();
    replayed_ = replayed_at(parts_.job.unit, step);
    replace_simulation(state);
    add(step, &state);
    last_set_up_ = Steady::now() - began;
    all_set_ups_ += last_set_up_;
  } else {
    simulation.plan();
    if (!parts_.chain || simulation.can_repeat() || !parts_.chain->stretches.back().seed) return;
    const State state = current_state();
    add(step, &state);
  }
  load_next_model(step);
}

void Stretches::load_next_model(std::int64_t step) {
  const Unit& unit = parts_.job.unit;
  const Stretch* next = nullptr;
  if (unit.replay && is_exact_replay()) {
    if (replayed_ == &unit.replay->stretches.back()) return;
    next = std::next(replayed_);
  } else if (!parts_.chain || next_model_.valid() || !parts_.simulation.can_repeat() ||
             next_stop(step) == unit.first_step + unit.steps) {
    return;
  }
  next_model_ = in_background(
      [inputs = parts_.job.inputs, seed = seed_for(next)] { return load_model(inputs, seed); });
}

void Stretches::replace_simulation(const State& state) {
  parts_.simulation.replace(
      next_model_.valid() ? next_model_.get() : load_model(parts_.job.inputs, seed_for(replayed_)),
      replayed_);
  parts_.simulation.active().context().setState(to_openmm(state));
  warm_up(parts_.simulation.active(), parts_.job.unit, parts_.device);
}

void Stretches::add(std::int64_t step, const State* start) {
  if (!parts_.chain) return;
  std::vector<Stretch>& all = parts_.chain->stretches;
  Stretch stretch{.first_step = step};
  if (parts_.simulation.can_repeat()) {
    stretch.seed = parts_.simulation.active().seed();
    if (parts_.simulation.settings().pme_stream) stretch.pme_stream = true;
  }
  if (start != nullptr && !all.empty()) {
    const std::string bytes = encode_state(*start);
    const Hash hash = sha256(bytes);
    stretch.start = {.name = file_name::kState, .sha256 = hash, .size = std::ssize(bytes)};
    stretch.offsets = parts_.recorder.flush().get();
    // Without it, a replay starts at the unit's own start.
    if (stretch.seed && std::ssize(all) <= parts_.job.limits.kept_states.value_or(0))
      parts_.disk.replace(parts_.job.folder / stretch_state_name(hash), bytes);
  }
  all.push_back(std::move(stretch));
}

}  // namespace foldpost::core
