#include "sampling/stalls.hpp"

#include <algorithm>

namespace fabricsim {

double TimeoutCount::draw_share(Random& random) const {
  double count = 0;
  for (int each = 0; each < std::max(1, seen_); ++each) count += random.exponential(1);
  return chances_ == 0 ? 0 : std::min(1.0, count / chances_);
}

Stalls::Stalls(const Plan& plan, const std::function<double(PeerConnectionId)>& chance_of) {
  for (const Phase& phase : plan.phases) {
    std::vector<Risk>& risks = phases_.emplace_back();
    for (const Pipeline& pipeline : phase.pipelines) {
      Risk risk{&pipeline};
      double total = 0;
      for (const std::uint32_t index : phase.hops_of(pipeline)) {
        const Hop& hop = phase.hops[index];
        const double chance = hop.crosses_network() ? chance_of(hop.connection) : 0;
        if (chance == 0) continue;
        risk.senders.push_back(hop.from);
        risk.chances.push_back(total += chance);
      }
      if (total > 0) risks.push_back(std::move(risk));
    }
  }
}

int Stalls::draw_in_series(double share, Random& random) const {
  int total = 0;
  for (const std::vector<Risk>& risks : phases_) {
    int most = 0;
    for (const Risk& risk : risks) most = std::max(most, risk.draw_in_series(share, random));
    total += most;
  }
  return total;
}

/// Timeouts come as a Poisson process over the slices. Each extends the longest series of those that have reached it.
int Stalls::Risk::draw_in_series(double share, Random& random) const {
  struct Timeout {
    double slice;
    std::uint32_t sender;
    int in_series;
    int most_so_far;
  };
  if (share == 0) return 0;
  std::vector<Timeout> timeouts;
  const double gap = 1 / (share * chances.back());
  const auto slices = static_cast<double>(pipeline->schedule.slices());
  double slice = random.exponential(gap);
  while (slice < slices) {
    const std::uint32_t sender =
        senders[std::ranges::lower_bound(chances, random.uniform() * chances.back()) - chances.begin()];
    int before = 0;
    for (const Timeout& earlier : timeouts | std::views::reverse) {
      if (earlier.most_so_far <= before) break;
      if (slice - earlier.slice >= slices_to_reach(earlier.sender, sender)) {
        before = std::max(before, earlier.in_series);
      }
    }
    timeouts.push_back(
        {slice, sender, before + 1, std::max(before + 1, timeouts.empty() ? 0 : timeouts.back().most_so_far)});
    slice += random.exponential(gap);
  }
  return timeouts.empty() ? 0 : timeouts.back().most_so_far;
}

/// Downstream a rank runs out of slices, and upstream out of buffer. The slices in one window wait together.
double Stalls::Risk::slices_to_reach(std::uint32_t from, std::uint32_t to) const {
  const std::int64_t lag = pipeline->schedule.lag();
  if (lag == 0 || from == to) return static_cast<double>(pipeline->window);
  const std::int64_t ranks = pipeline->end_block - pipeline->first_block;
  const std::int64_t downstream = (ranks + to - from) % ranks;
  return static_cast<double>(
      std::min(lag * downstream, (pipeline->window - lag) * (ranks - downstream) + pipeline->window));
}

}  // namespace fabricsim
