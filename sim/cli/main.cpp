#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "cli/commands.hpp"
#include "cli/nccl_test/options.hpp"

namespace fabricsim {
namespace {

void add_assignments(CLI::App& command, std::vector<std::string>& assignments) {
  command.add_option("--set", assignments, "Change a dotted key; may be repeated")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
}

void add_study_options(CLI::App& command, StudyOptions& options) {
  command.add_option("scenario", options.file, "A YAML file, or a bundled scenario's name")->required()->type_name("");
  add_assignments(command, options.assignments);
  command.add_option("--design", options.designs, "Only this design; may be repeated")
      ->type_name("NAME")
      ->allow_extra_args(false);
}

void add_language(CLI::App& command, std::string& language) {
  command.add_option("--lang", language, "Of the charts and the report")->check(CLI::IsMember({"en", "zh"}));
}

void add_nccl_test_options(CLI::App& command, NcclTestOptions& options) {
  const auto counts = [](int least, int most) { return CLI::Range(least, most).description(""); };
  command.add_option("collective", options.words, "Such as all_reduce, then any NCCL_NAME=value settings")
      ->required()
      ->type_name("");
  command.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  command.add_option("--topology", options.topology,
                     "A topology's file or name, or a scenario (default: rail-optimised)");
  command.add_option("--host", options.host, "The servers' kind (default: h100)");
  command.add_option("--hosts", options.hosts, "How many take part (default: all)")->check(counts(1, 1'000'000));
  command.add_option("--ppn", options.processes_per_host, "Processes on each, as mpirun would start")
      ->check(counts(1, 128));
  command.add_option("--transport", options.transport, "Its kind (default: rocev2)");
  command.add_option("--fidelity", options.fidelity, "flow (the default) or packet")
      ->check(CLI::IsMember({"flow", "packet"}).description(""));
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

int dispatch(int argc, char** argv) {
  CLI::App app("A simulator of AI-cluster networks.", "fabricsim");
  app.set_version_flag("--version", "fabricsim " FABRICSIM_VERSION);
  app.require_subcommand(0, 1);

  RunOptions run_options;
  CLI::App* const run = app.add_subcommand("run", "Simulate a scenario, print a comparison and draw charts");
  run->footer("Example: fabricsim run scenarios/spine-drop.yaml --set repeats=3 --design MetaRoCE");
  add_study_options(*run, run_options.study);
  run->add_option("-o,--output", run_options.output, "The results' folder (default: results/<scenario>)")
      ->type_name("DIR");
  run->add_option("-j,--jobs", run_options.parallel, "Runs at a time (default: one per core)")
      ->type_name("RUNS")
      ->check(CLI::Range(1, 1000).description(""));
  run->add_option("--threads", run_options.threads, "Most threads for one run; at present a run uses one")
      ->type_name("N")
      ->check(CLI::Range(1, 1000).description(""));
  run->add_flag("--no-charts", run_options.no_charts, "Write only the CSV and JSON files");
  add_language(*run, run_options.language);
  run->add_flag("--strict", run_options.strict, "Exit with 1 if a job fails or deadlocks");

  StudyOptions check_options;
  CLI::App* const check =
      app.add_subcommand("check", "Validate a scenario; print every resolved setting and the estimated cost");
  check->footer("Example: fabricsim check scenarios/spine-drop.yaml --design RoCEv2");
  add_study_options(*check, check_options);

  TopologyOptions topology_options;
  CLI::App* const topology = app.add_subcommand("topology", "Describe and draw a fabric");
  topology->footer("Example: fabricsim topology llama3-24k -o drawing");
  topology->add_option("file", topology_options.file, "A topology file, a scenario, or a bundled topology's name")
      ->required()
      ->type_name("");
  add_assignments(*topology, topology_options.assignments);
  topology->add_option("-o,--output", topology_options.output, "Also write PNG, SVG and DOT drawings here")
      ->type_name("DIR");
  topology->add_flag("--dot", topology_options.dot, "Print Graphviz DOT in place of the description");

  std::filesystem::path report_folder;
  CLI::App* const report = app.add_subcommand("report", "Draw the charts and the report of saved results");
  report->footer("Example: fabricsim report results/spine-drop");
  report->add_option("folder", report_folder, "A folder that `run` wrote")->required()->type_name("");

  std::string report_language = "en";
  add_language(*report, report_language);

  const CLI::App* const list = app.add_subcommand("list", "Show the bundled scenarios");
  std::string new_name;
  std::filesystem::path new_file;
  CLI::App* const copy = app.add_subcommand("new", "Copy a bundled scenario, to edit");
  copy->footer("Example: fabricsim new spine-drop my-question.yaml");
  copy->add_option("name", new_name, "As `list` shows it")->required()->type_name("");
  copy->add_option("file", new_file, "Where to write it (default: NAME.yaml)")->type_name("");

  ImportOptions import_options;
  CLI::App* const importer = app.add_subcommand("import", "Write a scenario from another simulator's files");
  importer->footer("Example: fabricsim import topology.txt flow.txt -o mine.yaml");
  importer->add_option("files", import_options.files, "Of ns-3 RDMA, htsim or SimAI, or a CSV of flows")
      ->required()
      ->type_name("");
  add_assignments(*importer, import_options.assignments);
  importer->add_option("-o,--output", import_options.output, "Where to write it, or - to print it (default: NAME.yaml)")
      ->type_name("FILE");

  NcclTestOptions nccl_test_options;
  CLI::App* const nccl_test = app.add_subcommand("nccl-test", "Print the table that nccl-tests would measure");
  nccl_test->footer("Example: fabricsim nccl-test all_reduce -b 8M -e 8G -f 2 --hosts 4 --host h100 NCCL_ALGO=Ring");
  add_assignments(*nccl_test, nccl_test_options.assignments);
  add_nccl_test_options(*nccl_test, nccl_test_options);

  ValidateOptions validate_options;
  CLI::App* const validate = app.add_subcommand("validate", "Set the validation scenarios against their references");
  validate->footer("Example: fabricsim validate h100 -o results/validation");
  validate->add_option("names", validate_options.parts, "Only the scenarios with one of these in their name")
      ->type_name("");
  validate->add_option("-o,--output", validate_options.output, "Also draw the nccl-tests curves here")
      ->type_name("DIR");

  const CLI::App* const settings =
      app.add_subcommand("settings", "Print every scenario key, with its default and meaning");

  const CLI::App* const schema = app.add_subcommand("schema", "Print a JSON Schema of scenarios, for editors");

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? exit_ok : exit_bad_input;
  }
  if (run->parsed()) return run_command(run_options);
  if (check->parsed()) return check_command(check_options);
  if (topology->parsed()) return topology_command(topology_options);
  if (report->parsed()) return report_command(report_folder, report_language);
  if (list->parsed()) return list_command();
  if (copy->parsed()) return new_command(new_name, new_file);
  if (importer->parsed()) return import_command(import_options);
  if (nccl_test->parsed()) return nccl_test_command(nccl_test_options);
  if (validate->parsed()) return validate_command(validate_options);
  if (settings->parsed()) return settings_command();
  if (schema->parsed()) return schema_command();
  fmt::print(stderr, "{}", app.help());
  return exit_bad_input;
}

int complain(const std::exception& error, ExitStatus status) {
  std::ignore = std::fprintf(stderr, "error: %s\n", error.what());
  return status;
}

}  // namespace
}  // namespace fabricsim

int main(int argc, char** argv) {
  using namespace fabricsim;
  try {
    return dispatch(argc, argv);
  } catch (const LocatedError& error) {
    return complain(error, exit_bad_input);
  } catch (const InputError& error) {
    return complain(error, exit_bad_input);
  } catch (const std::exception& error) {
    return complain(error, exit_failure);
  }
}
