#include "workload/graph/rank_timeline.hpp"

#include <algorithm>

namespace fabricsim {

std::vector<Span> thin_out(const std::vector<Span>& spans, std::size_t most) {
  if (spans.size() <= most) return spans;
  const Time start = spans.front().start;
  const Time part = (spans.back().end - start) / static_cast<std::int64_t>(most) + Time{1};
  std::vector<Span> thinned;
  std::array<Time, activities> owed{};
  auto span = spans.begin();
  for (Time from = start; from < spans.back().end; from += part) {
    const Time to = std::min(from + part, spans.back().end);
    for (; span != spans.end() && span->start < to; ++span) {
      owed.at(static_cast<std::size_t>(span->activity)) += std::min(span->end, to) - std::max(span->start, from);
      if (span->end > to) break;
    }
    auto* const behind = std::ranges::max_element(owed);
    *behind -= to - from;
    const auto activity = static_cast<Activity>(behind - owed.begin());
    if (thinned.empty() || thinned.back().activity != activity) {
      thinned.push_back({spans.front().rank, activity, from, to});
    }
    thinned.back().end = to;
  }
  return thinned;
}

}  // namespace fabricsim
