#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>

#include "workload/nccl/settings.hpp"

namespace fabricsim {

/// One row of nccl-tests' table.
struct LoggedRow {
  /// Out of place, or in place.
  struct Half {
    double microseconds;
    double algbw;
    double busbw;
    std::optional<double> wrong{};  ///< Nothing if it was not checked.
  };

  int line = 0;
  Bytes size = 0;
  std::int64_t count = 0;
  std::string type;
  std::string reduction;  ///< Empty if there is none.
  int root = -1;
  std::vector<Half> halves;  ///< Fewer than two if it was cut.
};

/// One table, with what the log says about the run that printed it.
struct LoggedRun {
  struct Device {
    int group = 0;
    std::string host;
    int index = 0;
    std::string gpu;
    std::string bus{};  ///< Its PCI address.
  };

  int line = 0;
  std::string program;            ///< Such as all_reduce_perf, if the run names itself.
  std::string mentioned_program;  ///< The last one that the lines above it name.
  std::map<int, Device> devices;  ///< By rank.
  bool may_have_more_ranks = false;
  int gpus_per_thread = 0;  ///< 0 if its first line is missing.
  std::vector<std::string> variables;
  std::set<std::string> unmodelled;  ///< Flags that change real times.
  int fewest_nics = 0;               ///< That any process says it uses; 0 if none says.
  bool uses_sockets = false;
  std::vector<LoggedRow> rows;
  std::string failure;  ///< The first line in which the test says that it failed.
  bool has_cpu_times = false;
  bool failed_check = false;
  bool has_ended = false;
};

/// From text, or the JSON of -J. Throws InputError if the file cannot be read or has no rows.
std::vector<LoggedRun> read_nccl_log(const std::filesystem::path& file);

/// Throws InputError.
std::vector<LoggedRun> read_json_log(const std::string& text);

/// Whether a row begins another table, as under `-d all` or `-N 2`.
bool starts_table(const LoggedRun& run, const LoggedRow& row);

}  // namespace fabricsim
