#include "flow/caveats.hpp"

namespace fabricsim {

void Caveats::add(std::size_t job, const Transfer& transfer, Time end) {
  const TransferCost& cost = transfer.cost;
  const double seconds = to_seconds(end - transfer.began) + cost.latency;
  Times& times = jobs_[job];
  times.all += seconds;
  times.throttled += seconds * cost.throttled;
  times.paused += cost.pauses ? seconds : 0;
  times.delayed += transfer.delayed;
  times.under_heavy_loss += cost.worst_loss > threshold::most_validated_loss ? seconds : 0;
}

std::vector<std::string> Caveats::list() const {
  std::vector<std::string> found;
  const auto warn_of = [&](double Times::* part, const char* caveat) {
    const auto is_notable = [&](const Times& job) { return job.*part > threshold::notable_share * job.all; };
    if (std::ranges::any_of(jobs_, is_notable)) found.emplace_back(caveat);
  };
  warn_of(&Times::throttled, "congestion control left a crowded link idle, which flow fidelity estimates only roughly");
  warn_of(&Times::paused,
          "a crowded link would pause the links before it; flow fidelity leaves out what that does to their other "
          "traffic");
  warn_of(&Times::delayed,
          "other traffic's queues took much of a job's time, which flow fidelity estimates only roughly");
  warn_of(&Times::under_heavy_loss,
          "some paths lost over 2% of their packets, where flow fidelity is only a rough guide");
  return found;
}

}  // namespace fabricsim
