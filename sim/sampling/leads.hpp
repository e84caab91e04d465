#pragma once

#include <algorithm>
#include <vector>

namespace fabricsim {

/// A collective's channels take different routes, so some run ahead, finish early and leave their links to the rest.
/// A lead is how far one is ahead of the slowest, as a share of the collective.
class Leads {
 public:
  explicit Leads(std::size_t channels) : leads_(channels) {}

  double operator[](std::size_t channel) const { return leads_[channel]; }
  /// Over the channels, when the slowest has done so much.
  double mean(double done) const {
    double sum = 0;
    for (const double lead : leads_) sum += std::min(lead, 1 - done);
    return sum / static_cast<double>(leads_.size());
  }
  std::size_t finished(double done) const {
    return std::ranges::count_if(leads_, [&](double lead) { return done + lead >= 1; });
  }

  /// From the share that each has done.
  static Leads of(std::vector<double> done) {
    const double least = std::ranges::min(done);
    Leads leads(done.size());
    std::ranges::transform(done, leads.leads_.begin(), [&](double each) { return each - least; });
    return leads;
  }
  Leads plus(const Leads& other, double factor) const {
    std::vector<double> sums = leads_;
    for (std::size_t channel = 0; channel < sums.size(); ++channel) sums[channel] += factor * other[channel];
    return of(std::move(sums));
  }

 private:
  std::vector<double> leads_;
};

}  // namespace fabricsim
