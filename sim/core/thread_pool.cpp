#include "core/thread_pool.hpp"

#include <utility>

namespace fabricsim {
namespace {

/// Waking a sleeping thread takes longer than most pieces of work, so this spins for a while first.
void await_change(const std::atomic<unsigned>& value, unsigned old) {
  for (int spins = 0; spins < 1000 && value == old; ++spins) std::this_thread::yield();
  value.wait(old);
}

}  // namespace

ThreadPool::ThreadPool(std::size_t threads) {
  failures_.resize(threads);
  for (std::size_t thread = 1; thread < threads; ++thread) {
    threads_.emplace_back([this, thread] { run_worker(thread); });
  }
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
  run_and_catch(0);
  for (unsigned busy = busy_; busy != 0; busy = busy_) await_change(busy_, busy);
  for (std::exception_ptr& failure : failures_) {
    if (failure) std::rethrow_exception(std::exchange(failure, nullptr));
  }
}

void ThreadPool::run_worker(std::size_t thread) {
  for (unsigned round = 0;; ++round) {
    await_change(round_, round);
    if (work_ == nullptr) return;
    run_and_catch(thread);
    if (--busy_ == 0) busy_.notify_one();
  }
}

void ThreadPool::run_and_catch(std::size_t thread) {
  try {
    (*work_)(thread);
  } catch (...) {
    failures_[thread] = std::current_exception();
  }
}

}  // namespace fabricsim
