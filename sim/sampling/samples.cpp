#include "sampling/samples.hpp"

#include <algorithm>

#include "sampling/thresholds.hpp"

namespace fabricsim {

/// Welford's updates.
void Samples::add(PlanId plan, double pace, const Timeout& timeout) {
  const double before = all_.empty() ? pace : mean();
  all_.push_back(pace);
  sum_ += pace;
  squares_ += (pace - before) * (pace - mean());

  Own& own = by_plan_[plan];
  own.paces.push_back(pace);
  const double deviation = pace - own.mean;
  own.mean += deviation / static_cast<double>(own.paces.size());
  squares_within_ += deviation * (pace - own.mean);

  timeout_sum_.chance += timeout.chance;
  timeout_sum_.pace += timeout.pace;
}

std::size_t Samples::size(PlanId plan) const {
  const auto found = by_plan_.find(plan);
  return found == by_plan_.end() ? 0 : found->second.paces.size();
}

double Samples::median() const {
  std::vector<double> paces = all_;
  const auto middle = paces.begin() + (std::ssize(paces) - 1) / 2;
  std::ranges::nth_element(paces, middle);
  return *middle;
}

bool Samples::is_lossy() const {
  return timeout_sum_.chance * timeout_sum_.pace > threshold::lossy_share_of_time * sum_ * static_cast<double>(size());
}

/// After n segments without one, the rate is about 1 / (n + 1), unless the chance of loss rules that out.
Samples::Timeout Samples::unseen_timeout() const {
  const auto count = static_cast<double>(size());
  return {std::min(timeout_sum_.chance / count, 1 / (count + 1)), timeout_sum_.pace / count};
}

/// With one sample for each plan, their spread is all there is to go by.
double Samples::seen_variance() const {
  const std::size_t freedom = size() - by_plan_.size();
  if (freedom > 0) return squares_within_ / static_cast<double>(freedom);
  return is_lossy() && size() > 1 ? squares_ / static_cast<double>(size() - 1) : 0;
}

double Samples::variance() const {
  // Plans that run together vary together, so only the samples of one count towards Student's correction.
  const double each = static_cast<double>(size()) / (is_lossy() ? 1 : static_cast<double>(by_plan_.size()));
  const Timeout unseen = unseen_timeout();
  return seen_variance() * (1 + 2 / std::max(1.0, each - 1)) + unseen.chance * unseen.pace * unseen.pace;
}

/// Under loss a plan's few samples say more about its luck than about its links, and the unluckiest would seem to be
/// the slowest for good. So they count only as far as the plans differ by more than chance: a random-effects model.
double Samples::own_weight(const Own& own) const {
  if (!is_lossy() || by_plan_.size() == 1) return 1;
  const auto plans = static_cast<double>(by_plan_.size());
  const double between =
      ((squares_ - squares_within_) / (plans - 1) - seen_variance()) * plans / static_cast<double>(size());
  return between <= 0 ? 0 : between / (between + seen_variance() / static_cast<double>(own.paces.size()));
}

/// A plan's own samples come in the order played, so that plans that were slow together are so again.
double Samples::draw(PlanId plan, std::size_t turn, Random& random) const {
  const Own& own = by_plan_.at(plan);
  return random.chance(own_weight(own)) ? own.paces[turn % own.paces.size()] : all_[random.below(size())];
}

double Samples::common_error() const {
  const double independent = is_lossy() ? 1 : static_cast<double>(by_plan_.size());
  return std::sqrt(seen_variance() * independent / static_cast<double>(size()));
}

double Samples::own_error(PlanId plan) const {
  const Own& own = by_plan_.at(plan);
  return by_plan_.size() == 1 ? 0
                              : std::sqrt(own_weight(own) * seen_variance() / static_cast<double>(own.paces.size()));
}

}  // namespace fabricsim
