#pragma once

#include "study/output_folder.hpp"
#include "study/summary.hpp"

namespace fabricsim {

inline const std::vector<std::string> result_file_names{"summary.csv", "flows.csv", "ports.csv", "run.json"};

/// Writes the runs that have a result.
void write_results(OutputFolder& folder, const Study& study, const std::vector<Run>& runs, const Summary& summary,
                   const std::string& title);

}  // namespace fabricsim
