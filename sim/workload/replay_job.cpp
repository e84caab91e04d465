// A training step given layer by layer, as a profiler or a workload generator recorded it.

#include <fmt/core.h>

#include <map>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "workload/placement.hpp"
#include "workload/training/step_graph.hpp"

namespace fabricsim {
namespace {

class ReplayJob : public Job {
 public:
  std::unique_ptr<Traffic> lay_out(Cluster& cluster, Random random) const override {
    const std::vector<GpuId> gpus = placement_.choose_gpus(cluster, random, gpus_per_host_);
    const Grid grid = under_key("parallel", [&] { return Grid(parallel_, std::ssize(gpus)); });
    const std::vector<const Layer*> layers = under_key("blocks", [&] { return unroll(); });
    StepTemplate step = write_step(layers, grid);

    TrainingReport report{steps_, std::ssize(gpus), 0, 0, {}};
    report.ideal_step = step.compute_time();
    return make_training_traffic(
        cluster, grid, {std::move(step)},
        {.description = fmt::format("{} on tp {} x dp {}, with ep {}", counted(layers.size(), "layer"), grid.size().tp,
                                    grid.size().dp, grid.ep()),
         .caveats = doubts_about_lone_ranks(layers, grid),
         .gpus = gpus,
         .training = report});
  }

 private:
  enum class Group : std::uint8_t { tp, ep, dp, expert_dp };

  /// So much compute, and then perhaps a collective.
  struct Part {
    Time compute{};
    std::optional<Collective> collective;
    std::optional<Bytes> size;
    std::optional<Group> group;

    ParallelGroup group_or(Group usual) const {
      return std::array{ParallelGroup::tp, ParallelGroup::ep, ParallelGroup::dp, ParallelGroup::expert_dp}.at(
          static_cast<std::size_t>(group.value_or(usual)));
    }
  };

  struct Layer {
    Part forward;
    Part backward;
    Part weights;
    Time update{};
  };

  struct Repeated {
    std::int64_t repeat = 1;
    std::vector<Layer> layers;
  };

  static Setting declare_part(const char* name, Part& part, const char* meaning, const char* usual_group) {
    const auto members = [&part, usual_group] {
      return Settings{
          setting::time("compute", part.compute, "Before the collective."),
          setting::word("collective", part.collective,
                        {"all-reduce", "all-gather", "reduce-scatter", "all-to-all", "broadcast"},
                        "What follows the compute.")
              .otherwise("none"),
          setting::size("size", part.size, "As nccl-tests defines it.").at_least(1),
          setting::word("group", part.group, {"tp", "ep", "dp", "expert-dp"},
                        "Who takes part; `expert-dp` is the replicas of one expert.")
              .otherwise(usual_group),
      };
    };
    return setting::group(name, meaning, members).short_for("compute");
  }

  static Setting declare_layer(Layer& layer) {
    return setting::group("", "", [&layer] {
      return Settings{
          declare_part("forward", layer.forward, "The forward pass: [compute, collective, size, group].", "tp"),
          declare_part("backward", layer.backward, "Likewise, the gradient of its input.", "tp"),
          declare_part("weights", layer.weights, "Likewise, that of its weights; compute goes on meanwhile.", "dp"),
          setting::time("update", layer.update, "Compute after each of its collectives."),
      };
    });
  }

  Settings declare_own() override {
    const auto block = [](Repeated& item) {
      return setting::group("", "", [&item] {
        return Settings{
            setting::count("repeat", item.repeat, "How often its layers follow each other.").at_least(1),
            setting::list("layers", item.layers, "In the order of the forward pass.", declare_layer).required(),
        };
      });
    };
    const auto degrees = [this] {
      Settings some = parallel_.declare();
      std::erase_if(some, [](const Setting& one) { return one.name != "tp" && one.name != "ep"; });
      return some;
    };
    return {
        setting::list("blocks", blocks_, "Runs of layers, in the order of the forward pass.", block).required(),
        setting::group("parallel", "How the work is divided; what `tp` leaves is data-parallel.", degrees),
        setting::count("steps", steps_, "How many are simulated; `step_us` is their mean.").within(1, 1'000'000),
        placement_.declare_hosts(),
        setting::count("gpus_per_host", gpus_per_host_, "Ranks on each host.").at_least(1).otherwise("all its GPUs"),
        placement_.declare_order(),
    };
  }

