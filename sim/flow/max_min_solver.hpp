#pragma once

#include <set>
#include <unordered_map>
#include <vector>

#include "core/units.hpp"
#include "flow/thresholds.hpp"

namespace fabricsim {

/// How long a transfer would occupy one resource, if one subflow carried all of it.
struct Use {
  std::uint32_t resource;
  double seconds;
};

/// One route of a transfer. It uses all its resources at once, in proportion to their `seconds`.
struct Subflow {
  std::vector<Use> uses;
  double weight;  ///< Subflows that share a bottleneck get rates in proportion to this.
};

/// A weighted max-min fair solver. A rate is a share of a transfer per second, and a transfer's rate is the sum of its
/// subflows'.
class MaxMinSolver {
 public:
  using Id = std::uint64_t;

  explicit MaxMinSolver(std::size_t resources) : resources_(resources) {}

  /// `left` is the share of the transfer still to do, and `alone` the least that all of it can take, in seconds.
  void add(Id id, const std::vector<Subflow>& subflows, double alone, double left, Time now);
  /// Returns the share that was left.
  double remove(Id id, Time now);
  double left(Id id, Time now) const { return transfers_.at(id).left_at(now); }

  /// Makes the transfer occupy its resources `factor` times longer.
  void slow_down(Id id, double factor);
  /// How many times over the resource would be used if no transfer were held back by another.
  double demand(std::uint32_t resource) const { return resources_[resource].demand; }

  /// When a transfer next ends, or rates are due to be worked out again.
  Time next_change() const { return std::min(solve_at_, ends_.empty() ? never : ends_.begin()->first); }
  /// Removes the transfers that have ended by now.
  std::vector<Id> take_ended(Time now);
  /// Works out the rates, if that is due.
  void solve(Time now);

 private:
  struct Transfer;
  struct SubflowState;

  struct Resource {
    std::vector<std::pair<SubflowState*, std::uint32_t>>
        users{};        ///< Each with the index of its claim on this resource.
    double demand = 0;  ///< If every user went as fast as it could alone.
    std::uint64_t visited = 0;
    double spare_capacity = 0;
    double weighted_demand = 0;

    /// Only an oversubscribed resource makes its users' rates depend on each other.
    bool is_contended() const { return demand > 1 + threshold::capacity_tolerance; }
  };

  struct Claim {
    Resource* resource;
    double seconds;
    std::uint32_t user_index;  ///< In the resource's `users`.
  };

  struct SubflowState {
    Transfer* transfer;
    std::vector<Claim> claims{};
    double weight = 0;
    double max_rate = 0;
    double rate = 0;
    std::uint64_t visited = 0;
    bool is_fixed = false;
  };

  struct Transfer {
    Id id;
    double left;
    Time since;
    Time began = since;
    double rate = 0;
    Time end = never;
    Resource own_limit{};  ///< Limits the sum of its subflows' rates to what it could do alone.
    std::vector<SubflowState> subflows{};

    double left_at(Time now) const { return std::max(0.0, left - rate * to_seconds(now - since)); }
  };

  void find_affected();
  void fill_progressively();
  void fix_rate(SubflowState& state, double rate) const;
  void reschedule(Transfer& transfer, Time now);

  std::vector<Resource> resources_;
  std::unordered_map<Id, Transfer> transfers_;
  std::set<std::pair<Time, Id>> ends_;
  std::vector<Id> added_;
  std::vector<Resource*> freed_;
  Time solve_at_ = never;
  std::uint64_t solves_ = 0;
  std::vector<SubflowState*> affected_subflows_;
  std::vector<Resource*> affected_resources_;
};

}  // namespace fabricsim
