#include "study/machine.hpp"

#include <sched.h>

#include <filesystem>
#include <fstream>
#include <limits>

#include "core/text.hpp"

namespace fabricsim {
namespace {

constexpr Bytes unlimited_memory = std::numeric_limits<Bytes>::max();

Bytes memory_figure(std::string_view name) {
  std::ifstream figures("/proc/meminfo");
  for (std::string line; std::getline(figures, line);) {
    if (line.starts_with(name)) return std::stoll(line.substr(name.size())) * KiB;
  }
  return unlimited_memory;
}

/// The lowest limit of the control group and those above it, in either version of the interface.
Bytes group_memory_limit() {
  Bytes lowest = unlimited_memory;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::vector<std::string> fields = split(line, ":");
    if (fields.size() != 3 || (!fields[1].empty() && fields[1] != "memory")) continue;
    std::filesystem::path folder = "/sys/fs/cgroup/" + fields[1];
    for (const std::string& part : split(fields[2], "/")) {
      folder /= part;
      Bytes limit = 0;
      if (std::ifstream(folder / (fields[1].empty() ? "memory.max" : "memory.limit_in_bytes")) >> limit) {
        lowest = std::min(lowest, limit);
      }
    }
  }
  return lowest;
}

}  // namespace

Machine this_machine() {
  cpu_set_t cores;
  const Bytes memory = std::min(memory_figure("MemTotal:"), group_memory_limit());
  return {.cores = sched_getaffinity(0, sizeof cores, &cores) == 0 ? static_cast<std::size_t>(CPU_COUNT(&cores)) : 1,
          .memory = memory,
          .free_memory = std::min(memory, memory_figure("MemAvailable:"))};
}

}  // namespace fabricsim
