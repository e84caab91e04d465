#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <thread>
#include <vector>

namespace fabricsim {

/// Threads that do short pieces of work together, many times a millisecond. The caller is thread 0.
class ThreadPool {
 public:
  using Work = std::function<void(std::size_t thread)>;

  explicit ThreadPool(std::size_t threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  /// Has each thread call `work`, and waits for all. Rethrows what one of them threw.
  void run(const Work& work);

 private:
  void run_worker(std::size_t thread);
  void run_and_catch(std::size_t thread);

  const Work* work_ = nullptr;  ///< Null tells the threads to exit.
  std::atomic<unsigned> round_ = 0;
  std::atomic<unsigned> busy_ = 0;
  std::vector<std::exception_ptr> failures_;
  std::vector<std::jthread> threads_;
};

}  // namespace fabricsim
