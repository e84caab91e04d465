#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <thread>
#include <vector>

namespace fabricsim {

/// Threads that do short pieces of work together, many times a millisecond. The caller is member 0.
class ThreadPool {
 public:
  using Work = std::function<void(std::size_t member)>;

  explicit ThreadPool(std::size_t members);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  /// Has each member call `work`, and waits for all. Rethrows what one of them threw.
  void run(const Work& work);

 private:
  void serve(std::size_t member);
  void attempt(std::size_t member);

  const Work* work_ = nullptr;  ///< None dismisses the threads.
  std::atomic<unsigned> round_ = 0;
  std::atomic<unsigned> busy_ = 0;
  std::vector<std::exception_ptr> failures_;
  std::vector<std::jthread> threads_;
};

}  // namespace fabricsim
