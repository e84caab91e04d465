#pragma once

#include <filesystem>
#include <optional>
#include <set>

#include "cli/terminal.hpp"

namespace fabricsim {

/// What was given, but does not reach the simulation.
struct LeftOut {
  std::set<std::string> idle;        ///< It cannot change a time.
  std::set<std::string> unmodelled;  ///< It may change a real one.
};

struct NcclTestOptions {
  std::vector<std::string> words;  ///< The collective, and NAME=value settings.
  LeftOut left_out;

  // nccl-tests' own.
  std::optional<std::string> min_bytes;
  std::optional<std::string> max_bytes;
  std::string step_bytes = "1M";
  std::int64_t step_factor = 1;
  std::optional<int> gpus_per_thread;
  int threads = 1;
  std::optional<int> iterations;
  int warm_ups = 1;
  int checks = 1;
  std::string type = "float";
  std::string reduction = "sum";
  int root = 0;
  std::optional<std::filesystem::path> json;

  std::optional<std::string> topology;
  std::optional<std::string> host;
  std::optional<int> hosts;
  std::optional<int> processes_per_host;
  std::optional<int> processes;         ///< In all, if a launcher says only that.
  std::vector<std::string> host_names;  ///< If a launcher lists them.
  bool has_unseen_hosts = false;        ///< A launcher takes them from a file or from its allocation.
  std::optional<std::string> transport;
  std::optional<std::string> fidelity;
  std::vector<std::string> assignments;
  std::optional<std::filesystem::path> log;
  bool skips_suspects = false;
  std::filesystem::path output = "results/nccl-test";
};

ExitStatus nccl_test_command(const NcclTestOptions& options);

}  // namespace fabricsim
