#include "workload/training/transformer_step.hpp"

#include <algorithm>

#include "workload/training/pipeline.hpp"

namespace fabricsim {
namespace {

constexpr double element_bytes = 2;  ///< Of weights and activations, in BF16.

enum class Block : std::uint8_t { embedding, layer, output };

/// One block's part in one pass.
struct Visit {
  Block block;
  Pass pass;
};

/// Keeps the replicas of some of a stage's parameters in step: those of the experts, or all the others.
class Replicas {
 public:
  /// `sizes` are each Block's parameters on one GPU.
  Replicas(StepTemplate& step, const TrainingConfig& config, const std::vector<Visit>& visits, ParallelGroup group,
           std::array<double, 3> sizes)
      : step_(step), config_(config), visits_(visits), group_(group), sizes_(sizes) {
    for (const Visit& visit : visits) total_ += is_first_use(visit) ? size_of(visit) : 0;
  }

  /// Under ZeRO-1 the weights that the last step updated are gathered during this one's first forward pass.
  void begin_step() {
    for (double left = total_; config_.sharding == Sharding::zero1 && left > 0; left -= config_.bucket) {
      step_.launch(group_, Collective::all_gather, element_bytes * std::min(left, config_.bucket));
    }
  }

  void before(std::size_t index) {
    if (config_.sharding == Sharding::zero1 && is_first_use(visits_[index])) {
      used_ += size_of(visits_[index]);
      step_.wait(group_, std::llround(std::ceil(used_ / config_.bucket)));
    }
    if (config_.sharding != Sharding::zero3) return;
    std::size_t end = index + 1;
    for (std::int64_t layers = 0; layers < config_.prefetch && end < visits_.size(); ++end) {
      if (visits_[end].block == Block::layer) ++layers;
    }
    while (gathers_.size() < end) {
      gathers_.push_back(
          step_.launch(group_, Collective::all_gather, element_bytes * size_of(visits_[gathers_.size()])));
    }
    step_.wait(group_, gathers_[index]);
  }

  void after(const Visit& visit) {
    if (visit.pass.is_forward) return;
    if (config_.sharding == Sharding::zero3) return reduce(size_of(visit));
    if (visit.pass.micro_batch + 1 < config_.micro_batches) return;
    for (ready_ += size_of(visit); ready_ >= config_.bucket; ready_ -= config_.bucket) reduce(config_.bucket);
  }

  void flush() { reduce(std::exchange(ready_, 0)); }
  void await_all() { step_.wait_for_all(group_); }

 private:
  static bool is_first_use(const Visit& visit) { return visit.pass.is_forward && visit.pass.micro_batch == 0; }
  double size_of(const Visit& visit) const { return std::ceil(sizes_.at(static_cast<std::size_t>(visit.block))); }
  void reduce(double parameters) {
    step_.launch(group_, config_.sharding == Sharding::none ? Collective::all_reduce : Collective::reduce_scatter,
                 config_.gradient_bytes * parameters);
  }

  StepTemplate& step_;
  const TrainingConfig& config_;
  const std::vector<Visit>& visits_;
  ParallelGroup group_;
  std::array<double, 3> sizes_;
  double total_ = 0;
  double used_ = 0;
  double ready_ = 0;  ///< Gradients that have yet to fill a bucket.
  std::vector<StepTemplate::Ticket> gathers_;
};

/// A block's compute, and the communication inside it.
class BlockWriter {
 public:
  BlockWriter(StepTemplate& step, const TrainingConfig& config)
      : step_(step),
        config_(config),
        flops_(config.model.layer_flops(config.sequence)),
        tp_(static_cast<double>(config.grid.size().tp)),
        tokens_(static_cast<double>(config.micro_batch * config.sequence) / static_cast<double>(config.grid.size().cp)),
        activation_(tokens_ * config.model.width() * element_bytes) {}

  /// The part of an activation that each GPU holds between layers.
  double held_activation() const { return activation_ / (config_.sequence_parallel ? tp_ : 1); }

  void write(const Visit& visit) {
    const bool is_forward = visit.pass.is_forward;
    pace_ = (is_forward ? config_.forward_seconds_per_flop : config_.backward_seconds_per_flop) * tokens_ / tp_;
    if (visit.block == Block::output) compute(config_.model.output_flops());
    if (visit.block == Block::layer) is_forward ? forward() : backward();
  }

 private:
  void forward() {
    gather_into(flops_.qkv);
    exchange_context(Collective::all_gather);
    compute(flops_.attention);
    reduce_from(flops_.projection);
    exchange_tokens();
    gather_into(flops_.up);
    reduce_from(flops_.down);
    exchange_tokens();
  }

  /// A product's backward pass is two products, and the one for the weights needs its input gathered again.
  void backward() {
    exchange_tokens();
    gather_into(flops_.down);
    gather_into(flops_.up / 2);
    reduce_from(flops_.up / 2);
    exchange_tokens();
    gather_into(flops_.projection);
    compute(flops_.attention);
    exchange_context(Collective::reduce_scatter);
    gather_into(flops_.qkv / 2);
    reduce_from(flops_.qkv / 2);
  }

