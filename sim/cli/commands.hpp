#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cli/terminal.hpp"

namespace fabricsim {

struct StudyOptions {
  std::filesystem::path file;
  std::vector<std::string> assignments;
  std::vector<std::string> designs;

  /// Throws LocatedError.
  Study load() const;
  std::string title(const Study& study) const { return study.scenario().study.title.value_or(file.stem().string()); }
};

struct RunOptions {
  StudyOptions study;
  std::filesystem::path output;
  std::size_t parallel = 0;  ///< 0 for one run per core.
  int threads = 1;
  bool no_charts = false;
  bool strict = false;
  std::string language = "en";
};

struct TopologyOptions {
  std::string file;
  std::vector<std::string> assignments;
  std::filesystem::path output;
  bool dot = false;
};

struct ValidateOptions {
  std::vector<std::string> parts;  ///< Of the names of the scenarios to run, if not all.
  std::filesystem::path output;
};

struct ImportOptions {
  std::vector<std::filesystem::path> files;
  std::vector<std::string> assignments;
  std::filesystem::path output;  ///< Empty for the first file's stem with .yaml, and "-" for stdout.
};

/// The file of that name, or else the bundled scenario. Throws InputError for a bare name that is neither.
std::filesystem::path find_scenario(const std::filesystem::path& name);

/// `parallel` is 0 for one run per core. Returns false if it was interrupted.
bool execute_with_progress(const Study& study, std::vector<Run>& runs, std::size_t parallel);
/// Of what showed only once the runs were done.
void warn_of_results(const Study& study, const std::vector<Run>& runs);

ExitStatus run_command(const RunOptions& options);
ExitStatus check_command(const StudyOptions& options);
ExitStatus topology_command(const TopologyOptions& options);
ExitStatus report_command(const std::filesystem::path& folder, const std::string& language);
ExitStatus list_command();
/// An empty `file` is NAME.yaml.
ExitStatus new_command(const std::string& name, std::filesystem::path file);
ExitStatus import_command(const ImportOptions& options);
ExitStatus validate_command(const ValidateOptions& options);
ExitStatus settings_command();
ExitStatus schema_command();

}  // namespace fabricsim
