// The constants were measured with `./dev bench --only estimates` and the larger cases of docs/performance.md. They
// decide the order of runs, whether one fits, and what `auto` takes to be quickest.

#include <algorithm>

#include "experiment/cost.hpp"
#include "experiment/sampling_forecast.hpp"

namespace fabricsim {
namespace {

/// Packets sent for each that is delivered.
double resending(const Experiment& experiment, const Workload& work) {
  if (work.packets == 0) return 1;
  const Transport& transport = *work.main_transport;
  const auto round_trip = static_cast<double>(transport.framing().packets_per_round_trip(work.main_path));
  // Each sender keeps a packet in flight, and what the last link cannot hold is trimmed.
  double sent = 1 + (work.main_path.trims ? work.fan_in / round_trip : 0);
  if (transport.flow_control() == FlowControl::none) return sent;
  // Every packet that overtakes another sends go-back-N back a round trip.
  if (work.reordered != nullptr) sent += round_trip / 4;

  // Go-back-N wastes a round trip on a loss. If the NAK or the resend is lost too, it wastes all that it sends until
  // the timeout or the next NAK, which in a collective is no more than a few slices. A NIC that cuts its rate on a loss
  // wastes far less.
  const Time silence = std::min(transport.first_timeout(), transport.nic().nak_repeat.value_or(never));
  const double share_of_rate = transport.settles_slowly() && transport.nic().loss_cut > 0 ? 0.15 : 1;
  const double until_timeout =
      std::min(round_trip * to_seconds(silence) / to_seconds(transport.framing().round_trip(work.main_path)),
               work.slice_hops > 0 ? 256 : work.packets / work.connections / 2);
  for (const FaultPlan::Placed& placed : experiment.faults().faults()) {
    const double loss = placed.fault->loss.rate.value_or(0);
    const double share_hit = std::min(1.0, 4.0 * static_cast<double>(placed.ports.size()) /
                                               static_cast<double>(experiment.topology().ports().size()));
    sent += share_of_rate * share_hit * (loss * round_trip + 2 * loss * loss * until_timeout);
  }
  return sent;
}

}  // namespace

Cost packet_cost(const Experiment& experiment, const Workload& work) {
  const auto ports = static_cast<double>(experiment.topology().ports().size());
  const double senders = std::min<double>(work.connections, experiment.topology().nics());
  const double memory = 1500 * ports + 2000 * work.qps + 3000 * work.lone_flows + 10e3 * senders;
  // A hop costs more once the state has outgrown the cache, and when an incast leaves a node one packet a window.
  const double hop =
      40e-9 * (1 + 1.3 * memory / (memory + 100e6)) * (1 + std::min(2.0, work.fan_in / work.fan_out / 128));
  return {3e-3 + 4e-6 * ports + 8e-6 * work.qps + 2e-6 * work.slice_hops +
              (250e-9 * work.packets + hop * work.link_crossings) * resending(experiment, work),
          static_cast<Bytes>(std::min(bare_process_bytes + memory, 1e18))};
}

Cost sampled_cost(const Experiment& experiment, const Workload& work, std::uint64_t seed) {
  const double share = SamplingForecast(experiment, experiment.lay_out(seed)).expected_share();
  Workload played = work;
  for (double* const count : {&played.packets, &played.link_crossings, &played.slice_hops}) *count *= share;
  return packet_cost(experiment, played);
}

}  // namespace fabricsim
