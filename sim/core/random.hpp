#pragma once

#include <cmath>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace fabricsim {

/// The SplitMix64 finaliser (Steele, Lea and Flood, 2014).
constexpr std::uint64_t scramble(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31U);
}

/// Maps a hash evenly onto [0, count).
constexpr std::uint32_t pick(std::uint64_t hash, std::size_t count) {
  return static_cast<std::uint32_t>(((hash >> 32U) * count) >> 32U);
}

/// A SplitMix64 stream. The standard library's distributions differ between its versions, and results must not.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(scramble(seed + step)) {}

  /// An independent stream, so that what one part draws never shifts another's draws.
  Random stream(std::string_view purpose, std::uint64_t index = 0) const {
    std::uint64_t seed = state_;
    for (const char letter : purpose) seed = scramble(seed + static_cast<unsigned char>(letter));
    return Random(seed + scramble(index));
  }

  std::uint64_t bits() { return scramble(state_ += step); }
  std::uint32_t below(std::size_t count) { return pick(bits(), count); }
  double uniform() { return static_cast<double>(bits() >> 11U) * 0x1p-53; }
  bool chance(double probability) { return uniform() < probability; }
  double exponential(double mean) { return -mean * std::log1p(-uniform()); }

  template <class T>
  void shuffle(std::vector<T>& items) {
    for (std::size_t left = items.size(); left > 1; --left) std::swap(items[left - 1], items[below(left)]);
  }

 private:
  static constexpr std::uint64_t step = 0x9e3779b97f4a7c15U;
  std::uint64_t state_;
};

}  // namespace fabricsim
