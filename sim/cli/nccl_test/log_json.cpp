// What nccl-tests writes under -J (src/util.cu).

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "cli/nccl_test/log.hpp"
#include "cli/nccl_test/log_settings.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

namespace fabricsim {
namespace {

using nlohmann::json;

/// With keys that may be missing or null.
template <class T>
T member(const json& object, const char* key, const T& usual) {
  return object.contains(key) && !object[key].is_null() ? object[key].get<T>() : usual;
}

/// Some versions list only each process's first GPU.
void list_all_gpus(LoggedRun& run, int per_process) {
  constexpr int most_ranks = 1'000'000;
  for (auto [rank, device] : std::map(run.devices)) {
    if (rank % per_process != 0 || rank > most_ranks || device.index > most_ranks) continue;
    for (int next = 1; next < per_process; ++next) {
      ++device.index;
      run.devices.try_emplace(rank + next, device);
    }
  }
}

LoggedRun read_setup(const json& file) {
  LoggedRun run;
  run.has_ended = true;
  const json config = member(file, "config", json::object());
  for (const json& device : member(config, "devices", json::array())) {
    run.devices[device.at("rank").get<int>()] = {
        member(device, "group", 0), device.at("hostname").get<std::string>(), member(device, "device", 0),
        member<std::string>(device, "device_info", ""), member<std::string>(device, "device_hex", "")};
  }
  if (!run.devices.empty() && run.devices.begin()->first < 0) throw InputError("a rank is below 0");
  run.gpus_per_thread = member(config, "ngpus", 0);
  list_all_gpus(run, std::clamp(run.gpus_per_thread, 1, 128) * std::clamp(member(config, "nthreads", 1), 1, 128));
  if (const auto arguments = member(file, "args", std::vector<std::string>{}); !arguments.empty()) {
    run.program = arguments[0];
    run.unmodelled = unmodelled_flags(arguments);
  }
  if (member(config, "graph", 0) > 0) run.unmodelled.insert("-G");
  if (member(config, "aggregated_iterations", 1) > 1) run.unmodelled.insert("-m");
  for (const std::string& variable : member(file, "env", std::vector<std::string>{})) {
    if (variable.starts_with("NCCL_") && variable.find('=') != std::string::npos) run.variables.push_back(variable);
  }
  run.failed_check = member(member(file, "out_of_bounds", json::object()), "count", 0) > 0;
  return run;
}

LoggedRow read_result(const json& result, LoggedRun& run) {
  LoggedRow row;
  row.size = result.at("size").get<Bytes>();
  row.count = member<std::int64_t>(result, "count", 0);
  row.type = member<std::string>(result, "type", "float");
  row.reduction = trim(member<std::string>(result, "redop", ""));
  if (row.reduction == "none") row.reduction.clear();
  const json root = member(result, "root", json(-1));
  row.root =
      root.is_string() ? static_cast<int>(std::strtol(root.get<std::string>().c_str(), nullptr, 10)) : root.get<int>();
  for (const char* key : {"out_of_place", "in_place"}) {
    const json half = member(result, key, json::object());
    run.has_cpu_times = run.has_cpu_times || half.contains("cpu_time");
    if (member(half, "time", 0.0) <= 0) continue;
    const double wrong = member(half, "nwrong", -1.0);
    row.halves.push_back({half["time"].get<double>(), member(half, "alg_bw", 0.0), member(half, "bus_bw", 0.0),
                          wrong < 0 ? std::nullopt : std::optional(wrong)});
  }
  return row;
}

}  // namespace

std::vector<LoggedRun> read_json_log(const std::string& text) {
  std::vector<LoggedRun> runs;
  std::istringstream in(text);
  try {
    // Files may have been joined end to end.
    for (json file; !(in >> std::ws).eof() && in >> file;) {
      const LoggedRun setup = read_setup(file);
      runs.push_back(setup);
      for (const json& result : file.at("results")) {
        LoggedRow row = read_result(result, runs.back());
        if (starts_table(runs.back(), row)) runs.push_back(setup);
        runs.back().rows.push_back(std::move(row));
      }
    }
  } catch (const json::exception& error) {
    const std::string reason = error.what();
    throw InputError(fmt::format("this is cut short, or is not the JSON of nccl-tests' -J:{}",
                                 printable(reason.substr(reason.find(']') + 1, 200))));
  }
  return runs;
}

}  // namespace fabricsim
