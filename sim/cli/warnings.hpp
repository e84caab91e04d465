#pragma once

#include "study/study.hpp"

namespace fabricsim {

/// Of what showed only once the runs were done.
void warn_of_results(const Study& study, const std::vector<Run>& runs);

}  // namespace fabricsim
