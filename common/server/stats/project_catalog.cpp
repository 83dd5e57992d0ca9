#include "common/server/stats/project_catalog.hpp"

#include "common/server/journal/registers.hpp"
#include "common/server/stats/search_key.hpp"

namespace foldpost::stats {

ProjectCatalog::ProjectCatalog(Transaction& tx) {
  for (const ProjectNote& note : registers::all_notes(tx)) take(note);
  for (const ProjectLine& earned : network_projects(tx, {})) add(earned);
}

void ProjectCatalog::set_name(Entry& entry, const ProjectId& id, const std::string& name) {
  by_name_[entry.card.name].erase(id);
  by_name_[name].insert(id);
  entry.card.id = id;
  entry.card.name = name;
  entry.name_key = search_key(name);
}

void ProjectCatalog::take(const ProjectNote& note) {
  Entry& entry = entries_[note.project];
  entry.card.note = note;
  entry.purpose_key =
      search_key(note.cause.value_or("")) + '\n' + search_key(note.description.value_or(""));
  if (note.details) set_name(entry, note.project, note.details->name);
}

void ProjectCatalog::add(const ProjectLine& earned) {
  if (earned.name == kPublicDebugName) return;
  Entry& entry = entries_[earned.id];
  entry.card.score += earned.score;
  if (entry.card.name.empty()) set_name(entry, earned.id, earned.name);
}

const ProjectCard* ProjectCatalog::find(const ProjectId& id) const {
  const auto found = entries_.find(id);
  return found == entries_.end() || found->second.card.name.empty() ? nullptr : &found->second.card;
}

std::vector<const ProjectCard*> ProjectCatalog::named(const std::string& name) const {
  std::vector<const ProjectCard*> cards;
  if (const auto ids = by_name_.find(name); ids != by_name_.end()) {
    for (const ProjectId& id : ids->second) cards.push_back(&entries_.at(id).card);
  }
  std::ranges::stable_sort(cards, std::greater(), [](const ProjectCard* card) {
    return std::pair(card->stage() != ProjectStage::removed,
                     card->note.details ? card->note.details->added_at : Time());
  });
  return cards;
}

std::vector<const ProjectCard*> ProjectCatalog::all() const {
  std::vector<const ProjectCard*> cards;
  for (const auto& ids : std::views::values(by_name_)) {
    for (const ProjectId& id : ids) cards.push_back(&entries_.at(id).card);
  }
  return cards;
}

std::vector<const ProjectCard*> ProjectCatalog::search(std::string_view part) const {
  const std::string wanted = search_key(part);
  std::vector<const ProjectCard*> by_name;
  std::vector<const ProjectCard*> by_purpose;
  if (wanted.empty()) return by_name;
  for (const ProjectCard* card : all()) {
    const Entry& entry = entries_.at(card->id);
    if (entry.name_key.contains(wanted)) {
      by_name.push_back(card);
    } else if (entry.purpose_key.contains(wanted)) {
      by_purpose.push_back(card);
    }
  }
  by_name.append_range(by_purpose);
  return by_name;
}

}  // namespace foldpost::stats
