#pragma once

#include <span>

namespace fabricsim {

/// Starts to bring an array into the cache, so that its misses overlap.
template <class Array>
void prefetch(const Array& array) {
  const std::span<const std::byte> bytes = std::as_bytes(std::span(array));
  for (std::size_t at = 0; at < bytes.size(); at += 64) __builtin_prefetch(&bytes[at]);
}

}  // namespace fabricsim
