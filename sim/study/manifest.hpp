#pragma once

#include <ostream>

#include "study/study.hpp"

namespace fabricsim {

inline constexpr int result_format_version = 1;

struct Provenance {
  std::string title;
  std::string command;  ///< For a shell.
};

/// Writes run.json: how the results came about.
void write_manifest(std::ostream& out, const Study& study, const std::vector<Run>& runs, const Provenance& provenance);

bool has_complete_results(const std::filesystem::path& folder);

}  // namespace fabricsim
