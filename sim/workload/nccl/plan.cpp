#include "workload/nccl/plan.hpp"

#include <numeric>

namespace fabricsim {

void Phase::add_pipeline(const Schedule& schedule, Protocol protocol, std::int64_t window) {
  pipelines.push_back({schedule, protocol, window, static_cast<std::uint32_t>(blocks.size())});
}

std::uint32_t Phase::add_block(Rank rank, double effort) {
  blocks.push_back({rank, static_cast<float>(effort)});
  return pipelines.back().end_block++;
}

void Phase::index_hops() {
  // A large job keeps thousands of plans.
  blocks.shrink_to_fit();
  hops.shrink_to_fit();
  std::ranges::stable_sort(hops, {}, &Hop::from);
  inputs.resize(hops.size());
  std::iota(inputs.begin(), inputs.end(), 0);
  std::ranges::stable_sort(inputs, {}, [&](std::uint32_t hop) { return hops[hop].to; });
  std::uint32_t output = 0;
  std::uint32_t input = 0;
  for (std::uint32_t index = 0; index < blocks.size(); ++index) {
    ThreadBlock& block = blocks[index];
    block.first_output = output;
    block.first_input = input;
    while (output < hops.size() && hops[output].from == index) ++output;
    while (input < hops.size() && hops[inputs[input]].to == index) ++input;
    block.end_output = output;
    block.end_input = input;
  }
}

}  // namespace fabricsim
