#pragma once

#include "study/study.hpp"

namespace fabricsim {

struct FidelityChoice {
  Fidelity fidelity;
  std::string reason;
};

/// What `auto` makes of these cases, which all get the same so that they can be compared. Unset if they are small
/// enough for packets.
std::optional<FidelityChoice> choose_fidelity(const std::vector<Case*>& cases, std::uint64_t seed);

}  // namespace fabricsim
