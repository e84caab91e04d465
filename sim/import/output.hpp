#pragma once

#include "import/import.hpp"
#include "import/scenario_builder.hpp"

namespace fabricsim::importing {

/// Replaces each long list of flows in `document` with the name of a CSV beside `scenario_file`, and returns the CSVs.
std::vector<ImportedFile> move_long_lists_to_files(Entry& document, const std::filesystem::path& scenario_file);

/// The document as YAML for people to read, with the builder's warnings and comments.
std::string to_commented_yaml(const Entry& document, const ScenarioBuilder& builder, const std::string& heading);

}  // namespace fabricsim::importing
