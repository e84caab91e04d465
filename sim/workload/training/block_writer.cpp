#include "workload/training/block_writer.hpp"

#include "workload/experts/exchange.hpp"

namespace fabricsim {

BlockWriter::BlockWriter(StepTemplate& step, const TrainingConfig& config)
    : step_(step),
      config_(config),
      dense_(config.layer_work(false)),
      with_experts_(config.layer_work(true, config.imbalance)),
      tp_(static_cast<double>(config.grid.size().tp)),
      tokens_(static_cast<double>(config.micro_batch * config.sequence) / static_cast<double>(config.grid.size().cp)),
      activation_(tokens_ * config.model.width() * element_bytes),
      dispatch_(exchange_of_tokens(Collective::dispatch)),
      combine_(exchange_of_tokens(Collective::combine)) {}

/// The gradient of a combine is a dispatch, and that of a dispatch a combine.
std::vector<BlockWriter::Part> BlockWriter::parts_of(const Visit& visit) const {
  using enum Part;
  if (!visit.is_layer()) return visit.block == Block::output ? std::vector{output} : std::vector<Part>{};
  std::vector<Part> parts;
  if (visit.pass.is_forward || config_.recomputation == Recomputation::full) {
    parts = {attention, dispatch, feed_forward, combine};
  }
  if (!visit.pass.is_forward) parts.insert(parts.end(), {dispatch, feed_forward_gradient, combine, attention_gradient});
  if (visit.block == Block::dense_layer || config_.grid.ep() == 1) {
    std::erase_if(parts, [](Part part) { return part == dispatch || part == combine; });
  }
  return parts;
}

/// A product's backward pass is two products, and the one for the weights needs its input gathered again.
StepTemplate::Ticket BlockWriter::write(const Visit& visit, Part part) {
  const Transformer::LayerFlops& flops = visit.block == Block::expert_layer ? with_experts_ : dense_;
  const bool is_forward = visit.pass.is_forward || part == Part::attention || part == Part::feed_forward;
  seconds_per_flop_ = is_forward ? config_.forward_seconds_per_flop : config_.backward_seconds_per_flop;
  switch (part) {
    case Part::output:
      compute(config_.model.output_flops());
      break;
    case Part::attention:
      write_attention(flops);
      break;
    case Part::feed_forward:
      gather_into(flops.up);
      reduce_from(flops.down);
      break;
    case Part::attention_gradient:
      write_attention_gradient(flops);
      break;
    case Part::feed_forward_gradient:
      gather_into(flops.down);
      gather_into(flops.up / 2);
      reduce_from(flops.up / 2);
      break;
    case Part::dispatch:
    case Part::combine:
      return step_.launch(ParallelGroup::ep, part == Part::dispatch ? dispatch_ : combine_);
  }
  return 0;
}

void BlockWriter::write_attention(const Transformer::LayerFlops& flops) {
  gather_into(flops.qkv);
  exchange_context(Collective::all_gather);
  compute(flops.attention);
  reduce_from(flops.projection);
}

void BlockWriter::write_attention_gradient(const Transformer::LayerFlops& flops) {
  gather_into(flops.projection);
  if (config_.recomputation == Recomputation::attention) {
    compute(flops.attention * config_.forward_seconds_per_flop / config_.backward_seconds_per_flop);
  }
  compute(flops.attention);
  exchange_context(Collective::reduce_scatter);
  gather_into(flops.qkv / 2);
  reduce_from(flops.qkv / 2);
}

void BlockWriter::exchange(ParallelGroup group, Collective collective, double bytes, double flops_meanwhile) {
  const StepTemplate::Ticket ticket = step_.launch(group, collective, bytes);
  compute(flops_meanwhile);
  step_.wait(group, ticket);
}

void BlockWriter::gather_into(double flops) {
  exchange(ParallelGroup::tp, Collective::all_gather, config_.sequence_parallel && tp_ > 1 ? activation_ : 0,
           overlapped(flops));
  compute(flops - overlapped(flops));
}

void BlockWriter::reduce_from(double flops) {
  compute(flops - overlapped(flops));
  exchange(ParallelGroup::tp, config_.sequence_parallel ? Collective::reduce_scatter : Collective::all_reduce,
           tp_ > 1 ? activation_ : 0, overlapped(flops));
}

void BlockWriter::exchange_context(Collective collective) {
  if (config_.grid.size().cp == 1) return;
  const auto tokens = static_cast<double>(config_.micro_batch * config_.sequence);
  exchange(ParallelGroup::cp, collective, tokens * config_.model.cache_width() / tp_ * element_bytes);
}

Request BlockWriter::exchange_of_tokens(Collective direction) const {
  const Transformer& model = config_.model;
  const double tokens = held_activation() / (model.width() * element_bytes);
  const TokenExchange exchange(model, direction, TokenExchange::Mode::throughput, tokens, config_.imbalance);
  if (config_.dispatcher == Dispatcher::deepep) return exchange.request();

  Request request{Collective::all_to_all,
                  std::llround(std::ceil(held_activation() * static_cast<double>(model.top_k)))};
  if (config_.imbalance == 1) return request;
  const std::int64_t ranks = config_.grid.ep();
  request.share = [even = static_cast<double>(request.size) / static_cast<double>(ranks), ranks, direction,
                   routing = exchange.routing](Rank sender, Rank receiver) {
    return std::llround(even * routing.load_of(direction == Collective::dispatch ? receiver : sender, ranks));
  };
  request.share_name = name_of(direction);
  return request;
}

}  // namespace fabricsim
