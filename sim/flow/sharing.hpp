#pragma once

#include <set>
#include <unordered_map>
#include <vector>

#include "core/units.hpp"
#include "flow/thresholds.hpp"

namespace fabricsim {

/// What a transfer would need of one resource, if one strand carried all of it.
struct Use {
  std::uint32_t resource;
  double seconds;
};

/// One way for a transfer to advance. It holds all its resources at once, in proportion.
struct Subflow {
  std::vector<Use> uses;
  double weight;  ///< Strands that share a bottleneck advance in proportion to this.
};

/// Weighted max-min sharing of resources among transfers. A transfer's strands drain it together.
class Sharing {
 public:
  using Id = std::uint64_t;

  explicit Sharing(std::size_t resources) : resources_(resources) {}

  /// `left` is the share of the transfer still to do, and `alone` the least that all of it can take, in seconds.
  void add(Id id, const std::vector<Subflow>& subflows, double alone, double left, Time now);
  /// Returns the share that was left.
  double remove(Id id, Time now);
  double left(Id id, Time now) const { return transfers_.at(id).left_at(now); }

  /// The transfer keeps its resources so many times longer.
  void stretch(Id id, double factor);
  /// How many times over the resource would be used if no transfer were held back by another.
  double demand(std::uint32_t resource) const { return resources_[resource].demand; }

  /// When a transfer next ends, or rates are due to be worked out again.
  Time next_change() const { return std::min(solve_at_, ends_.empty() ? never : ends_.begin()->first); }
  /// Removes the transfers that have ended by now.
  std::vector<Id> take_ended(Time now);
  /// Works out the rates, if that is due.
  void settle(Time now);

 private:
  struct Transfer;
  struct Flow;

  struct Resource {
    std::vector<std::pair<Flow*, std::uint32_t>> users{};  ///< With the place of this among the user's claims.
    double demand = 0;                                     ///< If every user went as fast as it could alone.
    std::uint64_t visited = 0;
    double room = 0;
    double pull = 0;

    /// Only then does it tie its users' rates together.
    bool is_contended() const { return demand > 1 + threshold::capacity_tolerance; }
  };

  struct Claim {
    Resource* resource;
    double seconds;
    std::uint32_t place;  ///< Among the resource's users.
  };

  struct Flow {
    Transfer* transfer;
    std::vector<Claim> claims{};
    double weight = 0;
    double limit = 0;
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
    Resource own{};  ///< Holds its strands together to what it could do alone.
    std::vector<Flow> flows{};

    double left_at(Time now) const { return std::max(0.0, left - rate * to_seconds(now - since)); }
  };

  void gather();
  void fill();
  void fix(Flow& flow, double rate) const;
  void reschedule(Transfer& transfer, Time now);

  std::vector<Resource> resources_;
  std::unordered_map<Id, Transfer> transfers_;
  std::set<std::pair<Time, Id>> ends_;
  std::vector<Id> added_;
  std::vector<Resource*> relieved_;
  Time solve_at_ = never;
  std::uint64_t solves_ = 0;
  std::vector<Flow*> flows_in_play_;
  std::vector<Resource*> resources_in_play_;
};

}  // namespace fabricsim
