#pragma once

#include "import/readers.hpp"
#include "scenario/limits.hpp"
#include "workload/flow_traffic.hpp"

namespace fabricsim::importing {

/// The flows of one file, on their way to becoming a job.
class FlowList {
 public:
  /// Each takes up to ten of a scenario's values.
  static constexpr std::int64_t most_flows = most_values / 10;
  static constexpr std::int64_t usual_class = 3;

  struct Row {
    Word word;  ///< Where the file has it.
    std::string from;
    std::string to;
    std::int64_t priority = usual_class;
  };

  FlowList(Source& source, ImportState& state) : source_(source), state_(state) {}

  // Each returns the scenario's name for an end of a flow, or records an error.
  /// By its number in the topology file, where switches have numbers too.
  std::optional<std::string> node(const Word& word, const std::string& key);
  /// By its position among the NICs.
  std::optional<std::string> endpoint(const Word& word, const std::string& key);
  std::optional<std::string> host(const Word& word, const std::string& key, std::int64_t number,
                                  std::optional<std::int64_t> nic);

  /// The flow's own `from` and `to` are not used.
  void add(Row row, Flow flow);
  std::vector<Flow>& flows() { return flows_; }
  const Row& row(std::size_t index) const { return rows_[index]; }

  /// Adds a job for each priority class, without the flows that would never start.
  void finish();

 private:
  std::optional<std::string> nic_name(const Word& word, const std::string& key, std::int64_t nic);
  void simplify_signals(const std::vector<std::uint32_t>& kept);
  Entry write(std::uint32_t index, Time job_start) const;
  void add_job(const std::vector<std::uint32_t>& members, std::int64_t priority, bool is_only_job);

  Source& source_;
  ImportState& state_;
  std::vector<Row> rows_;
  std::vector<Flow> flows_;
};

}  // namespace fabricsim::importing
