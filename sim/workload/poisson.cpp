// Background traffic: each host starts flows at random times, to random other hosts.

#include <fmt/core.h>

#include <algorithm>

#include "core/errors.hpp"
#include "workload/flow_traffic.hpp"
#include "workload/placement.hpp"

namespace fabricsim {
namespace {

struct SizePoint {
  Bytes size = 0;
  std::optional<double> cumulative;
};

/// A cumulative distribution that is linear between its points.
class SizeDistribution {
 public:
  explicit SizeDistribution(const std::vector<SizePoint>& points) {
    const bool equally_likely =
        std::ranges::none_of(points, [](const SizePoint& point) { return point.cumulative.has_value(); });
    const auto count = static_cast<double>(points.size());
    for (std::size_t index = 0; index < points.size(); ++index) {
      const auto size = static_cast<double>(points[index].size);
      if (equally_likely) {
        add(size, static_cast<double>(index) / count);
        add(size, static_cast<double>(index + 1) / count);
        continue;
      }
      if (index == 0) add(size, 0);
      const double cumulative = points[index].cumulative.value_or(-1);
      if (size < knots_.back().size || cumulative < knots_.back().cumulative) {
        throw InputError(std::to_string(index),
                         "every point needs a cumulative share, and neither sizes nor shares may fall");
      }
      add(size, cumulative);
    }
    if (knots_.back().cumulative != 1) throw InputError("the last cumulative share must be 100%");
    if (mean_ < 1) throw InputError("the mean size must be at least a byte");
  }

  double mean() const { return mean_; }

  Bytes draw(Random& random) const {
    const double share = random.uniform();
    const auto above = std::ranges::upper_bound(knots_, share, {}, &Knot::cumulative);
    const Knot& below = above[-1];
    return std::max<Bytes>(
        1, std::llround(std::lerp(below.size, above->size,
                                  (share - below.cumulative) / (above->cumulative - below.cumulative))));
  }

 private:
  struct Knot {
    double size;
    double cumulative;
  };

  void add(double size, double cumulative) {
    if (!knots_.empty()) mean_ += (cumulative - knots_.back().cumulative) * (size + knots_.back().size) / 2;
    knots_.push_back({size, cumulative});
  }

  std::vector<Knot> knots_;
  double mean_ = 0;
};

class Poisson : public Job {
 public:
  std::unique_ptr<Traffic> lay_out(Cluster& cluster, Random random) const override {
    constexpr double most_flows = 2e6;
    const Topology& topology = cluster.topology;
    const SizeDistribution sizes = under_key("sizes", [&] { return SizeDistribution(sizes_); });
    const std::vector<HostId> hosts = placement_.choose(cluster, random);
    if (hosts.size() < 2) throw InputError("background flows need at least 2 hosts");

    const auto flows_per_second = [&](HostId host) {
      return load_ * topology.capacity(topology.nic_of(host)).bps / (8 * sizes.mean());
    };
    double expected = 0;
    for (const HostId host : hosts) expected += flows_per_second(host) * to_seconds(duration_);
    if (expected > most_flows) {
      throw InputError("duration", fmt::format("this makes about {:.0f} flows, and the limit is {:.0f}; shorten it",
                                               expected, most_flows));
    }

    std::vector<Flow> flows;
    for (std::size_t index = 0; index < hosts.size(); ++index) {
      const auto gap = [&] { return from_seconds(random.exponential(1 / flows_per_second(hosts[index]))); };
      for (Time at = gap(); at < duration_; at += gap()) {
        const HostId receiver = hosts[(index + 1 + random.below(hosts.size() - 1)) % hosts.size()];
        flows.push_back({topology.nic_of(hosts[index]), topology.nic_of(receiver), sizes.draw(random), at});
      }
    }
    std::ranges::stable_sort(flows, {}, &Flow::start);
    return make_flow_traffic(std::move(flows));
  }

 private:
  Settings declare_own() override {
    const auto point = [](SizePoint& item) {
      return setting::group("", "",
                            [&item] {
                              return Settings{setting::size("size", item.size, "A flow size.").required(),
                                              setting::fraction("cumulative", item.cumulative,
                                                                "The share of flows that are no larger.")};
                            })
          .short_for("size");
    };
    return {
        setting::fraction("load", load_, "Payload that each host offers, as a share of its NIC's rate.")
            .at_least(1e-6)
            .required(),
        setting::list("sizes", sizes_,
                      "One size, a list of equally likely sizes, or a list of [size, cumulative] points.", point)
            .required(),
        setting::time("duration", duration_, "How long flows keep starting.").at_least(1ns).required(),
        placement_.declare_hosts(),
    };
  }

  double load_ = 0;
  std::vector<SizePoint> sizes_;
  Time duration_{};
  Placement placement_;
};

}  // namespace

std::shared_ptr<Job> make_poisson_job() { return std::make_shared<Poisson>(); }

}  // namespace fabricsim
