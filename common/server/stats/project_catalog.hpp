#pragma once

#include "common/records/project_note.hpp"
#include "common/server/stats/sum_tables.hpp"

namespace foldpost::stats {

/// What the stats say of a project: its latest note, if it has one, and what it has paid.
struct ProjectCard {
  ProjectId id;
  std::string name;
  Score score;
  ProjectNote note;

  [[nodiscard]] ProjectStage stage() const {
    return note.details ? note.details->stage : ProjectStage::unknown;
  }
};

/// The network's projects, but for debug ones.
class ProjectCatalog {
 public:
  explicit ProjectCatalog(Transaction& tx);

  void take(const ProjectNote& note);
  void add(const ProjectLine& earned);

  /// Null if there is none.
  [[nodiscard]] const ProjectCard* find(const ProjectId& id) const;
  /// A name is free on another work server, and after a removal. The newest that remains is first.
  [[nodiscard]] std::vector<const ProjectCard*> named(const std::string& name) const;
  [[nodiscard]] std::vector<const ProjectCard*> all() const;
  /// By a part of the name, the cause or the description. Matches of the name come first.
  [[nodiscard]] std::vector<const ProjectCard*> search(std::string_view part) const;

 private:
  struct Entry {
    ProjectCard card;
    std::string name_key;
    std::string purpose_key;
  };

  void set_name(Entry& entry, const ProjectId& id, const std::string& name);

  /// One with a note from an earlier release has no name until it has paid.
  std::map<ProjectId, Entry> entries_;
  std::map<std::string, std::set<ProjectId>> by_name_;
};

}  // namespace foldpost::stats
