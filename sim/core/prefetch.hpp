#pragma once

#include <span>

namespace fabricsim {

/// Starts to bring memory into the cache, so that its misses overlap.
inline void prefetch_object(const void* start, std::size_t size) {
#pragma GCC unroll 12
  for (std::size_t at = 0; at < size; at += 64) __builtin_prefetch(static_cast<const char*>(start) + at);
  asm volatile("");  // Or GCC finds that a caller has no effect, and leaves it out.
}

template <class Array>
void prefetch(const Array& array) {
  prefetch_object(array.data(), std::span(array).size_bytes());
}

}  // namespace fabricsim
