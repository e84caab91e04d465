#pragma once

#include "flow/transfer_cost.hpp"
#include "workload/nccl/plan.hpp"

namespace fabricsim {

/// What one phase of a collective asks of the links and the hosts, and how fast that lets each of its hops go.
struct PhaseLoad {
  /// Seconds for all of a hop's slices.
  struct HopLoad {
    double busiest = 0;  ///< The busiest resource that it uses is busy for so long.
    double at_nic = 0;   ///< The same up to its NIC's ports, and for the switches' ports.
    double in_fabric = 0;
    std::uint32_t first_transit = 0;  ///< In `transits`, where it has one for each QP that takes turns.
  };

  std::vector<Use> uses;
  double bytes_per_qp = 0;  ///< The most; inside a host, per hop.
  std::vector<HopLoad> hops;
  /// Like `busiest`, but counting only the hops that send at the same moment.
  std::vector<float> transits;
};

/// The QPs on which a connection's slices take turns; those that share every slice count as one.
inline std::size_t turns_of(const FlowConnection& connection) { return connection.splits ? 1 : connection.qps(); }

/// Adds up loads. It keeps its working space from one phase to the next.
class LoadCalculator {
 public:
  LoadCalculator(FlowContext& context, const ServerModel& servers);

  /// `connections` are by wire, and each has a route.
  PhaseLoad weigh(const Phase& phase, std::span<const Paths::Id> connections);

 private:
  struct Item {
    const Hop* hop;
    const FlowConnection* connection;  ///< Null inside a host.
    double payload;
    double wire_bytes;
    std::int64_t slices;
    std::uint32_t depth;
    std::size_t first_weight;
  };

  void list_items(const Phase& phase, std::span<const Paths::Id> connections);
  template <class Action>
  void for_each_use(const Item& item, std::optional<std::size_t> turn, const Action& action) const;
  void add(const Item& item, std::optional<std::size_t> turn);
  double busiest(const Item& item, std::optional<std::size_t> turn) const;
  PhaseLoad::HopLoad load_of(const Item& item) const;
  void clear();
  void balance_paths();
  void add_replies();
  void weigh_transits(PhaseLoad& load);

  FlowContext& context_;
  const ServerModel& servers_;
  std::uint32_t ports_;
  std::vector<Item> items_;
  std::vector<float> weights_;  ///< Each path's share of its QP's bytes.
  std::vector<double> seconds_;
  std::vector<std::uint32_t> touched_;
};

}  // namespace fabricsim
