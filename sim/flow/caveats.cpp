#include "flow/caveats.hpp"

namespace fabricsim {

void Caveats::add(std::size_t job, const Transfer& transfer, Time end) {
  Times& times = jobs_[job];
  times.all += to_seconds(end - transfer.began) + transfer.cost.latency;
  times.rough.throttled += transfer.rough.throttled;
  times.rough.paused += transfer.rough.paused;
  // A job's own transfers meet as those of the probes do. It is beside another job that queues are uncertain.
  if (jobs_.size() > 1) {
    times.rough.delayed += std::max(transfer.rough.delayed, to_seconds(end - transfer.began) - transfer.cost.seconds);
  }
  times.rough.under_heavy_loss += transfer.rough.under_heavy_loss;
}

std::vector<std::string> Caveats::list() const {
  std::vector<std::string> found;
  const auto warn_of = [&](double RoughSeconds::* part, const char* caveat) {
    const auto is_notable = [&](const Times& job) { return job.rough.*part > threshold::notable_share * job.all; };
    if (std::ranges::any_of(jobs_, is_notable)) found.emplace_back(caveat);
  };
  warn_of(&RoughSeconds::throttled,
          "congestion control left a crowded link idle, which flow fidelity estimates only roughly");
  warn_of(&RoughSeconds::paused,
          "a crowded link would pause the links before it; flow fidelity leaves out what that does to their other "
          "traffic");
  warn_of(&RoughSeconds::delayed,
          "a job lost much of its time to other traffic, whose queues flow fidelity estimates only roughly");
  warn_of(&RoughSeconds::under_heavy_loss,
          "some paths lost over 2% of their packets, where flow fidelity is only a rough guide");
  return found;
}

}  // namespace fabricsim
