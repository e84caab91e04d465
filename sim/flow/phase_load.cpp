#include "flow/phase_load.hpp"

#include <numeric>

#include "flow/thresholds.hpp"

namespace fabricsim {

LoadCalculator::LoadCalculator(FlowContext& context, const ServerModel& servers)
    : context_(context),
      servers_(servers),
      ports_(static_cast<std::uint32_t>(context.topology.ports().size())),
      seconds_(ports_ + servers.resources()) {}

void LoadCalculator::list_items(const Phase& phase, std::span<const Paths::Id> connections) {
  items_.clear();
  weights_.clear();
  std::vector<std::uint32_t> depths(phase.blocks.size());
  for (const Pipeline& pipeline : phase.pipelines) {
    const std::int64_t slices = pipeline.schedule.slices();
    for (const std::uint32_t index : phase.hops_of(pipeline)) {
      const Hop& hop = phase.hops[index];
      const Bytes volume = phase.volume(pipeline, hop);
      // In a ring every hop sends at once. Elsewhere data moves as a wave.
      if (pipeline.schedule.lag() == 0) depths[hop.to] = std::max(depths[hop.to], depths[hop.from] + 1);
      Item item{&hop, nullptr, static_cast<double>(volume), 0, slices, depths[hop.from], weights_.size()};
      if (hop.crosses_network()) {
        item.connection = &context_.paths.connection(connections[hop.connection]);
        item.wire_bytes = WireLoad(*item.connection->transport, volume, slices).bytes;
        weights_.insert(weights_.end(), item.connection->paths.size(),
                        1.0F / static_cast<float>(item.connection->paths_per_qp()));
      }
      items_.push_back(item);
    }
  }
}

/// With a `turn`, as if that QP carried every slice.
template <class Action>
void LoadCalculator::for_each_use(const Item& item, std::optional<std::size_t> turn, const Action& action) const {
  const auto in_host = [&](ServerModel::Resource resource, double seconds) { action(ports_ + resource, seconds); };
  servers_.leave(item.hop->gpu_path, item.payload, static_cast<double>(item.slices), in_host);
  servers_.enter(item.hop->gpu_path, item.payload, static_cast<double>(item.slices), in_host);
  if (item.connection == nullptr) return;
  const FlowConnection& connection = *item.connection;
  const auto qps = static_cast<std::int64_t>(connection.qps());
  for (std::int64_t qp = 0; qp < qps; ++qp) {
    double share = 1.0 / static_cast<double>(qps);
    if (!connection.splits && turn) share = static_cast<std::size_t>(qp) == *turn % connection.qps() ? 1 : 0;
    if (!connection.splits && !turn) {
      share = static_cast<double>(divide_up(item.slices - qp, qps)) / static_cast<double>(item.slices);
    }
    for (std::size_t path = qp * connection.paths_per_qp(); share > 0 && path < (qp + 1) * connection.paths_per_qp();
         ++path) {
      const double bits = 8 * item.wire_bytes * share * weights_[item.first_weight + path];
      connection.paths[path].for_each_port(
          [&](PortId port, double part) { action(port, bits * part / context_.paths.rate(port).bps); });
    }
  }
}

void LoadCalculator::add(const Item& item, std::optional<std::size_t> turn) {
  for_each_use(item, turn, [&](std::uint32_t resource, double seconds) {
    if (seconds_[resource] == 0 && seconds > 0) touched_.push_back(resource);
    seconds_[resource] += seconds;
  });
}

double LoadCalculator::busiest(const Item& item, std::optional<std::size_t> turn) const {
  double most = 0;
  for_each_use(item, turn, [&](std::uint32_t resource, double) { most = std::max(most, seconds_[resource]); });
  return most;
}

PhaseLoad::HopLoad LoadCalculator::load_of(const Item& item) const {
  PhaseLoad::HopLoad load;
  for_each_use(item, std::nullopt, [&](std::uint32_t resource, double) {
    load.busiest = std::max(load.busiest, seconds_[resource]);
    // What PCIe holds back never reaches the switches.
    double& part = resource < context_.topology.nic_ports() || resource >= ports_ ? load.at_nic : load.in_fabric;
    part = std::max(part, seconds_[resource]);
  });
  return load;
}

void LoadCalculator::clear() {
  for (const std::uint32_t resource : touched_) seconds_[resource] = 0;
  touched_.clear();
}

/// A QP whose paths drain one pool moves its bytes to those that are less crowded, until they end together.
void LoadCalculator::balance_paths() {
  const auto adapts = [](const Item& item) {
    return item.connection != nullptr && item.connection->paths_per_qp() > 1 &&
           item.connection->transport->spread().adapts;
  };
  for (int round = 0; round < threshold::path_balancing_rounds && std::ranges::any_of(items_, adapts); ++round) {
    for (const Item& item : items_) add(item, std::nullopt);
    for (const Item& item : items_ | std::views::filter(adapts)) {
      const std::span weights(&weights_[item.first_weight], item.connection->paths.size());
      for (std::size_t path = 0; path < weights.size(); ++path) {
        double crowding = 0;
        item.connection->paths[path].for_each_port(
            [&](PortId port, double) { crowding = std::max(crowding, seconds_[port]); });
        const double at_nic = seconds_[item.connection->paths[path - path % item.connection->paths_per_qp()].first];
        if (crowding > 0 && at_nic > 0) weights[path] *= static_cast<float>(at_nic / crowding);
      }
      for (std::size_t first = 0; first < weights.size(); first += item.connection->paths_per_qp()) {
        const std::span own = weights.subspan(first, item.connection->paths_per_qp());
        const float sum = std::accumulate(own.begin(), own.end(), 0.0F);
        for (float& weight : own) weight /= sum;
      }
    }
    clear();
  }
}

/// ACKs take their room on the way back, which matters only where the phase's own data goes that way too.
void LoadCalculator::add_replies() {
  const auto item = std::ranges::find_if(items_, [](const Item& each) { return each.connection != nullptr; });
  if (item == items_.end()) return;
  const WireLoad load(*item->connection->transport, std::llround(item->payload), item->slices);
  std::vector<Use> replies;
  for (const std::uint32_t resource : touched_) {
    if (resource >= ports_) continue;
    const PortId back = context_.topology.port(resource).opposite;
    const double slowness = context_.paths.rate(resource) / context_.paths.rate(back);
    if (seconds_[back] > 0) replies.push_back({back, seconds_[resource] * slowness * load.reply_bytes / load.bytes});
  }
  for (const Use& use : replies) seconds_[use.resource] += use.seconds;
}

void LoadCalculator::weigh_transits(PhaseLoad& load) {
  std::vector<std::uint32_t> order(items_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::uint32_t index) { return items_[index].depth; });
  const auto turns = [&](std::uint32_t index) {
    return items_[index].connection == nullptr ? 1 : turns_of(*items_[index].connection);
  };
  for (auto first = order.begin(); first != order.end();) {
    const std::span wave(first, std::find_if(first, order.end(), [&](std::uint32_t index) {
                           return items_[index].depth != items_[*first].depth;
                         }));
    for (std::size_t turn = 0; turn < std::ranges::max(wave | std::views::transform(turns)); ++turn) {
      for (const std::uint32_t index : wave) add(items_[index], turn);
      for (const std::uint32_t index : wave) {
        if (turn >= turns(index)) continue;
        load.transits[load.hops[index].first_transit + turn] = static_cast<float>(busiest(items_[index], turn));
      }
      clear();
    }
    first += std::ssize(wave);
  }
}

PhaseLoad LoadCalculator::weigh(const Phase& phase, std::span<const Paths::Id> connections) {
  list_items(phase, connections);
  balance_paths();
  for (const Item& item : items_) add(item, std::nullopt);
  add_replies();

  PhaseLoad load;
  double per_qp = 0;
  double per_hop = 1;
  for (const Item& item : items_) {
    load.hops.push_back(load_of(item));
    load.hops.back().first_transit = static_cast<std::uint32_t>(load.transits.size());
    load.transits.resize(load.transits.size() + (item.connection == nullptr ? 1 : turns_of(*item.connection)));
    per_hop = std::max(per_hop, item.payload);
    if (item.connection != nullptr) {
      per_qp = std::max(per_qp, item.wire_bytes / static_cast<double>(item.connection->qps()));
    }
  }
  load.bytes_per_qp = per_qp > 0 ? per_qp : per_hop;
  for (const std::uint32_t resource : touched_) load.uses.push_back({resource, seconds_[resource]});
  clear();
  weigh_transits(load);
  return load;
}

}  // namespace fabricsim
