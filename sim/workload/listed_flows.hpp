#pragma once

#include "workload/job.hpp"

namespace fabricsim {

/// A flow as the user gives it, with its ends and the flows that it waits for still as names.
struct ListedFlow {
  std::string from;
  std::string to;
  Bytes size = 0;
  Time start{};
  std::optional<std::string> name;
  std::vector<std::string> after;
  std::optional<std::string> on_end;
  std::optional<std::string> on_arrival;
  std::optional<std::string> awaits;
  std::optional<std::uint32_t> times;

  /// The keys of an item of `flows`, which are also the columns of a `file`.
  Settings declare();
};

/// An `after` that is no flow's name is a list of names with any of these between them.
inline const std::vector<std::string> flow_name_separators{",", ";", "，", "；", "、"};

struct FlowFile {
  std::vector<ListedFlow> flows;
  std::string digest;  ///< Of its text.
};

/// The `flows` job. An InputError about one of its flows has a key like `flows.7.to` or `file.7.to`.
struct FlowsJob : Job {
  std::vector<ListedFlow> inline_flows;
  std::optional<std::string> file;
  std::shared_ptr<const FlowFile> loaded_file;  ///< The scenario layer reads `file`, once for a whole study.

  std::unique_ptr<Traffic> lay_out(Cluster& cluster, Random random) const override;

 private:
  Settings declare_own() override;
};

}  // namespace fabricsim
