#pragma once

#include <boost/container/small_vector.hpp>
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
///
/// It solves only a region: the resources that an arrival overloads or a departure frees. Wherever that changes a rate,
/// the region grows by the resources that this in turn overloads or frees. So the cost of a change does not depend on
/// the size of the fabric.
class MaxMinSolver {
 public:
  using Id = std::uint64_t;

  /// One subflow, as seen from one of its resources.
  struct User {
    Id transfer;
    double seconds;
    double weight;
    double rate;
    double share;  ///< One over the number of its transfer's subflows.
    double left;
  };

  explicit MaxMinSolver(std::size_t resources) : resources_(resources) {}

  /// `left` is the share of the transfer still to do, and `alone` the least that all of it can take, in seconds.
  void add(Id id, const std::vector<Subflow>& subflows, double alone, double left, Time now);
  /// Changes `alone`, for a transfer with one subflow.
  void set_time_alone(Id id, double alone, Time now);
  /// Returns the share that was left.
  double remove(Id id, Time now);
  double left(Id id, Time now) const { return transfers_.at(id).left_at(now); }
  double rate(Id id) const { return transfers_.at(id).rate; }

  /// The share of the resource's capacity that is in use.
  double utilization(std::uint32_t resource) const { return resources_[resource].utilization; }
  /// The sum of its users' seconds times their weights.
  double weighted_use(std::uint32_t resource) const { return resources_[resource].weighted_use; }
  std::size_t count_users(std::uint32_t resource) const { return resources_[resource].users.size(); }
  User user(std::uint32_t resource, std::size_t index, Time now) const;

  /// When a transfer next ends, or rates are due to be worked out again.
  Time next_change() const;
  /// Removes the transfers that have ended by now.
  std::vector<Id> take_ended(Time now);
  /// Works out the rates, if that is due.
  void solve(Time now);

 private:
  struct Transfer;
  struct SubflowState;
  struct Claim;
  static constexpr std::uint32_t no_link = ~0U;

  // NOLINTNEXTLINE(bugprone-exception-escape): a small vector's move never allocates, which the check cannot see.
  struct alignas(64) Resource {
    double utilization = 0;
    double weighted_use = 0;
    double spare_capacity = 0;
    double weighted_demand = 0;
    std::uint32_t in_solution = 0;  ///< The number of the last one whose region it was in.
    bool is_bottleneck = false;
    boost::container::small_vector<std::pair<SubflowState*, Claim*>, 4> users{};
  };

  struct Claim {
    Resource* resource;
    double seconds;
    std::uint32_t user_index;  ///< In the resource's `users`.
  };

  struct SubflowState {
    Transfer* transfer;
    std::vector<Claim> claims{};  ///< Never resized once the transfer is added.
    double weight = 0;
    double longest_use = 0;
    double max_rate = 0;
    double rate = 0;
    Resource* bottleneck = nullptr;  ///< None at `max_rate`.
    std::uint32_t in_solution = 0;
    std::uint32_t member = 0;  ///< Its index in `members_`, during that solution.
  };

  // NOLINTNEXTLINE(bugprone-exception-escape): it holds a Resource.
  struct Transfer {
    Id id;
    double left;
    Time since;
    Time began = since;
    double rate = 0;
    Time end = never;
    Resource own_limit{};  ///< Limits the sum of its subflows' rates to what it could do alone.
    std::vector<SubflowState> subflows{};
    Time update_at = never;
    std::vector<Resource*> unsettled{};  ///< Where its rate has been wrong since the last update.

    double left_at(Time now) const { return std::max(0.0, left - rate * to_seconds(now - since)); }
  };

  /// A subflow that uses a resource of the region.
  struct Member {
    SubflowState* state;
    std::uint32_t first_link = no_link;
    double fair_rate = 0;
    Resource* bottleneck = nullptr;
    bool is_fixed = false;
    bool has_changed = false;
  };

  /// One of a member's claims within the region.
  struct Link {
    Resource* resource;
    double seconds;
    std::uint32_t next;
  };

  static void prefetch_ahead(const std::vector<Claim>& claims, const Claim& present);
  void start_region(Time now);
  Member& enlist(SubflowState& state);
  void include(Resource& resource);
  bool is_held_outside(const SubflowState& state) const;
  void fill_progressively();
  void fix_rate(Member& member, double rate, Resource* bottleneck);
  void apply_rates(Time now);
  void postpone(const Member& member, Time now);
  void reschedule(Transfer& transfer, Time now);

  std::vector<Resource> resources_;
  std::unordered_map<Id, Transfer> transfers_;
  std::set<std::pair<Time, Id>> ends_;
  std::set<std::pair<Time, Id>> updates_;
  std::vector<Id> added_;
  std::vector<Resource*> freed_;
  std::size_t claims_changed_ = 0;  ///< Of the transfers that have come or gone since the last solution.
  Time solve_at_ = never;
  std::uint32_t solutions_ = 0;
  std::vector<Resource*> region_;
  std::vector<Member> members_;
  std::vector<Link> links_;
  std::vector<std::pair<double, std::size_t>> levels_;
};

}  // namespace fabricsim
