#pragma once

#include "cli/commands.hpp"
#include "study/output_folder.hpp"

namespace fabricsim {

/// Throws InputError, with what to change, if a run should need more than this memory, or else the machine's.
void refuse_what_cannot_fit(const Study& study, std::optional<Bytes> memory);

// These two show their progress, and return false if they were interrupted.

/// Here and now, keeping nothing.
bool execute_with_progress(const Study& study, std::vector<Run>& runs);
/// Takes what runs the folder has kept, and keeps the others as they end.
bool execute_missing(const Study& study, std::vector<Run>& runs, const OutputFolder& folder, const RunOptions& options);

}  // namespace fabricsim
