// What the results table says of how well its means are known, and of what they lean on.

#pragma once

#include <functional>

#include "study/summary.hpp"

namespace fabricsim {

/// A column that is worked out from all of a job's runs.
struct Column {
  std::string heading;
  std::function<std::string(const Summary::Group&)> cell;
};

/// Those of the seeds, the time's interval and its timer's range that have something to show.
std::vector<Column> uncertainty_columns(const Study& study, const Summary& summary, const Summary& range_ends);

std::string describe_seeds(const StudySettings& settings);

void print_caveats(const Study& study, const std::vector<const Summary::Group*>& groups,
                   const std::vector<Column>& columns);

}  // namespace fabricsim
