#pragma once

#include "core/settings.hpp"

namespace fabricsim {

/// A transformer, by its dimensions.
struct Transformer : Kinded {
  enum class Precision : std::uint8_t { bf16, fp8 };

  /// Floating-point operations of one layer's forward pass, for each token.
  struct LayerFlops {
    double qkv;
    double attention;
    double projection;
    double up;
    double down;

    double total() const { return qkv + attention + projection + up + down; }
  };

  std::optional<std::string> config;  ///< The scenario layer reads it.
  std::vector<std::string> caveats;   ///< About what that file had.
  std::optional<std::int64_t> layers;
  std::optional<std::int64_t> hidden;
  std::optional<std::int64_t> heads;
  std::optional<std::int64_t> kv_heads;
  std::optional<std::int64_t> head_size;
  std::optional<std::int64_t> value_size;
  std::int64_t kv_rank = 0;
  std::int64_t q_rank = 0;
  std::int64_t rope_size = 0;
  std::optional<std::int64_t> ffn;
  std::int64_t vocabulary = 0;
  bool gated = false;
  bool tied = false;
  std::int64_t experts = 1;
  std::int64_t top_k = 1;
  std::optional<std::int64_t> expert_ffn;
  std::int64_t shared_experts = 0;
  std::int64_t dense_layers = 0;
  std::int64_t node_limit = 0;
  Precision precision = Precision::bf16;

  Settings declare() override;
  /// Those of its keys that are set, but that the others leave with nothing to do.
  std::vector<std::string> idle_keys() const;
  /// Fills in the defaults. Throws InputError. The rest need this done.
  void resolve();

  double width() const { return static_cast<double>(hidden.value()); }
  /// The elements that one layer keeps of a token, for later ones to attend to.
  double cache_width() const;
  std::int64_t expert_layers() const { return layers.value() - dense_layers; }

  double attention_parameters() const { return qkv_parameters() + projection_parameters(); }
  /// Of the feed-forward block of a layer without experts.
  double dense_parameters() const { return matrices() * width() * static_cast<double>(ffn.value()); }
  /// Of one expert.
  double expert_parameters() const { return matrices() * width() * static_cast<double>(expert_ffn.value()); }
  double embedding_parameters() const { return width() * static_cast<double>(vocabulary); }
  double parameters() const { return parameters_with(experts); }
  /// Those that one token meets.
  double active_parameters() const { return parameters_with(top_k); }

  /// Attention is counted over the whole sequence, as MFU usually counts it. The routed experts have `load` times their
  /// even share of tokens.
  LayerFlops layer_flops(std::int64_t sequence, bool has_experts, double load = 1) const;
  double output_flops() const { return 2 * embedding_parameters(); }
  /// Forward and backward.
  double flops_per_token(std::int64_t sequence) const;

 private:
  double matrices() const { return gated ? 3 : 2; }
  /// Of one head.
  double key_width() const;
  double value_width() const { return value_size ? static_cast<double>(*value_size) : key_width(); }
  double qkv_parameters() const;
  double projection_parameters() const { return width() * static_cast<double>(heads.value()) * value_width(); }
  double parameters_with(std::int64_t routed) const;
};

const Kinds<Transformer>& transformers();

/// A job's `model` key.
Setting declare_model(std::shared_ptr<Transformer>& model);

}  // namespace fabricsim
