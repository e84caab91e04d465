#include "workload/flow_traffic.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "topology/cycles.hpp"

namespace fabricsim {
namespace {

class FlowTraffic : public Traffic {
 public:
  explicit FlowTraffic(std::vector<Flow> flows) : flows_(std::move(flows)), states_(flows_.size()) {}

  std::vector<Demand> demands() const override {
    std::vector<Demand> all;
    all.reserve(flows_.size());
    for (const Flow& flow : flows_) all.push_back({flow.from, flow.to, flow.size, flow.key});
    return all;
  }

  std::string describe() const override { return counted(flows_.size(), "flow"); }

  void start(Network& network) override {
    network_ = &network;
    for (std::uint32_t index = 0; index < flows_.size(); ++index) {
      const Flow& flow = flows_[index];
      states_[index].connection = network.connect(
          {.from = flow.from, .to = flow.to, .name = flow.name, .on_acknowledged = [this, index] { end(index); }});
      states_[index].awaited = flow.after.size() + 1;
      for (const std::uint32_t earlier : flow.after) states_[earlier].followers.push_back(index);
      network.after(flow.start, [this, index] { release(index); });
    }
    if (flows_.empty()) network.finish();
  }

 private:
  struct State {
    Network::ConnectionId connection = 0;
    std::size_t awaited = 0;  ///< Earlier flows, and its own start time.
    std::vector<std::uint32_t> followers;
  };

  void release(std::uint32_t index) {
    if (--states_[index].awaited == 0) network_->send(states_[index].connection, flows_[index].size);
  }

  void end(std::uint32_t index) {
    for (const std::uint32_t follower : states_[index].followers) release(follower);
    if (++ended_ == flows_.size()) network_->finish();
  }

  std::vector<Flow> flows_;
  std::vector<State> states_;
  std::size_t ended_ = 0;
  Network* network_ = nullptr;
};

}  // namespace

std::unique_ptr<Traffic> make_flow_traffic(std::vector<Flow> flows) {
  std::vector<Wait> waits;
  for (std::uint32_t index = 0; index < flows.size(); ++index) {
    for (const std::uint32_t earlier : flows[index].after) waits.emplace_back(index, earlier);
  }
  if (const auto cycle = find_cycle(waits); !cycle.empty()) {
    std::vector<std::string> names;
    std::ranges::transform(cycle, std::back_inserter(names), [&](std::uint32_t index) { return flows[index].name; });
    throw InputError(flows[cycle.front()].key + ".after",
                     "these flows wait for each other in a cycle: " + join(names, ", "));
  }
  return std::make_unique<FlowTraffic>(std::move(flows));
}

}  // namespace fabricsim
