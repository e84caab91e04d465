#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "workload/experts/exchange.hpp"
#include "workload/placement.hpp"
#include "workload/training/transformer_step.hpp"

namespace fabricsim {
namespace {

void require_divisor(const char* key, std::int64_t part, std::int64_t whole, const char* of_what) {
  if (whole % part != 0) throw InputError(key, fmt::format("{} does not divide the {} {}", part, whole, of_what));
}

class TrainingJob : public Job {
 public:
  std::unique_ptr<Traffic> lay_out(Cluster& cluster, Random random) const override {
    const std::vector<GpuId> gpus = placement_.choose_gpus(cluster, random, gpus_per_host_);
    const Grid grid = under_key("parallel", [&] { return Grid(parallel_, std::ssize(gpus)); });
    under_key("reliability", [&] { reliability_.check(); });
    TrainingReport report{steps_, std::ssize(gpus), 0, 0, reliability_};
    if (compute_ || size_) {
      report.ideal_step = compute_.value_or(Time{}) + optimizer_;
      return make_training_traffic(cluster, grid, {simple_step(grid)},
                                   {.description = "compute, then an all-reduce, on " + counted(gpus.size(), "GPU"),
                                    .gpus = gpus,
                                    .training = report});
    }

    Transformer model = *model_;
    under_key("model", [&] { model.resolve(); });
    const Host& host = cluster.servers.host();
    const TrainingConfig config = make_config(model, grid, host);
    std::vector<StepTemplate> stages;
    stages.reserve(grid.size().pp);
    for (std::int64_t stage = 0; stage < grid.size().pp; ++stage) {
      stages.push_back(write_transformer_step(config, stage));
    }
    report.tokens =
        static_cast<double>(config.micro_batches * micro_batch_ * grid.size().dp) * static_cast<double>(sequence_);
    const double busy = report.tokens * seconds_per_token(config) / static_cast<double>(gpus.size());
    const double bubble =
        static_cast<double>(grid.size().pp - 1) / static_cast<double>(config.virtual_stages * config.micro_batches);
    report.ideal_step = optimizer_ + from_seconds(busy * (1 + bubble));
    report.seconds_at_peak =
        report.tokens * model.flops_per_token(sequence_) / (host.tflops * 1e12 * static_cast<double>(gpus.size()));
    return make_training_traffic(cluster, grid, std::move(stages),
                                 {describe(config), list_caveats(config, host), gpus, std::nullopt, report});
  }

  Transformer* model() override { return model_.get(); }
  const Reliability* reliability() const override { return &reliability_; }
  std::int64_t steps() const override { return steps_; }
  std::shared_ptr<Job> with_steps(std::int64_t steps) const override {
    auto copy = std::make_shared<TrainingJob>(*this);
    copy->steps_ = steps;
    copy->reliability_ = {};
    return copy;
  }

 private:
  enum class Precision : std::uint8_t { fp32, bf16, fp8 };

  static std::string describe(const TrainingConfig& config) {
    const Transformer& model = config.model;
    const Grid::Position& size = config.grid.size();
    return fmt::format(
        "{:.3g} billion parameters{} on tp {} x cp {} x pp {} x dp {}; micro-batches: {}, virtual stages: {}; a "
        "token's "
        "keys and values take {:.0f} bytes in BF16",
        model.parameters() / 1e9,
        model.experts > 1 ? fmt::format(" ({:.3g} active)", model.active_parameters() / 1e9) : "", size.tp, size.cp,
        size.pp, size.dp, config.micro_batches, config.virtual_stages,
        2 * model.cache_width() * static_cast<double>(*model.layers));
  }

