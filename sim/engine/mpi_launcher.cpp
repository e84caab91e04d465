// Does what smpirun does, on our platform.

#include <fmt/core.h>
#include <smpi/smpi.h>
#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <simgrid/s4u/Engine.hpp>
#include <sstream>
#include <utility>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "engine/launcher.hpp"
#include "engine/platform.hpp"

namespace fabricsim {
namespace {

/// SMPI wants files; these leave nothing behind if the program crashes.
std::string path_of_memory_file(const std::string& text) {
  std::string path = fmt::format("/proc/self/fd/{}", memfd_create("smpi", MFD_CLOEXEC));
  if (!(std::ofstream(path) << text << std::flush)) throw std::system_error(errno, std::generic_category(), path);
  return path;
}

std::vector<std::string> smpi_configuration(const Launch& launch) {
  std::string host_of_each_rank;
  for (const HostId host : launch.program.hosts) {
    for (int rank = 0; rank < launch.program.ranks_per_host; ++rank) host_of_each_rank += fmt::format("host{}\n", host);
  }
  // SMPI's own 100 us for a poll that finds nothing is twenty round trips here.
  constexpr double poll_seconds = 100e-9;
  return {"smpi/hostfile:" + path_of_memory_file(host_of_each_rank), "smpi/privatization:dlopen",
          "smpi/init:1e-9",  // For ProgramRunner.
          "smpi/tmpdir:" + std::filesystem::temp_directory_path().string(),
          // SimGrid's own choices are naive, and its copies of MPICH's and Intel's give wrong data or deadlock for some
          // counts of ranks. So do four of Open MPI's.
          "smpi/coll-selector:ompi", "smpi/reduce:binomial", "smpi/alltoall:basic_linear",
          "smpi/alltoallv:ompi_basic_linear",
          fmt::format("smpi/simulate-computation:{}", launch.program.measures_computation ? "yes" : "no"),
          fmt::format("smpi/host-speed:{}f", Platform::flops_of(launch.server)), "smpi/grow-injected-times:no",
          fmt::format("smpi/test:{}", poll_seconds), fmt::format("smpi/iprobe:{}", poll_seconds)};
}

int run_mpi(const std::vector<std::string>& command, const Launch& launch) {
  // SMPI makes the engine and reads a platform file. That file is empty, and ours is built when it has been read.
  bool is_set_up = false;
  s4u::Engine::on_platform_created_cb([&] {
    if (!std::exchange(is_set_up, true)) launch.set_up(*s4u::Engine::get_instance());
  });
  std::vector<std::string> words{
      command.front(),
      path_of_memory_file(R"(<?xml version="1.0"?><!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">)"
                          R"(<platform version="4.1"></platform>)"),
      "--log=root.thresh:warning"};
  for (const auto& settings : {Platform::configuration(true), smpi_configuration(launch)}) {
    for (const std::string& setting : settings) words.push_back("--cfg=" + setting);
  }
  // As with smpirun, the command line can set SimGrid's options. The rest, --help included, are the program's.
  std::vector<std::string> own{"--"};
  for (const std::string& word : command | std::views::drop(1)) {
    (word.starts_with("--cfg=") || word.starts_with("--log=") ? words : own).push_back(word);
  }
  words.insert(words.end(), own.begin(), own.end());
  words.insert(words.end(), launch.program.args.begin(), launch.program.args.end());

  std::vector<char*> argv;
  std::ranges::transform(words, std::back_inserter(argv), [](std::string& word) { return word.data(); });
  argv.push_back(nullptr);
  setenv("GFORTRAN_UNBUFFERED_PRECONNECTED", "y", 0);  // Or a crash would lose what a Fortran program had printed.
  try {
    return smpi_main(command.front().c_str(), static_cast<int>(words.size()), argv.data());
  } catch (const std::exception& error) {
    if (is_set_up) throw;
    throw InputError("SimGrid refused the command line: " + split(error.what(), "\n").front());
  }
}

}  // namespace

Launcher make_mpi_launcher(std::vector<std::string> command) {
  const std::string name = command.front();
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(name, ignored)) throw InputError(fmt::format("there is no program {}", name));
  std::ostringstream bytes;
  bytes << std::ifstream(name, std::ios::binary).rdbuf();
  // smpicc makes a shared library, which unlike an executable names no loader.
  if (!bytes.view().starts_with("\177ELF") || bytes.view().substr(0, 4 * KiB).find("/ld-") != std::string::npos) {
    throw InputError(
        fmt::format("{} was not built for SimGrid; build it with smpicc, smpicxx or smpif90, as in "
                    "`smpicc -O2 app.c -o app`",
                    name));
  }
  command.front() = std::filesystem::absolute(name).lexically_normal();
  return [command = std::move(command)](const Launch& launch) { return run_mpi(command, launch); };
}

}  // namespace fabricsim
