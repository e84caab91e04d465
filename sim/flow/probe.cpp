#include "flow/probe.hpp"

#include "flow/thresholds.hpp"

namespace fabricsim {
namespace {

/// A chain of the route's links, for each NIC port that a QP uses. They are doubled where the switches would reorder
/// packets. None is slower than the first, except in a fan-in: a slow link
/// is counted where links are shared. Host 0 receives, and the others send.
Topology copy_route(const Provisioning& fabric, const FlowConnection& connection, int sharers, FanIn fan_in) {
  const auto hosts = static_cast<NodeId>(1 + divide_up(fan_in.connections, fan_in.per_nic));
  const std::vector<PortId> route = fabric.routes().route(connection.from, connection.to);
  const PathFacts& facts = *connection.route;
  const Rate nic_port = fabric.topology().port(route.front()).rate;
  const auto rate_of = [&](PortId id, bool is_edge) {
    if (fan_in.nic_rate.bps > 0) return id == route.front() ? fan_in.nic_rate : fan_in.port_rate;
    return std::max(fabric.topology().port(id).rate, nic_port) * (is_edge ? 1.0 / sharers : 1);
  };
  std::vector<std::string> switches;
  std::vector<Cable> cables;
  for (int chain = 0; chain < facts.ports; ++chain) {
    auto ends = std::views::iota(1U, hosts);
    for (const PortId id : route) {
      const Port& port = fabric.topology().port(id);
      const bool is_edge = id == route.front() || id == route.back();
      const NodeId next = id == route.back() ? 0 : hosts + static_cast<NodeId>(switches.size());
      if (next != 0) switches.push_back("switch" + std::to_string(next));
      for (const NodeId from : std::exchange(ends, std::views::iota(next, next + 1))) {
        cables.insert(cables.end(), facts.reorders && !is_edge ? 2 : 1, {from, next, rate_of(id, is_edge), port.delay});
      }
    }
  }
  return {hosts, 1, switches, cables};
}

Switches copy_switches(const Provisioning& fabric, const Switches& switches, const FlowConnection& connection) {
  const PortId entry = fabric.topology().port(fabric.routes().route(connection.from, connection.to).front()).opposite;
  Switches copy{switches.all, {}};
  copy.all.latency = fabric.rules(entry).pipeline;
  copy.all.buffer.reset();
  return copy;
}

Lane copy_lane(const Provisioning& fabric, const FlowConnection& connection) {
  const Lane& lane = fabric.lanes()[connection.lane];
  return {lane.priority, {*std::ranges::find(lane.transports, connection.transport)}};
}

}  // namespace

Probe::Probe(const Provisioning& fabric, const Switches& switches, Time host_latency, const FlowConnection& connection,
             const TrafficPattern& pattern, Random random, FanIn fan_in)
    : transport_(*connection.transport),
      pattern_(pattern),
      fan_in_(fan_in),
      host_latency_(host_latency),
      random_(random),
      chains_(connection.route->ports),
      topology_(copy_route(fabric, connection, pattern.sharers, fan_in)),
      routes_(topology_),
      places_(topology_),
      provisioning_(topology_, routes_, copy_switches(fabric, switches, connection), fabric.routing(),
                    {copy_lane(fabric, connection)}, pattern.sharers) {}

Probe::Record Probe::run(std::int64_t messages, const std::function<bool(const Packet&)>& drops,
                         std::int64_t warm_up) const {
  if (!drops) return run_under(nullptr, messages, warm_up);
  const auto fault = std::make_shared<Fault>();
  fault->loss.chosen = drops;
  return run_under(fault, messages, warm_up);
}

Probe::Record Probe::run_through(const FaultSchedule& outage, std::int64_t messages, std::int64_t warm_up,
                                 bool spares_data) const {
  const auto fault = std::make_shared<Fault>();
  fault->loss.chosen = [spares_data](const Packet& packet) { return !spares_data || packet.kind != PacketKind::data; };
  fault->start = outage.start;
  fault->end = outage.end;
  return run_under(fault, messages, warm_up);
}

Probe::Record Probe::run_under(const std::shared_ptr<Fault>& fault, std::int64_t messages, std::int64_t warm_up) const {
  std::vector<Named<std::shared_ptr<Fault>>> faults;
  if (fault) {
    fault->where = {"host*"};
    faults.push_back({"probe", fault});
  }
  const FaultPlan plan(topology_, routes_, places_, faults);
  Fabric fabric(provisioning_, plan, host_latency_, random_);
  Connections connections(fabric);
  for (int index = 0; index < fan_in_.connections; ++index) {
    connections.open(1 + index / fan_in_.per_nic, 0, transport_, 0, pattern_.splits, pattern_.qps);
  }

  Time now{};
  stream(fabric, connections, warm_up, now);
  Record record = stream(fabric, connections, messages, now);
  record.resent = fabric.total(&Endpoint::retransmits);
  for (const PortCounters& port : fabric.port_counters(now)) {
    record.paused |= port.pauses > 0;
    record.marked |= port.ecn_marked > 0;
  }
  record.timeouts = fabric.total(&Endpoint::timeouts);
  record.tail_resends = fabric.total(&Endpoint::tail_resends);
  return record;
}

/// Plain messages do not wait for each other's ACKs, and in a fan-in several stand for a longer one.
std::int64_t Probe::window_for(std::int64_t messages) const {
  return pattern_.ends_on_ack && fan_in_.port_rate.bps > 0 ? messages : pattern_.window;
}

float Probe::queue_seconds(const Fabric& fabric, Time now) const {
  FabricReading reading;
  fabric.read(now, reading);
  Bytes queued = 0;
  for (const PortId id : topology_.switch_ports()) queued += reading.ports[id].queue;
  return static_cast<float>(to_seconds(fan_in_.port_rate.time_for(queued / chains_)));
}

Probe::Record Probe::stream(Fabric& fabric, Connections& connections, std::int64_t messages, Time& now) const {
  Record record;
  const Time start = record.start = now;
  const Bytes per_reading = messages * pattern_.size * fan_in_.connections / chains_ / threshold::queue_readings;
  Time next_reading = fan_in_.port_rate.bps > 0 ? start : never;
  std::vector<std::int64_t> unposted(fan_in_.connections, messages);
  std::vector<std::int64_t> unacknowledged = unposted;
  const auto post = [&](Connections::Id id, std::int64_t wanted) {
    for (; wanted > 0 && unposted[id] > 0; --wanted, --unposted[id]) {
      connections.post(now, id, pattern_.size);
      record.postings.push_back(to_seconds(now - start));
    }
  };
  for (Connections::Id id = 0; id < unposted.size(); ++id) post(id, window_for(messages));
  for (int unfinished = messages > 0 ? fan_in_.connections : 0; unfinished > 0 && !record.failure;) {
    ensure(fabric.next_step() < never, "a probe stalled");
    for (; next_reading <= fabric.next_step(); next_reading += fan_in_.port_rate.time_for(per_reading + 1)) {
      record.queue.push_back(queue_seconds(fabric, fabric.next_step()));
      if (record.queue.size() == threshold::most_queue_readings) next_reading = never;
    }
    for (const Notice& notice : fabric.step()) {
      now = notice.time;
      record.end = to_seconds(now - start);
      if (notice.kind == Notice::Kind::arrived) {
        record.arrivals.resize(record.arrivals.size() + connections.count(notice), record.end);
        record.timeouts_by_arrival.resize(record.arrivals.size(), fabric.total(&Endpoint::timeouts));
      } else if (notice.kind != Notice::Kind::acknowledged) {
        record.failure = notice.kind;
      } else if (const int count = connections.count(notice); count > 0) {
        const Connections::Id id = connections.owner(notice.qp);
        post(id, count);
        unacknowledged[id] -= count;
        if (unacknowledged[id] > 0) continue;
        record.mean_end += record.end / fan_in_.connections;
        --unfinished;
      }
    }
  }
  return record;
}

}  // namespace fabricsim