  Settings declare_for_model() {
    return {
        declare_model(model_),
        setting::group("parallel", "How the work is divided.", [this] { return parallel_.declare(); }),
        setting::word(
            "sharding", sharding_, {"none", "zero1", "zero3"},
            "What the data-parallel ranks divide: nothing, the optimizer's state, or the weights too (FSDP)."),
        setting::word("recompute", recomputation_, {"none", "attention", "full"},
                      "What the backward pass computes again: nothing, each layer's attention, or all of the layer."),
        declare_imbalance(imbalance_),
        setting::count("sequence", sequence_, "Tokens in a sequence.").within(1, 100'000'000),
        setting::count("global_batch", global_batch_, "Sequences in a step.")
            .at_least(1)
            .otherwise("a micro-batch for each stage of each replica"),
        setting::count("micro_batch", micro_batch_, "Sequences in a micro-batch.").within(1, 1'000'000),
        setting::word("gradients", gradients_, {"fp32", "bf16", "fp8"}, "Their precision on the network."),
        setting::count("bucket", bucket_, "Parameters whose gradients are reduced together, except under zero3.")
            .within(100'000, 1'000'000'000'000)
            .otherwise("a million for each data-parallel rank, and at least 40 million"),
        setting::count("prefetch", prefetch_, "Under zero3, how many layers ahead weights are gathered.")
            .within(0, 1000)
            .otherwise("1"),
        setting::time("layer_forward", layer_forward_,
                      "A measured time for one layer and micro-batch, without its communication.")
            .at_least(1ns)
            .otherwise("from FLOPs and host.efficiency"),
        setting::time("layer_backward", layer_backward_, "Likewise.").at_least(1ns).otherwise("twice the forward time"),
    };
  }

  Settings declare_own() override {
    return declare_for_model() +
           Settings{
               setting::time("compute", compute_, "In place of all the above: a step is so much compute, and then...")
                   .at_least(1ns)
                   .otherwise("a model is needed"),
               setting::size("size", size_, "...an all-reduce of so many bytes.")
                   .at_least(1)
                   .otherwise("a model is needed"),
               setting::time("optimizer", optimizer_, "Compute at the end of each step."),
               setting::count("steps", steps_, "How many are simulated; `step_us` is their mean.").within(1, 1'000'000),
               placement_.declare_hosts(),
               setting::count("gpus_per_host", gpus_per_host_, "Ranks on each host.")
                   .at_least(1)
                   .otherwise("all its GPUs"),
               placement_.declare_order(),
               setting::group("reliability", "For the effective training time.",
                              [this] { return reliability_.declare(); }),
           };
  }

  StepTemplate simple_step(const Grid& grid) const {
    if (!compute_ || !size_) {
      throw InputError(compute_ ? "compute" : "size", "the simple form needs both `compute` and `size`");
    }
    TrainingJob copy = *this;
    TrainingJob untouched;
    copy.parallel_.dp.reset();
    if (const auto keys = changed_keys(copy.declare_for_model(), untouched.declare_for_model()); !keys.empty()) {
      throw InputError(keys.front(), "this describes a model, and `compute` and `size` stand in place of one");
    }
    StepTemplate step;
    step.compute(to_seconds(*compute_));
    step.wait(ParallelGroup::dp, step.launch(ParallelGroup::dp, Collective::all_reduce,
                                             grid.size().dp > 1 ? static_cast<double>(*size_) : 0));
    step.compute(to_seconds(optimizer_));
    return step;
  }

  std::int64_t count_virtual_stages(std::int64_t layers) const {
    const std::int64_t stages = parallel_.pp;
    if (stages > layers) throw InputError("parallel.pp", fmt::format("the model has only {} layers", layers));
    const std::int64_t most = stages == 1 ? 1 : divide_up(layers, stages);
    if (parallel_.virtual_stages > most) {
      throw InputError("parallel.virtual_stages",
                       stages == 1 ? "there is no pipeline to interleave; set `pp`"
                                   : fmt::format("{} layers on {} stages allow at most {}", layers, stages, most));
    }
    return parallel_.virtual_stages.value_or(parallel_.interleave ? most : 1);
  }

  std::int64_t count_micro_batches(const Grid& grid, std::int64_t layers, bool is_interleaved) const {
    constexpr std::int64_t most_passes = 2'000'000;
    const std::int64_t at_once = grid.size().dp * micro_batch_;
    const std::int64_t batch = global_batch_.value_or(at_once * grid.size().pp);
    if (batch % at_once != 0) {
      throw InputError("global_batch", fmt::format("{} is not a multiple of dp {} x micro_batch {} = {}", batch,
                                                   grid.size().dp, micro_batch_, at_once));
    }
    const std::string arithmetic = fmt::format("{} / (dp {} x micro_batch {}) = {} micro-batches", batch,
                                               grid.size().dp, micro_batch_, batch / at_once);
    if (is_interleaved && batch / at_once % grid.size().pp != 0) {
      throw InputError("global_batch",
                       fmt::format("{}, and interleaving needs a multiple of pp {}", arithmetic, grid.size().pp));
    }
    if (batch / at_once * layers > most_passes) {
      throw InputError("global_batch", fmt::format("{}; times {} layers, that is over the limit of {}", arithmetic,
                                                   layers, most_passes));
    }
    return batch / at_once;
  }

  TrainingConfig make_config(const Transformer& model, const Grid& grid, const Host& host) const {
    require_divisor("parallel.tp", parallel_.tp, model.heads.value(), "attention heads");
    require_divisor("parallel.cp", parallel_.cp, sequence_, "tokens of a sequence");
    require_divisor("parallel.ep", parallel_.ep, model.experts, "experts of each layer");
    const std::int64_t virtual_stages = count_virtual_stages(*model.layers);
    check_imbalance(imbalance_, model, parallel_.ep);
    const std::int64_t micro_batches = count_micro_batches(grid, *model.layers, virtual_stages > 1);
    // Sending once to each node pays where a token has many experts, and such models are trained with overlap.
    const bool is_fine_grained = model.top_k > 2;
    constexpr double most_buckets = 1e6;
    const auto bucket =
        static_cast<double>(bucket_.value_or(1'000'000 * std::max<std::int64_t>(40, grid.size().dp * parallel_.cp)));
    if (model.parameters() / bucket > most_buckets) throw InputError("bucket", "this makes over a million buckets");
    TrainingConfig config{
        .model = model,
        .grid = grid,
        .virtual_stages = virtual_stages,
        .sequence_parallel = parallel_.sequence_parallel,
        .tp_overlap = parallel_.tp_overlap,
        .dispatcher = parallel_.dispatcher.value_or(is_fine_grained ? Dispatcher::deepep : Dispatcher::all_to_all),
        .ep_overlap = parallel_.ep_overlap.value_or(is_fine_grained) && parallel_.ep > 1 && micro_batches > 1,
        .imbalance = imbalance_,
        .recomputation = recomputation_,
        .sharding = sharding_,
        .sequence = sequence_,
        .micro_batch = micro_batch_,
        .micro_batches = micro_batches,
        .gradient_bytes = std::array{4.0, 2.0, 1.0}.at(static_cast<std::size_t>(gradients_)),
        .bucket = bucket,
        .prefetch = prefetch_.value_or(1),
        .optimizer = optimizer_};
    set_pace(config, host);
    return config;
  }

  /// A measured time is of a layer with experts, if the model has any.
  void set_pace(TrainingConfig& config, const Host& host) const {
    if (config.model.precision == Transformer::Precision::fp8) config.product_speedup = host.fp8_speedup;
    const double layer_flops = config.layer_work(config.model.experts > 1).total() *
                               static_cast<double>(sequence_ * micro_batch_) /
                               static_cast<double>(parallel_.tp * parallel_.cp);
    const bool shares_gpu = config.ep_overlap && config.dispatcher == Dispatcher::deepep;
    const double flops_per_second =
        1e12 * host.tflops * host.efficiency * (shares_gpu ? host.experts.compute_share : 1);
    config.forward_seconds_per_flop = layer_forward_ ? to_seconds(*layer_forward_) / layer_flops : 1 / flops_per_second;
    config.backward_seconds_per_flop =
        layer_backward_ ? to_seconds(*layer_backward_) / layer_flops : 2 * config.forward_seconds_per_flop;
  }

  /// Each parameter has a 2-byte weight, a gradient, and 12 bytes of Adam's state. Activations come on top.
  std::vector<std::string> list_caveats(const TrainingConfig& config, const Host& host) const {
    std::vector<std::string> caveats = config.model.caveats;
    if (config.forward_seconds_per_flop * host.tflops * 1e12 < 1) {
      caveats.emplace_back("layer_forward is faster than host.tflops allows");
    }
    if (const double bytes = state_bytes(config); host.memory && bytes > static_cast<double>(*host.memory)) {
      caveats.push_back(fmt::format("weights, gradients and optimizer state need {:.0f} GB on each GPU, which has {}",
                                    bytes / 1e9, show_size(*host.memory)));
    }
    if (parallel_.ep_overlap == true && parallel_.ep > 1 && !config.ep_overlap) {
      caveats.emplace_back("`ep_overlap` needs two micro-batches, so it has no effect; raise `global_batch`");
    }
    return caveats;
  }

  /// Of the weights, gradients and optimizer state on each GPU.
  double state_bytes(const TrainingConfig& config) const {
    const Transformer& model = config.model;
    const Grid::Position& size = config.grid.size();
    const auto ep = static_cast<double>(parallel_.ep);
    const double all = model.parameters() / static_cast<double>(size.tp * size.pp);
    const double experts = static_cast<double>(model.expert_layers() * model.experts) * model.expert_parameters() /
                           static_cast<double>(size.tp * size.pp);
    const double held = all - experts + experts / ep;
    const double shard = all / static_cast<double>(size.dp * size.cp);
    return (2 + config.gradient_bytes) * (sharding_ == Sharding::zero3 ? shard : held) +
           12 * (sharding_ == Sharding::none ? held : shard);
  }

  std::vector<std::string> idle_keys() const override {
    std::vector<std::string> keys;
    if (bucket_ && sharding_ == Sharding::zero3) keys.emplace_back("bucket");
    if (prefetch_ && sharding_ != Sharding::zero3) keys.emplace_back("prefetch");
    if (parallel_.interleave && parallel_.pp == 1) keys.emplace_back("parallel.interleave");
    if (parallel_.tp_overlap && parallel_.tp == 1) keys.emplace_back("parallel.tp_overlap");
    if (parallel_.dispatcher && parallel_.ep == 1) keys.emplace_back("parallel.dispatcher");
    if (parallel_.ep_overlap && parallel_.ep == 1) keys.emplace_back("parallel.ep_overlap");
    for (const std::string& key : model_->idle_keys()) keys.push_back("model." + key);
    return keys;
  }

  std::shared_ptr<Transformer> model_ = make_kind(transformers(), "custom");
  Parallelism parallel_;
  Sharding sharding_ = Sharding::none;
  Recomputation recomputation_ = Recomputation::none;
  double imbalance_ = 1;
  std::int64_t sequence_ = 4096;
  std::optional<std::int64_t> global_batch_;
  std::int64_t micro_batch_ = 1;
  Precision gradients_ = Precision::fp32;
  std::optional<std::int64_t> bucket_;
  std::optional<std::int64_t> prefetch_;
  std::optional<Time> layer_forward_;
  std::optional<Time> layer_backward_;
  std::optional<Time> compute_;
  std::optional<Bytes> size_;
  Time optimizer_{};
  std::int64_t steps_ = 1;
  Placement placement_;
  std::optional<int> gpus_per_host_;
  Reliability reliability_;
};

}  // namespace

std::shared_ptr<Job> make_training_job() { return std::make_shared<TrainingJob>(); }

}  // namespace fabricsim
