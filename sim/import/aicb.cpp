// The workload file that AICB writes for SimAI (aliyun/SimAI): the layers of one pipeline stage, for one step.

#include <fmt/core.h>

#include "core/text.hpp"
#include "import/aicb_job.hpp"
#include "scenario/reader.hpp"

namespace fabricsim::importing {
namespace {

class AicbWorkload {
 public:
  AicbWorkload(Source& source, ImportState& state)
      : source_(source), state_(state), header_(source.next_words(":=")), job_(source, state, header_[0]) {}

  void read() {
    read_header();
    const Words second = source_.next_words();
    if (second.size() != 1) {
      source_.abandon(second.empty() ? header_[0] : second[0], "rows", "the second line must be the number of rows");
    }
    const auto declared = source_.count(second[0], "rows", 1, AicbJob::most_rows);
    for (std::int64_t row = 0; row < declared.value_or(0); ++row) {
      const Words words = source_.next_words();
      if (words.empty()) {
        const std::string shortfall = fmt::format("{} are declared, but the file ends after {}", *declared, row);
        if (row == 0) source_.abandon(second[0], "rows", shortfall);
        // One of AICB's own files is like this.
        state_.builder.warn(source_.mark(second[0]), shortfall + " rows; if it was cut short, the rest are missing");
        break;
      }
      read_row(words);
    }
    source_.abandon_if_wrong();
    if (const Words spare = source_.next_words(); !spare.empty()) {
      state_.builder.warn(source_.mark(spare[0]), fmt::format("what follows the {} declared is left out, as in SimAI",
                                                              counted(*declared, "row")));
    }
    job_.finish();
  }

 private:
  void read_header() {
    static const std::vector<std::string> known{"model_parallel_NPU_group",
                                                "ep",
                                                "pp",
                                                "vpp",
                                                "ga",
                                                "all_gpus",
                                                "checkpoints",
                                                "checkpoint_initiates",
                                                "pp_comm",
                                                "mode",
                                                "expert_parallel_npu_group"};
    if (!match_word(header_[0].text, {"HYBRID_TRANSFORMER_FWD_IN_BCKWD", "HYBRID_TRANSFORMER", "MICRO"})) {
      source_.abandon(header_[0], "policy",
                      fmt::format("{} cannot be imported; AICB's HYBRID_TRANSFORMER_FWD_IN_BCKWD and MICRO can",
                                  cite(header_[0].text)));
    }
    for (std::size_t at = 1; at < header_.size(); at += 2) {
      const Word& word = header_[at];
      const std::optional<std::string> key = match_word(word.text, known);
      if (!key) {
        at = skip_unknown_key(at, known);
        continue;
      }
      if (at + 1 == header_.size()) source_.abandon(word, *key, "a value must follow");
      const bool lists_layers = key->starts_with("checkpoint");
      const bool may_be_zero = lists_layers || key == "pp_comm" || key == "vpp" || key == "ga" || key == "mode";
      const auto value =
          source_.count(header_[at + 1], *key, may_be_zero ? 0 : 1, key == "pp_comm" ? 65536 * GiB : most_nodes);
      if (!job_.sizes.emplace(*key, value.value_or(1)).second) source_.error(word, *key, "duplicate key; give it once");
      if (!lists_layers || !(value > 0)) continue;
      state_.builder.warn(source_.mark(word), "recomputing from checkpoints in the backward pass is left out");
      while (at + 2 < header_.size() && is_digits(header_[at + 2].text)) ++at;
    }
  }

  /// SimAI skips them all, but a misspelt key would change the job. Returns the place before its last value.
  std::size_t skip_unknown_key(std::size_t at, const std::vector<std::string>& known) {
    const Word& word = header_[at];
    if (looks_numeric(word.text) || (word.text.size() > 4 && closest(word.text, known))) {
      source_.abandon(word, "", fmt::format("unknown key {}; {}", cite(word.text), suggest(word.text, known)));
    }
    state_.builder.warn(source_.mark(word), fmt::format("the key {} is left out, as in SimAI", cite(word.text)));
    if (at + 1 < header_.size() && match_word(header_[at + 1].text, known)) return at - 1;
    while (at + 2 < header_.size() && looks_numeric(header_[at + 2].text)) ++at;
    return at;
  }

  /// ALLGATHER_DP_EP is {"all-gather", "expert-dp"}.
  std::optional<std::pair<std::string, std::string>> read_collective(const Word& word, const std::string& key) {
    for (const char* collective : {"all-reduce", "all-gather", "reduce-scatter", "all-to-all", "broadcast"}) {
      for (const auto& [suffix, group] : {std::pair("", ""), {"_EP", "ep"}, {"_DP_EP", "expert-dp"}}) {
        if (match_word(word.text, {std::string(collective) + suffix})) return std::pair(collective, group);
      }
    }
    if (lower_case(word.text) != "none") {
      source_.error(word, key,
                    fmt::format("unknown collective {}; write NONE, or ALLREDUCE, ALLGATHER, REDUCESCATTER, "
                                "ALLTOALL or BROADCAST, perhaps with _EP or _DP_EP",
                                cite(word.text)));
    }
    return std::nullopt;
  }

  void read_row(const Words& words) {
    if (!source_.has_fields(words,
                            "name dependency forward_ns collective bytes backward_ns collective bytes "
                            "weights_ns collective bytes update_ns")) {
      return;
    }
    const Mark mark = source_.mark(words[0]);
    if (source_.count(words[1], "dependency", -1, most_nodes) > -1) {
      state_.builder.warn(source_.mark(words[1]), "dependencies are left out, as in SimAI; layers run in order");
    }
    Entry layer = map_entry(mark, {});
    bool communicates = false;
    for (std::size_t at = 2; const char* part : {"forward", "backward", "weights"}) {
      const Time compute = source_.time(words[at], part, latest_start, "ns").value_or(Time{});
      const auto collective = read_collective(words[at + 1], part);
      const Bytes size = source_.size(words[at + 2], part, 0).value_or(0);
      at += 3;
      if (!collective || size == 0) {
        if (compute > 0s) layer.put(text_entry(mark, show(compute), part));
        continue;
      }
      communicates = true;
      const std::string usual_group = std::string_view(part) == "weights" ? "dp" : "tp";
      job_.count_collective(collective->second.empty() ? usual_group : collective->second);
      layer.put(list_entry(
          mark,
          {text_entry(mark, show(compute)), text_entry(mark, collective->first), text_entry(mark, show_size(size))},
          part));
      if (!collective->second.empty()) layer.children.back().children.push_back(text_entry(mark, collective->second));
    }
    const auto update = source_.time(words.back(), "update", latest_start, "ns");
    if (communicates && update > 0s) layer.put(text_entry(mark, show(*update), "update"));
    job_.add_layer(words[0].text, std::move(layer));
  }

  Source& source_;
  ImportState& state_;
  Words header_;
  AicbJob job_;
};

}  // namespace

void read_aicb_workload(Source& source, ImportState& state) { AicbWorkload(source, state).read(); }

}  // namespace fabricsim::importing
