#include "workload/model.hpp"

#include <fmt/core.h>

#include "core/errors.hpp"

namespace fabricsim {

Setting declare_model(std::shared_ptr<Transformer>& model) {
  return setting::kinded("model", model, transformers(), "A preset, or dimensions, which may override a preset's.")
      .presets_or_file("config");
}

Settings Transformer::declare() {
  constexpr std::int64_t widest = 1'000'000;
  return {
      setting::text("config", config,
                    "A Hugging Face config.json, relative to the scenario; the other keys override it.")
          .protocol_specific(),
      setting::count("layers", layers, "Transformer layers.").within(1, 10'000),
      setting::count("hidden", hidden, "The width of a token's activation.").within(1, widest),
      setting::count("heads", heads, "Attention heads.").within(1, widest).otherwise("one for each 128 of `hidden`"),
      setting::count("kv_heads", kv_heads, "Heads of keys and values.").within(1, widest).otherwise("`heads`"),
      setting::count("head_size", head_size, "The width of one head's queries and keys, without `rope_size`.")
          .within(1, widest)
          .otherwise("`hidden` / `heads`"),
      setting::count("value_size", value_size, "The width of one head's values.")
          .within(1, widest)
          .otherwise("`head_size`"),
      setting::count("kv_rank", kv_rank,
                     "Latent attention: the width that keys and values are compressed to; 0 for none.")
          .within(0, widest),
      setting::count("q_rank", q_rank, "With that, the same for queries.").within(0, widest),
      setting::count("rope_size", rope_size, "With that, the width of the key that carries the position.")
          .within(0, widest),
      setting::count("ffn", ffn, "The inner width of the feed-forward block.")
          .within(1, 10 * widest)
          .otherwise("4 x `hidden`"),
      setting::count("vocabulary", vocabulary, "Rows of the embedding and of the output layer.").within(0, 100'000'000),
      setting::flag("gated", gated, "The feed-forward block has three matrices, as with SwiGLU, and not two."),
      setting::flag("tied", tied, "The output layer shares the embedding's weights."),
      setting::count("experts", experts, "Routed feed-forward blocks in each layer.").within(1, 10'000),
      setting::count("top_k", top_k, "How many of them a token visits.").within(1, 10'000),
      setting::count("expert_ffn", expert_ffn, "The inner width of one expert.")
          .within(1, 10 * widest)
          .otherwise("`ffn`"),
      setting::count("shared_experts", shared_experts, "Further experts that every token visits, on its own GPU.")
          .within(0, 10'000),
      setting::count("dense_layers", dense_layers, "The first so many layers have no experts.").within(0, 10'000),
      setting::count("node_limit", node_limit, "A token's experts are on at most so many nodes; 0 for no limit.")
          .within(0, 10'000),
      setting::word("precision", precision, {"bf16", "fp8"},
                    "Of the layers' matrix products, and of tokens that DeepEP dispatches."),
  };
}

std::vector<std::string> Transformer::idle_keys() const {
  std::vector<std::string> keys;
  for (const auto& [key, is_idle] : {std::pair("kv_heads", kv_rank > 0 && kv_heads),
                                     {"q_rank", kv_rank == 0 && q_rank > 0},
                                     {"rope_size", kv_rank == 0 && rope_size > 0},
                                     {"expert_ffn", experts == 1 && expert_ffn},
                                     {"shared_experts", experts == 1 && shared_experts > 0},
                                     {"dense_layers", experts == 1 && dense_layers > 0},
                                     {"node_limit", experts == 1 && node_limit > 0}}) {
    if (is_idle) keys.emplace_back(key);
  }
  return keys;
}

void Transformer::resolve() {
  if (!layers || !hidden) {
    throw InputError("name a preset such as llama3-70b, or give `config`, or at least `layers` and `hidden`");
  }
  default_to(heads, divide_up(*hidden, 128));
  default_to(kv_heads, *heads);
  default_to(ffn, 4 * *hidden);
  default_to(expert_ffn, *ffn);
  if (kv_heads > heads) throw InputError("kv_heads", fmt::format("this is more than the {} heads", *heads));
  if (top_k > experts) throw InputError("top_k", fmt::format("this is more than the {} experts", experts));
  if (experts > 1 && dense_layers >= layers) {
    throw InputError("dense_layers",
                     fmt::format("{} dense layers leave none of the {} for experts", dense_layers, *layers));
  }
  if (experts == 1) dense_layers = *layers;
  if (kv_rank == 0) rope_size = 0;
}

double Transformer::key_width() const {
  return head_size ? static_cast<double>(*head_size) : width() / static_cast<double>(heads.value());
}

double Transformer::cache_width() const {
  if (kv_rank > 0) return static_cast<double>(kv_rank + rope_size);
  return static_cast<double>(kv_heads.value()) * (key_width() + value_width());
}

/// Under latent attention, each head's keys and values are worked out from the cache.
double Transformer::qkv_parameters() const {
  const auto all_heads = static_cast<double>(heads.value());
  const double queries = all_heads * (key_width() + static_cast<double>(rope_size));
  const bool compresses_queries = kv_rank > 0 && q_rank > 0;
  return (compresses_queries ? static_cast<double>(q_rank) * (width() + queries) : width() * queries) +
         width() * cache_width() + static_cast<double>(kv_rank) * all_heads * (key_width() + value_width());
}

double Transformer::parameters_with(std::int64_t routed) const {
  return static_cast<double>(layers.value()) * attention_parameters() +
         static_cast<double>(dense_layers) * dense_parameters() +
         static_cast<double>(expert_layers() * (routed + shared_experts)) * expert_parameters() +
         (tied ? 1 : 2) * embedding_parameters();
}

Transformer::LayerFlops Transformer::layer_flops(std::int64_t sequence, bool has_experts, double load) const {
  const double visited = static_cast<double>(top_k) * load + static_cast<double>(shared_experts);
  const double down = 2 * (has_experts ? visited * expert_parameters() : dense_parameters()) / matrices();
  const double attended = key_width() + static_cast<double>(rope_size) + value_width();
  return {.qkv = 2 * qkv_parameters(),
          .attention = 2 * attended * static_cast<double>(heads.value() * sequence),
          .projection = 2 * projection_parameters(),
          .up = (matrices() - 1) * down,
          .down = down};
}

double Transformer::flops_per_token(std::int64_t sequence) const {
  return 3 * (static_cast<double>(dense_layers) * layer_flops(sequence, false).total() +
              static_cast<double>(expert_layers()) * layer_flops(sequence, true).total() + output_flops());
}

}  // namespace fabricsim
