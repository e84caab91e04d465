#include <fmt/core.h>

#include "main/command_line.hpp"

namespace fabricsim {

void add_nccl_test_options(CLI::App& command, NcclTestOptions& options) {
  const auto counts = [](int least, int most) { return CLI::Range(least, most).description(""); };
  command.add_option("collective", options.words, "Such as all_reduce, then any NCCL_NAME=value settings")
      ->required()
      ->type_name("");
  command.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  command
      .add_option("--topology", options.topology, "A topology's file or name, or a scenario (default: rail-optimised)")
      ->type_name("TOPOLOGY");
  command.add_option("--host", options.host, "The servers' kind (default: h100)");
  command.add_option("--hosts", options.hosts, "How many take part (default: all)")->check(counts(1, 1'000'000));
  command.add_option("--ppn", options.processes_per_host, "Processes on each, as mpirun would start")
      ->check(counts(1, 128));
  command.add_option("--transport", options.transport, "Its kind (default: rocev2)");
  command.add_option("--fidelity", options.fidelity, "flow (the default), sampled or packet")
      ->type_name("flow|sampled|packet")
      ->check(CLI::IsMember({"flow", "sampled", "packet"}).description(""));
  command.add_option("--compare", options.log, "A log of the real test, to set against the simulation")
      ->type_name("LOG");
  command.add_option("--output", options.output, "The comparison's folder (default: results/nccl-test)")
      ->type_name("DIR");

  command.option_defaults()->group("As in nccl-tests");
  command.add_option("-b,--minbytes", options.min_bytes, "The smallest size (default: 32M)");
  command.add_option("-e,--maxbytes", options.max_bytes, "The largest size (default: 32M)");
  command.add_option("-i,--stepbytes", options.step_bytes, "What is added to each size for the next (default: 1M)");
  command.add_option("-f,--stepfactor", options.step_factor, "Or what it is multiplied by")
      ->check(counts(1, 1'000'000));
  command.add_option("-g,--ngpus", options.gpus_per_thread, "GPUs per thread (default: all of a host's)")
      ->check(counts(1, 128));
  command.add_option("-t,--nthreads", options.threads, "Threads per process")->check(counts(1, 128));
  command.add_option("-n,--iters", options.iterations, "Iterations (default: 20, or 1 at packet fidelity)");
  command.add_option("-d,--datatype", options.type, "The elements' type (default: float)");
  command.add_option("-o,--op", options.reduction, "The reduction, which does not change the time")
      ->check(CLI::IsMember({"sum", "prod", "min", "max", "avg", "mulsum"}).description(""));
  command.add_option("-r,--root", options.root, "The rank that broadcasts");
  command.add_option("-w,--warmup_iters", options.warm_ups, "Printed only: a simulation needs none")
      ->check(counts(0, 1'000'000));
  command.add_option("-c,--check", options.checks, "With 0, #wrong reads N/A")->check(counts(0, 1'000'000));
  command.add_option("-m,--agg_iters", "Only 1")->check(counts(1, 1));
  for (const char* flag : {"-a,--average", "-z,--blocking", "-G,--cudagraph", "-R,--local_register",
                           "-p,--parallel_init", "-T,--timeout", "-y,--stream_null", "-C,--report_cputime"}) {
    command.add_option_function<int>(
        flag, [flag](int /*value*/) { warn(fmt::format("{:.2} does not change a simulated time", flag)); },
        "Has no effect");
  }
}

}  // namespace fabricsim
