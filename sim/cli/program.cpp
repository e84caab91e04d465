#include "cli/program.hpp"

#include <fmt/core.h>

namespace fabricsim {

Launcher choose_launcher(const Study& study, const RunOptions& options) {
  const std::string offered = options.s4u_launcher ? "s4u" : options.program.empty() ? "" : "mpi";
  bool is_needed = false;
  for (const Case& one : study.cases()) {
    const Experiment::JobPlan* const plan = one.experiment->program();
    if (plan == nullptr) continue;
    is_needed = true;
    if (plan->job->kind == offered) continue;
    throw InputError(
        plan->job->kind == "mpi"
            ? fmt::format("job '{}' is an MPI program, which only the command line can name: fabricsim run {} -- ./app",
                          plan->name, options.study.file.string())
            : fmt::format("job '{}' is an S4U program; run that program itself, which loads the scenario with "
                          "fabricsim::load_platform",
                          plan->name));
  }
  if (offered.empty()) return {};
  // --design may have left out the designs that have it.
  if (!is_needed && study.scenario().designs_left_out.empty()) {
    throw InputError(
        fmt::format("no job of the scenario runs the program; add one, as in jobs: {{app: {{kind: {}}}}}", offered));
  }
  if (offered == "mpi") return make_mpi_launcher(options.program);
  if (options.on_slurm) throw InputError("an S4U program cannot use --slurm; submit the program itself with sbatch");
  if (!options.program.empty()) throw InputError("an S4U program is its own program, and takes no other after --");
  return options.s4u_launcher;
}

}  // namespace fabricsim
