#pragma once

#include <algorithm>
#include <map>

namespace fabricsim {

/// `counts` must not be empty. The greater wins a tie, since faults take rate and cables away.
template <class T>
T most_common(const std::map<T, std::size_t>& counts) {
  return std::ranges::max_element(counts, {}, [](const auto& count) { return std::pair(count.second, count.first); })
      ->first;
}

}  // namespace fabricsim
