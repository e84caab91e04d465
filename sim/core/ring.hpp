#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <memory>

#include "core/prefetch.hpp"

namespace fabricsim {

/// A growable FIFO. Unlike std::deque it allocates nothing while empty, and a fabric holds millions of them.
template <class T>
class Ring {
 public:
  bool empty() const { return size_ == 0; }
  std::uint32_t size() const { return size_; }

  T& operator[](std::size_t index) { return items_[(head_ + index) & (capacity_ - 1)]; }
  const T& operator[](std::size_t index) const { return items_[(head_ + index) & (capacity_ - 1)]; }
  T& front() { return items_[head_]; }
  const T& front() const { return items_[head_]; }

  void prefetch_front() const { prefetch_object(items_.get() + head_, 1); }

  /// The front, and where the next item will go.
  void prefetch_ends() const {
    prefetch_front();
    if (capacity_ > 0) prefetch_object(&(*this)[size_], 1);
  }

  void push(const T& item) {
    if (size_ == capacity_) grow();
    (*this)[size_++] = item;
  }

  T pop() {
    T item = std::move(front());
    head_ = (head_ + 1) & (capacity_ - 1);
    --size_;
    return item;
  }

  void clear() { size_ = 0; }

 private:
  [[gnu::noinline]] void grow() {
    constexpr std::uint32_t first_capacity = std::bit_floor(std::max<std::size_t>(2, 64 / sizeof(T)));  // A cache line.
    const std::uint32_t capacity = capacity_ == 0 ? first_capacity : 2 * capacity_;
    auto items = std::make_unique<T[]>(capacity);
    for (std::uint32_t index = 0; index < size_; ++index) items[index] = (*this)[index];
    items_ = std::move(items);
    capacity_ = capacity;
    head_ = 0;
  }

  std::unique_ptr<T[]> items_;
  std::uint32_t capacity_ = 0;
  std::uint32_t head_ = 0;
  std::uint32_t size_ = 0;
};

}  // namespace fabricsim
