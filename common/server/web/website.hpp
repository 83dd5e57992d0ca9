#pragma once

#include "common/server/admission/admission.hpp"
#include "common/server/web/presenter.hpp"
#include "common/server/web/reader_queue.hpp"

namespace foldpost::web {

/// The routes of the public listener.
class Website {
 public:
  Website(Site site, RolePages of_role, Admission& admission, const Throttle::Load& load);

  [[nodiscard]] const Router& router() const { return router_; }
  /// Call once no handler runs.
  void stop();

 private:
  using Make = std::function<Response(const Asked&)>;

  /// Every request queues in `first`, and goes on to `slow` if its answer needs that.
  struct Way {
    ReaderQueue& first;
    ReaderQueue& slow;
    /// The others are dropped, or they would get past the cache.
    std::vector<std::string> parameters;
  };

  /// Its answer waits until the stats have been read in.
  void add_stats(const std::string& path, ReaderQueue& slow, Make make);
  void add_page_without_stats(const std::string& path, std::function<Page(const Asked&)> build);
  void add_pages();
  void add_api();
  Task<Response> answer_stats(const Way& way, const Make& make, Request& request);
  Task<Response> answer(const Way& way, const Make& make, Request& request);
  [[nodiscard]] Response make_or_explain(const Make& make, const Asked& asked) const;

  Site site_;
  RolePages of_role_;
  Presenter presenter_;
  Router router_;
  ResponseCache cache_;
  /// Apart, so that neither a long export nor a crowd holds up a monitor or the front page.
  ReaderQueue quick_;
  ReaderQueue overview_;
  ReaderQueue bulk_;
  ReaderQueue health_;
};

}  // namespace foldpost::web
