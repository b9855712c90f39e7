// Keeps clusters of work in a valid order while new work joins them, without a search for cycles.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

namespace foothill::passes {

using ClusterId = int;

// Work arrives producers first. `needs` lists the clusters whose results it uses.
class Ordering {
 public:
  // Starts a cluster, after all the others.
  ClusterId start(const std::vector<ClusterId>& needs) {
    clusters_.push_back({.position = next_position_++});
    mark_used(needs, -1);
    return static_cast<ClusterId>(clusters_.size() - 1);
  }

  // Work can join a cluster that runs late enough, or one that can be put off until it does.
  bool can_join(ClusterId cluster, const std::vector<ClusterId>& needs) const {
    return !clusters_[cluster].is_used || runs_after(cluster, needs);
  }

  void join(ClusterId cluster, const std::vector<ClusterId>& needs) {
    if (!runs_after(cluster, needs)) clusters_[cluster].position = next_position_++;
    mark_used(needs, cluster);
  }

  std::vector<ClusterId> sorted() const {
    std::vector<ClusterId> order(clusters_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](ClusterId id) { return clusters_[id].position; });
    return order;
  }

 private:
  struct Cluster {
    int position;
    bool is_used = false;  // By another cluster.
  };

  bool runs_after(ClusterId cluster, const std::vector<ClusterId>& needs) const {
    return std::ranges::all_of(needs, [&](ClusterId need) {
      return clusters_[need].position <= clusters_[cluster].position;
    });
  }

  void mark_used(const std::vector<ClusterId>& needs, ClusterId user) {
    for (const ClusterId need : needs) {
      if (need != user) clusters_[need].is_used = true;
    }
  }

  std::vector<Cluster> clusters_;
  int next_position_ = 0;
};

}  // namespace foothill::passes
