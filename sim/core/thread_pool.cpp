#include "core/thread_pool.hpp"

#include <utility>

namespace fabricsim {
namespace {

/// Waking a thread that sleeps takes longer than many a piece of work, so it first looks for a while.
void await_change(const std::atomic<unsigned>& value, unsigned old) {
  for (int looks = 0; looks < 1000 && value == old; ++looks) std::this_thread::yield();
  value.wait(old);
}

}  // namespace

ThreadPool::ThreadPool(std::size_t members) {
  failures_.resize(members);
  for (std::size_t member = 1; member < members; ++member) threads_.emplace_back([this, member] { serve(member); });
}

ThreadPool::~ThreadPool() {
  work_ = nullptr;
  ++round_;
  round_.notify_all();
}

void ThreadPool::run(const Work& work) {
  work_ = &work;
  busy_ = static_cast<unsigned>(threads_.size());
  ++round_;
  round_.notify_all();
  attempt(0);
  for (unsigned busy = busy_; busy != 0; busy = busy_) await_change(busy_, busy);
  for (std::exception_ptr& failure : failures_) {
    if (failure) std::rethrow_exception(std::exchange(failure, nullptr));
  }
}

void ThreadPool::serve(std::size_t member) {
  for (unsigned round = 0;; ++round) {
    await_change(round_, round);
    if (work_ == nullptr) return;
    attempt(member);
    if (--busy_ == 0) busy_.notify_one();
  }
}

void ThreadPool::attempt(std::size_t member) {
  try {
    (*work_)(member);
  } catch (...) {
    failures_[member] = std::current_exception();
  }
}

}  // namespace fabricsim
