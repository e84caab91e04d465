#include "scenario/model_config.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <set>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "core/text_file.hpp"

namespace fabricsim {
namespace {

/// Those whose layers are all like the model's.
const std::set<std::string> known_model_types{"llama",     "mistral",   "mixtral",     "qwen2",       "qwen3",
                                              "qwen2_moe", "qwen3_moe", "deepseek_v2", "deepseek_v3", "kimi_k2"};

class ModelConfigReader {
 public:
  /// A model that also takes images keeps its language model under `text_config`.
  explicit ModelConfigReader(const nlohmann::json& file)
      : config_(member(file, "text_config").is_object() ? file["text_config"] : file), file_(file) {}

  Transformer read() {
    model_.layers = required("num_hidden_layers", 10'000);
    model_.hidden = required("hidden_size");
    model_.ffn = required("intermediate_size");
    model_.vocabulary = required("vocab_size");
    model_.gated = true;
    model_.tied = member(config_, "tie_word_embeddings") == true;
    read_precision();
    read_attention();
    read_experts();
    const nlohmann::json type = member(config_, "model_type");
    if (!type.is_string() || !known_model_types.contains(type)) {
      model_.caveats.push_back(
          fmt::format("model_type {} is not known, so its layers are taken to have full attention and "
                      "gated feed-forward blocks",
                      cite(type.is_string() ? type.get<std::string>() : "")));
    }
    return model_;
  }

 private:
  static nlohmann::json member(const nlohmann::json& map, const char* key) {
    return map.contains(key) ? map[key] : nlohmann::json();
  }

  /// Nothing if it is absent, null or 0.
  std::optional<std::int64_t> count(const char* key, std::int64_t most = 10'000'000) const {
    const nlohmann::json value = member(config_, key);
    if (value.is_null() || value == 0) return std::nullopt;
    if (!value.is_number_unsigned() || value > most) {
      throw InputError(fmt::format("{} must be a whole number up to {}", key, most));
    }
    return value.get<std::int64_t>();
  }

  std::int64_t required(const char* key, std::int64_t most = 10'000'000) const {
    if (const auto found = count(key, most)) return *found;
    throw InputError(fmt::format("it has no {}; give the model's dimensions in place of `config`", key));
  }

  void read_precision() {
    const nlohmann::json quantization = member(file_, "quantization_config");
    const nlohmann::json method = member(quantization, "quant_method");
    if (method == "fp8" || method == "fbgemm_fp8") {
      model_.precision = Transformer::Precision::fp8;
    } else if (!quantization.is_null()) {
      model_.caveats.emplace_back("its quantization is not known, so it is taken as BF16 unless `precision` is given");
    }
  }

  void read_attention() {
    model_.heads = required("num_attention_heads");
    model_.kv_rank = count("kv_lora_rank").value_or(0);
    model_.value_size = count("v_head_dim");
    if (model_.kv_rank > 0) {
      model_.head_size = required("qk_nope_head_dim");
      model_.q_rank = count("q_lora_rank").value_or(0);
      model_.rope_size = count("qk_rope_head_dim").value_or(0);
    } else {
      model_.head_size = count("head_dim");
      model_.kv_heads = count("num_key_value_heads");
    }
    if (count("sliding_window") && member(config_, "use_sliding_window") != false) {
      model_.caveats.emplace_back("its sliding window is left out, so attention spans the whole sequence");
    }
  }

  void read_experts() {
    for (const char* key : {"num_local_experts", "num_experts", "n_routed_experts"}) {
      model_.experts = count(key, 10'000).value_or(model_.experts);
    }
    if (model_.experts == 1) return refuse_unknown_experts();
    model_.top_k = required("num_experts_per_tok", model_.experts);
    model_.expert_ffn = count("moe_intermediate_size");
    const std::int64_t shared_width = count("shared_expert_intermediate_size").value_or(0);
    model_.shared_experts =
        count("n_shared_experts", 10'000).value_or(divide_up(shared_width, model_.expert_ffn.value_or(*model_.ffn)));
    const bool limits_groups = count("topk_group") < count("n_group") && member(config_, "topk_method") != "greedy";
    if (limits_groups) model_.node_limit = count("topk_group", 10'000).value_or(0);
    count_dense_layers();
  }

  void refuse_unknown_experts() const {
    for (const auto& item : config_.items()) {
      if (item.key().find("expert") == std::string::npos || !item.value().is_number() || item.value() <= 1) continue;
      throw InputError(
          fmt::format("it has {}, but no count of experts that we know; give the model's dimensions in "
                      "place of `config`",
                      cite(item.key())));
    }
  }

  void count_dense_layers() {
    const nlohmann::json listed = member(config_, "mlp_only_layers");
    bool are_all_first = true;
    for (std::int64_t layer = 0; layer < model_.layers; ++layer) {
      const bool is_dense = layer < count("first_k_dense_replace").value_or(0) ||
                            layer % count("moe_layer_freq").value_or(1) != 0 ||
                            (layer + 1) % count("decoder_sparse_step").value_or(1) != 0 ||
                            std::find(listed.begin(), listed.end(), layer) != listed.end();
      if (is_dense && model_.dense_layers++ != layer) are_all_first = false;
    }
    if (!are_all_first) {
      model_.caveats.emplace_back("its dense layers lie among the others, but are simulated as the first");
    }
  }

  const nlohmann::json& config_;
  const nlohmann::json& file_;
  Transformer model_;
};

}  // namespace

Transformer read_model_config(const std::filesystem::path& file) {
  try {
    const auto shallow = [](int depth, nlohmann::json::parse_event_t /*event*/, nlohmann::json& /*value*/) {
      if (constexpr int deepest = 32; depth > deepest) throw InputError("it is nested too deeply");
      return true;
    };
    return ModelConfigReader(nlohmann::json::parse(read_text(file), shallow, true, true)).read();
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", file.string(), error.what()));
  } catch (const nlohmann::json::exception& error) {
    const std::string_view message = error.what();
    throw InputError(fmt::format("{} is not valid JSON: {}", file.string(),
                                 printable(std::string(message.substr(message.find("] ") + 2, 200)))));
  }
}

}  // namespace fabricsim