  static void check(const Layer& layer) {
    for (const auto& [key, part] :
         {std::pair("forward", &layer.forward), {"backward", &layer.backward}, {"weights", &layer.weights}}) {
      if (part->collective ? part->size.has_value() : !part->size && !part->group) continue;
      throw InputError(key, "a collective needs its kind and its size, as in [1ms, all-reduce, 16MiB]");
    }
  }

  std::vector<const Layer*> unroll() const {
    constexpr std::int64_t most_layers = 1'000'000;
    std::vector<const Layer*> layers;
    for (std::size_t index = 0; index < blocks_.size(); ++index) {
      const Repeated& block = blocks_[index];
      for (std::size_t layer = 0; layer < block.layers.size(); ++layer) {
        under_key(fmt::format("{}.layers.{}", index, layer), [&] { check(block.layers[layer]); });
      }
      if (std::ssize(layers) + block.repeat * std::ssize(block.layers) > most_layers) {
        throw InputError(fmt::format("{}.repeat", index),
                         fmt::format("this makes over {} layers, the limit", most_layers));
      }
      for (std::int64_t turn = 0; turn < block.repeat; ++turn) {
        for (const Layer& layer : block.layers) layers.push_back(&layer);
      }
    }
    return layers;
  }

  static std::int64_t ranks_in(ParallelGroup group, const Grid& grid) {
    if (group == ParallelGroup::tp) return grid.size().tp;
    if (group == ParallelGroup::ep) return grid.ep();
    return grid.size().dp / (group == ParallelGroup::expert_dp ? grid.ep() : 1);
  }

  static std::vector<std::string> doubts_about_lone_ranks(const std::vector<const Layer*>& layers, const Grid& grid) {
    std::size_t idle = 0;
    for (const Layer* layer : layers) {
      for (const auto& [part, usual] :
           {std::pair(&layer->forward, Group::tp), {&layer->backward, Group::tp}, {&layer->weights, Group::dp}}) {
        idle += part->collective && ranks_in(part->group_or(usual), grid) == 1 ? 1 : 0;
      }
    }
    if (idle == 0) return {};
    return {fmt::format("{} of its collectives are in groups of one rank, and send nothing", idle)};
  }

  /// Returns what to wait for: 0 if there is no collective, or nobody else in its group.
  static StepTemplate::Ticket begin(StepTemplate& step, const Part& part, ParallelGroup group, const Grid& grid) {
    step.compute(to_seconds(part.compute));
    if (!part.collective || ranks_in(group, grid) == 1) return 0;
    return step.launch(group, *part.collective, static_cast<double>(*part.size));
  }

  static StepTemplate write_step(const std::vector<const Layer*>& layers, const Grid& grid) {
    struct Launched {
      ParallelGroup group;
      StepTemplate::Ticket ticket;
      Time update;
    };

    StepTemplate step;
    const auto launch = [&](const Layer* layer, const Part& part, Group usual) {
      return Launched{part.group_or(usual), begin(step, part, part.group_or(usual), grid), layer->update};
    };
    const auto await = [&](const Launched& launched) {
      step.wait(launched.group, launched.ticket);
      if (launched.ticket > 0) step.compute(to_seconds(launched.update));
    };

    for (const Layer* layer : layers) await(launch(layer, layer->forward, Group::tp));
    std::map<ParallelGroup, Launched> last_in_background;
    for (const Layer* layer : std::views::reverse(layers)) {
      await(launch(layer, layer->backward, Group::tp));
      const Launched weights = launch(layer, layer->weights, Group::dp);
      // The GPUs of a tensor-parallel group compute in step, so they have nothing under way in the background.
      if (weights.group == ParallelGroup::tp) {
        await(weights);
      } else if (weights.ticket > 0) {
        last_in_background.insert_or_assign(weights.group, weights);
      }
    }
    for (const Launched& launched : std::views::values(last_in_background)) await(launched);
    return step;
  }

  std::vector<Repeated> blocks_;
  Parallelism parallel_;
  std::int64_t steps_ = 1;
  Placement placement_;
  std::optional<int> gpus_per_host_;
};

}  // namespace

std::shared_ptr<Job> make_replay_job() { return std::make_shared<ReplayJob>(); }

}  // namespace fabricsim
