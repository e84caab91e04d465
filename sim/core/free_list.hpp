#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace fabricsim {

/// One thread's LIFO list of free items. An item may be freed by another thread than took it, so each list passes its
/// surplus to one that all the threads share.
template <class T>
class FreeList {
 public:
  /// Appends newly allocated items to a list. No two calls overlap.
  using Maker = std::function<void(std::vector<T>&)>;

  explicit FreeList(Maker make) : shared_(std::make_shared<SharedList>()) { shared_->make = std::move(make); }
  /// An empty list for another thread, with the same shared list.
  FreeList sibling() const { return FreeList(shared_); }

  T take() {
    if (items_.empty()) refill();
    const T item = items_.back();
    items_.pop_back();
    return item;
  }

  void give(T item) {
    items_.push_back(item);
    if (items_.size() > 4 * batch) spill();
  }

 private:
  static constexpr std::size_t batch = 256;

  struct SharedList {
    std::mutex mutex;
    std::vector<T> items;
    Maker make;
  };

  explicit FreeList(std::shared_ptr<SharedList> shared) : shared_(std::move(shared)) {}

  [[gnu::noinline]] void refill() {
    const std::scoped_lock lock(shared_->mutex);
    std::vector<T>& spare = shared_->items;
    if (spare.empty()) shared_->make(spare);
    const auto first = spare.end() - static_cast<std::ptrdiff_t>(std::min(batch, spare.size()));
    items_.assign(first, spare.end());
    spare.erase(first, spare.end());
  }

  [[gnu::noinline]] void spill() {
    const std::scoped_lock lock(shared_->mutex);
    const auto end = items_.begin() + 2 * batch;
    shared_->items.insert(shared_->items.end(), items_.begin(), end);
    items_.erase(items_.begin(), end);
  }

  std::vector<T> items_;
  std::shared_ptr<SharedList> shared_;
};

}  // namespace fabricsim
