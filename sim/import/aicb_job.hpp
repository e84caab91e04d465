#pragma once

#include "import/readers.hpp"

namespace fabricsim::importing {

/// Turns the rows of one of AICB's workloads into a `replay` job.
class AicbJob {
 public:
  static constexpr std::int64_t most_rows = 100'000;

  /// Warnings and errors about the whole job point at `header`.
  AicbJob(Source& source, ImportState& state, Word header)
      : source_(source), state_(state), header_(std::move(header)) {}

  /// Its sizes, by the keys of SimAI's header: model_parallel_NPU_group, ep, pp, all_gpus and so on.
  std::map<std::string, std::int64_t> sizes;

  void add_layer(const std::string& name, Entry layer);
  /// `group` is as a `replay` job names it.
  void count_collective(const std::string& group) { ++collectives_[group]; }
  std::int64_t rows() const { return std::ssize(rows_); }
  /// Adds the job to the scenario.
  void finish();

 private:
  struct Layer {
    std::string name;
    Entry entry;
  };

  std::int64_t given(const std::string& key, std::int64_t usual) const {
    return sizes.contains(key) ? sizes.at(key) : usual;
  }
  std::int64_t count_gpus(std::int64_t group);
  std::vector<Entry> fold_rows(std::vector<std::pair<std::string, std::string>>& names) const;
  std::int64_t expert_ranks(std::int64_t tp);
  void warn_of_lone_ranks(const std::map<std::string, std::int64_t>& ranks);

  Source& source_;
  ImportState& state_;
  Word header_;
  std::map<std::string, std::size_t> collectives_;  ///< By group.
  std::vector<Layer> layers_;                       ///< The distinct ones.
  std::map<std::string, std::size_t> kinds_;
  std::vector<std::size_t> rows_;  ///< Indices into `layers_`.
};

}  // namespace fabricsim::importing
