#include "study/fidelity_choice.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "experiment/flow_doubts.hpp"

namespace fabricsim {
namespace {

/// A count and not a time, so that a faster release keeps a small scenario at packet fidelity.
bool is_small(const Case* one) { return 6 * one->workload.link_crossings + 100 * one->workload.slice_hops <= 12e9; }

std::optional<std::string> first_doubt_about_flow(const std::vector<Case*>& cases) {
  for (const Case* one : cases) {
    if (auto doubt = doubt_about_flow(*one->experiment, one->workload)) return doubt;
  }
  return std::nullopt;
}

}  // namespace

std::optional<FidelityChoice> choose_fidelity(const std::vector<Case*>& cases, std::uint64_t seed) {
  if (std::ranges::all_of(cases, is_small)) return std::nullopt;
  const auto longest = [&](const auto& cost_of) {
    double seconds = 0;
    for (const Case* one : cases) seconds = std::max(seconds, cost_of(*one->experiment, one->workload).cpu_seconds);
    return seconds;
  };
  const double packet = longest(packet_cost);
  const double flow = longest(flow_cost);
  const double sampled =
      longest([&](const Experiment& experiment, const Workload& work) { return sampled_cost(experiment, work, seed); });
  // The estimates can be off by a factor of 2 or more, so a smaller saving is not worth an error.
  const double worth_it = packet / 2;
  const std::optional<std::string> doubt = first_doubt_about_flow(cases);

  const std::string start = fmt::format("a run would take about {} CPU seconds at packet fidelity", readable(packet));
  if (!doubt && flow < std::min(sampled, worth_it)) {
    return FidelityChoice{Fidelity::flow, start + ", so `auto` chose flow fidelity, the quickest"};
  }
  const std::string not_flow = doubt.value_or("flow fidelity would save no time");
  if (sampled < worth_it) {
    return FidelityChoice{Fidelity::sampled, fmt::format("{}, so `auto` chose sampled fidelity, at about {}; {}", start,
                                                         readable(sampled), not_flow)};
  }
  return FidelityChoice{
      Fidelity::packet,
      fmt::format("{}, but `auto` keeps to that, because {}, and sampled fidelity could skip little", start, not_flow)};
}

}  // namespace fabricsim
