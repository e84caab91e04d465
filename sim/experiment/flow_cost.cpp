// The constants were measured with `./dev bench --only estimates` and the larger cases of docs/performance.md. They
// decide only the order of runs and whether one fits, never a result.

#include <algorithm>

#include "experiment/cost.hpp"

namespace fabricsim {

Cost flow_cost(const Experiment& experiment, const Workload& work) {
  const auto ports = static_cast<double>(experiment.topology().ports().size());
  const bool is_lossy = std::ranges::any_of(experiment.faults().faults(), [](const FaultPlan::Placed& placed) {
    return placed.fault->effect == Fault::Effect::loss && !placed.fault->is_harmless();
  });
  const double probes = work.connections == 0 ? 0 : is_lossy ? 0.2 : 0.02;
  // A long collective is followed only so far, but a training step has many.
  const double followed = work.has_training ? work.slice_hops : std::min(work.slice_hops, is_lossy ? 1e8 : 2e6);
  // Whenever a flow ends, the links are shared out again among those under way.
  const double sharing = work.lone_flows * std::min<double>(work.lone_flows, experiment.topology().nics());
  const bool pools_links = work.main_transport != nullptr && work.main_transport->spread().paths > 32;
  const double memory = 800 * ports + (work.has_training ? 2900 : 900) * work.connections +
                        work.lone_flows * (3000 + (pools_links ? 24 * std::pow(ports, 2.0 / 3) : 0));
  if (getenv("EST")) fprintf(stderr, "EST %g %g %g %g %g %g %g %g %g %g %g %g %d\n", ports, work.connections, work.qps, work.lone_flows, work.collectives, work.hop_runs, work.plan_hops, work.slice_hops_followed, work.slice_hops, work.size_octaves, work.packets, 1.0*experiment.topology().switches(), is_lossy);
  return {
      3e-3 + probes + 3e-6 * ports + 4e-6 * work.connections + (is_lossy ? 40e-9 : 15e-9) * followed + 30e-9 * sharing,
      static_cast<Bytes>(std::min(bare_process_bytes + memory, 1e18))};
}

}  // namespace fabricsim