  void compute(double flops_per_token) { step_.compute(flops_per_token * pace_); }
  void exchange(ParallelGroup group, Collective collective, double bytes, double flops_meanwhile = 0) {
    const StepTemplate::Ticket ticket = step_.launch(group, collective, bytes);
    compute(flops_meanwhile);
    step_.wait(group, ticket);
  }

  /// An overlapped product is done in one part for each GPU, and one of them must come after the data, or before it.
  double overlapped(double flops) const { return config_.tp_overlap ? flops * (tp_ - 1) / tp_ : 0; }
  void gather_into(double flops) {
    exchange(ParallelGroup::tp, Collective::all_gather, config_.sequence_parallel && tp_ > 1 ? activation_ : 0,
             overlapped(flops));
    compute(flops - overlapped(flops));
  }
  void reduce_from(double flops) {
    compute(flops - overlapped(flops));
    exchange(ParallelGroup::tp, config_.sequence_parallel ? Collective::reduce_scatter : Collective::all_reduce,
             tp_ > 1 ? activation_ : 0, overlapped(flops));
  }

  void exchange_context(Collective collective) {
    if (config_.grid.size().cp == 1) return;
    const auto tokens = static_cast<double>(config_.micro_batch * config_.sequence);
    exchange(ParallelGroup::cp, collective, 2 * tokens * config_.model.kv_width() / tp_ * element_bytes);
  }
  void exchange_tokens() {
    if (config_.grid.ep() == 1) return;
    exchange(ParallelGroup::ep, Collective::all_to_all, held_activation() * static_cast<double>(config_.model.top_k));
  }

  StepTemplate& step_;
  const TrainingConfig& config_;
  Transformer::LayerFlops flops_;
  double tp_;
  double tokens_;
  double activation_;
  double pace_ = 0;  ///< Seconds for each FLOP per token.
};

std::vector<Visit> visits_in(const Pass& pass, const std::vector<std::int64_t>& layers) {
  std::vector<Visit> visits(layers[pass.chunk], {Block::layer, pass});
  if (pass.chunk == 0) visits.insert(visits.begin(), {Block::embedding, pass});
  if (pass.chunk + 1 == std::ssize(layers)) visits.push_back({Block::output, pass});
  if (!pass.is_forward) std::ranges::reverse(visits);
  return visits;
}

std::vector<Replicas> make_replicas(StepTemplate& step, const TrainingConfig& config,
                                    const std::vector<Visit>& visits) {
  const Transformer& model = config.model;
  const Grid::Position& size = config.grid.size();
  const auto tp = static_cast<double>(size.tp);
  const double embedding = model.embedding_parameters() / tp;
  const double feed_forward = model.feed_forward_parameters() / tp / static_cast<double>(config.grid.ep());
  const bool has_expert_groups = config.grid.ep() > 1;
  std::vector<Replicas> replicas;
  if (size.dp * size.cp > 1) {
    replicas.emplace_back(
        step, config, visits, ParallelGroup::dp,
        std::array{embedding, model.attention_parameters() / tp + (has_expert_groups ? 0 : feed_forward),
                   model.tied && size.pp == 1 ? 0 : embedding});
  }
  if (has_expert_groups && size.dp * size.cp > config.grid.ep()) {
    replicas.emplace_back(step, config, visits, ParallelGroup::expert_dp, std::array{0.0, feed_forward, 0.0});
  }
  return replicas;
}

}  // namespace

StepTemplate write_transformer_step(const TrainingConfig& config, std::int64_t stage) {
  const std::int64_t stages = config.grid.size().pp;
  const std::vector<std::int64_t> layers = deal_layers(config.model.layers.value(), stages * config.virtual_stages);
  const std::vector<Pass> passes = order_passes(stage, stages, config.virtual_stages, config.micro_batches);
  std::vector<Visit> visits;
  for (const Pass& pass : passes) std::ranges::copy(visits_in(pass, layers), std::back_inserter(visits));

  StepTemplate step;
  BlockWriter blocks(step, config);
  std::vector<Replicas> replicas = make_replicas(step, config, visits);
  std::ranges::for_each(replicas, &Replicas::begin_step);
  for (std::size_t index = 0; const Pass& pass : passes) {
    const ParallelGroup group = pass.is_forward ? ParallelGroup::forward : ParallelGroup::backward;
    const bool is_first = pass.chunk == 0;
    const bool is_last = pass.chunk + 1 == std::ssize(layers);
    if (!(pass.is_forward ? is_first : is_last)) step.receive(group);
    for (const Visit& visit : visits_in(pass, layers)) {
      for (Replicas& each : replicas) each.before(index);
      blocks.write(visit);
      for (Replicas& each : replicas) each.after(visit);
      ++index;
    }
    if (!(pass.is_forward ? is_last : is_first)) {
      step.launch(group, Collective::send_recv, blocks.held_activation());
    }
  }
  std::ranges::for_each(replicas, &Replicas::flush);
  std::ranges::for_each(replicas, &Replicas::await_all);
  step.compute(to_seconds(config.optimizer));
  return step;
}

}  // namespace fabricsim
