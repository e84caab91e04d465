#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "cli/commands.hpp"

namespace fabricsim {
namespace {

void add_assignments(CLI::App& command, std::vector<std::string>& assignments) {
  command.add_option("--set", assignments, "Change a dotted key; may be repeated")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
}

void add_study_options(CLI::App& command, StudyOptions& options) {
  command.add_option("scenario", options.file, "A YAML file")->required()->type_name("");
  add_assignments(command, options.assignments);
  command.add_option("--design", options.designs, "Only this design; may be repeated")
      ->type_name("NAME")
      ->allow_extra_args(false);
}

int dispatch(int argc, char** argv) {
  CLI::App app("A packet-level simulator of AI-cluster networks.", "fabricsim");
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
  CLI::App* const report = app.add_subcommand("report", "Draw the charts of saved results");
  report->footer("Example: fabricsim report results/spine-drop");
  report->add_option("folder", report_folder, "A folder that `run` wrote")->required()->type_name("");

  const CLI::App* const settings =
      app.add_subcommand("settings", "Print every scenario key, with its default and meaning");

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? exit_ok : exit_bad_input;
  }
  if (run->parsed()) return run_command(run_options);
  if (check->parsed()) return check_command(check_options);
  if (topology->parsed()) return topology_command(topology_options);
  if (report->parsed()) return report_command(report_folder);
  if (settings->parsed()) return settings_command();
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
