#include "import/aicb_job.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <span>

#include "core/text.hpp"

namespace fabricsim::importing {
namespace {

/// A stretch of rows, and how often it occurs back to back.
struct Repetition {
  std::size_t length;
  std::size_t times;
};

/// The repetition that starts at the first row and covers the most rows.
Repetition longest_repetition(std::span<const std::size_t> rows) {
  constexpr std::size_t longest_period = 2000;
  Repetition best{1, 1};
  for (std::size_t length = 1; length <= std::min(longest_period, rows.size() / 2); ++length) {
    const auto matching = std::mismatch(rows.begin() + length, rows.end(), rows.begin()).first - rows.begin();
    const std::size_t times = matching / length;
    if (times > 1 && length * times > best.length * best.times) best = {length, times};
  }
  return best;
}

}  // namespace

void AicbJob::add_layer(const std::string& name, Entry layer) {
  const auto [known, is_new] = kinds_.try_emplace(name + layer.to_text(), layers_.size());
  if (is_new) layers_.push_back({name, std::move(layer)});
  rows_.push_back(known->second);
}

/// The GPUs of one pipeline stage, or as many whole expert groups as a smaller topology has room for.
std::int64_t AicbJob::count_gpus(std::int64_t group) {
  const std::optional<ImportedFabric>& fabric = state_.fabric;
  const std::int64_t available = fabric ? (fabric->hosts - fabric->partial_hosts) * fabric->nics_per_host : 0;
  const std::int64_t stages = given("pp", 1);
  // Without a count or a topology, the fewest that have both a network and data parallelism.
  const std::int64_t usual =
      fabric ? std::max(group, available / group * group)
             : group * std::max<std::int64_t>(2, divide_up(2 * FabricNeeds::gpus_per_server, group));
  const std::int64_t all = given("all_gpus", stages * usual);
  const Mark mark = source_.mark(header_);
  if (!sizes.contains("all_gpus")) {
    state_.builder.warn(mark, fmt::format("it names no all_gpus, so {} stand in", all));
  }
  if (all % (group * stages) != 0) {
    source_.abandon(
        header_, "all_gpus",
        fmt::format("{} must be a multiple of model_parallel_NPU_group x ep x pp, {}", all, group * stages));
  }
  const std::int64_t stage = all / stages;
  if (stages > 1) {
    state_.builder.warn(
        mark,
        fmt::format("the rows describe one of {} pipeline stages, so its {} GPUs are simulated and not all {}; the "
                    "pipeline's bubble and its transfers (pp_comm) are left out",
                    stages, stage, all));
  }
  if (!fabric || available == stage) return stage;
  if (available < group) {
    source_.abandon(header_, "ep",
                    fmt::format("model_parallel_NPU_group x ep is {} GPUs, but {} has {}; give a larger topology",
                                group, *fabric->mark.source, available));
  }
  const std::int64_t gpus = std::min(stage, available / group * group);
  state_.builder.warn(
      mark, fmt::format("it is for {} GPUs and the topology has {}, so the job takes the first {}; its `hosts` sets "
                        "the data parallelism",
                        stage, available, gpus));
  return gpus;
}

/// Rows that repeat, as those of each micro-batch do, are written once.
std::vector<Entry> AicbJob::fold_rows(std::vector<std::pair<std::string, std::string>>& names) const {
  const Mark mark = source_.mark();
  std::vector<Entry> blocks;
  for (std::span<const std::size_t> rest = rows_; !rest.empty();) {
    const auto [length, times] = longest_repetition(rest);
    if (blocks.empty() || times > 1 || blocks.back().find("repeat") != nullptr) {
      Entry& block = blocks.emplace_back(map_entry(mark, {}));
      if (times > 1) block.put(text_entry(mark, std::to_string(times), "repeat"));
      block.put(list_entry(mark, {}, "layers"));
    }
    std::vector<Entry>& layers = blocks.back().children.back().children;
    for (const std::size_t row : rest.first(length)) {
      names.emplace_back(fmt::format("blocks.{}.layers.{}", blocks.size() - 1, layers.size()), layers_[row].name);
      layers.push_back(layers_[row].entry);
    }
    rest = rest.subspan(length * times);
  }
  return blocks;
}

/// In inference, the GPUs of a tensor-parallel group hold different experts. Ours hold parts of the same.
std::int64_t AicbJob::expert_ranks(std::int64_t tp) {
  const std::int64_t ep = given("ep", given("expert_parallel_npu_group", 1));
  if (given("mode", 0) != 1 || tp * ep <= given("all_gpus", tp * ep) / given("pp", 1) || ep % tp != 0) return ep;
  state_.builder.warn(
      source_.mark(header_),
      fmt::format("each expert group of {} GPUs becomes {} of {}, one for each place in a tensor-parallel "
                  "group; the bytes between those groups stay the same",
                  ep, tp, ep / tp));
  return ep / tp;
}

void AicbJob::warn_of_lone_ranks(const std::map<std::string, std::int64_t>& ranks) {
  for (const auto& [group, count] : collectives_) {
    if (ranks.at(group) > 1) continue;
    state_.builder.warn(source_.mark(header_),
                        fmt::format("a `{}` group has one rank, so nothing is sent by its {}; change the job's "
                                    "`hosts` or `parallel`, or their `group`",
                                    group, counted(count, "collective")));
  }
}

void AicbJob::finish() {
  const std::int64_t tp = given("model_parallel_NPU_group", 1);
  const std::int64_t ep = expert_ranks(tp);
  const std::int64_t gpus = count_gpus(tp * ep);
  warn_of_lone_ranks({{"tp", tp}, {"ep", ep}, {"dp", gpus / tp}, {"expert-dp", gpus / tp / ep}});
  const std::int64_t in_host = state_.fabric ? state_.fabric->nics_per_host : FabricNeeds::gpus_per_server;
  const std::int64_t per_host = std::gcd(gpus, in_host);
  const Mark mark = source_.mark(header_);
  state_.needs.raise(mark, gpus / per_host, FabricNeeds::Shape::gpu_servers);

  Entry job =
      from_yaml(mark, fmt::format("{{kind: replay, hosts: {}, gpus_per_host: {}, parallel: {{tp: {}, ep: {}}}}}",
                                  gpus / per_host, per_host, tp, ep));
  std::vector<std::pair<std::string, std::string>> names;
  job.put(list_entry(mark, fold_rows(names), "blocks"));
  const std::string key =
      state_.builder.add_named("jobs", source_.path().stem().string(), std::move(job),
                               fmt::format("{} from {}. Each pass is [compute, collective, size, group].",
                                           counted(rows_.size(), "layer"), source_.path().filename().string()));
  for (const auto& [layer, name] : names) state_.builder.comment(join_keys(key, layer), name);
}

}  // namespace fabricsim::importing
