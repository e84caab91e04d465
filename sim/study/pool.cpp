#include "study/pool.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <list>

#include "study/child.hpp"
#include "study/machine.hpp"
#include "study/signals.hpp"

namespace fabricsim {
namespace {

/// A number that a child writes and its parent reads.
using SharedNumber = std::shared_ptr<std::atomic<double>>;

SharedNumber make_shared_number() {
  void* const page =
      mmap(nullptr, sizeof(std::atomic<double>), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) throw std::bad_alloc();
  return {new (page) std::atomic<double>(0), [](std::atomic<double>* number) { munmap(number, sizeof *number); }};
}

struct Running {
  Running(const Study& study, Run& its_run, std::size_t its_threads, Bytes its_memory)
      : one(study.case_of(its_run)),
        run(its_run),
        threads(its_threads),
        memory(its_memory),
        child(*one.experiment, run.seed,
              {.scheduling = {.threads = threads},
               .on_progress = [this](double share) { *share_done = std::max(share, share_done->load()); },
               .work = &one.workload,
               .records = study.is_recorded(run),
               .launcher = study.launcher},
              one.needs_healthy_twin) {}

  const Case& one;
  Run& run;
  std::size_t threads;
  Bytes memory;
  SharedNumber share_done = make_shared_number();
  Child child;
};

class Pool {
 public:
  Pool(const Study& study, std::vector<Run>& runs, const ResourceLimits& allowance, const Machine& machine)
      : study_(study),
        runs_(runs.size()),
        threads_(allowance.threads ? std::optional(std::min(*allowance.threads, machine.cores)) : std::nullopt),
        parallel_(allowance.parallel.value_or(machine.cores / threads_.value_or(1))),
        cores_(std::min(parallel_, machine.cores)),
        memory_(allowance.memory.value_or(machine.free_memory)),
        peaks_(study.count_with_range_ends()) {
    const std::vector<Run*> missing = missing_runs(study, runs);
    waiting_.assign(missing.begin(), missing.end());
    // One at a time, the order cannot shorten the whole. Seed by seed, an interrupted study has seen every case.
    if (parallel_ == 1) waiting_.sort([](Run* a, Run* b) { return std::pair(a->seed, a) < std::pair(b->seed, b); });
    for (const Run* run : waiting_) all_work_ += study.cost(*run).cpu_seconds;
  }

  bool is_done() const { return waiting_.empty() && running_.empty(); }

  void start_what_fits() {
    for (auto next = waiting_.begin(); next != waiting_.end() && running_.size() < parallel_;) {
      const Bytes need = std::max(study_.cost(**next).memory, peaks_[(*next)->case_index]);
      if (!running_.empty() && need > memory_ - in_use(&Running::memory)) {
        ++next;
        continue;
      }
      running_.emplace_back(study_, **next, threads_for(**next, need), need);
      next = waiting_.erase(next);
    }
  }

  void collect(const Watchers& watchers) {
    double partial_work = 0;
    running_.remove_if([&](Running& current) {
      const double work = current.one.cost.cpu_seconds;
      if (!current.child.has_ended()) {
        partial_work += work * *current.share_done;
        return false;
      }
      current.run.result = current.child.collect();
      finished_work_ += work;
      peaks_[current.run.case_index] = std::max(peaks_[current.run.case_index], current.run.result->peak_memory);
      watchers.on_finished(current.run);
      return true;
    });
    watchers.on_progress(
        {runs_ - waiting_.size() - running_.size(), runs_, (finished_work_ + partial_work) / all_work_});
  }

 private:
  template <class Amount>
  Amount in_use(Amount Running::* amount) const {
    Amount sum = 0;
    for (const Running& current : running_) sum += current.*amount;
    return sum;
  }

  std::size_t threads_for(const Run& run, Bytes need) const {
    constexpr double worth_threads = 2;  // CPU seconds.
    if (threads_) return *threads_;
    if (study_.cost(run).cpu_seconds < worth_threads || in_use(&Running::threads) >= cores_) return 1;
    const auto that_fit = static_cast<std::size_t>(std::max<Bytes>(1, (memory_ - in_use(&Running::memory)) / need));
    return std::max<std::size_t>(1, (cores_ - in_use(&Running::threads)) / std::min(waiting_.size(), that_fit));
  }

  const Study& study_;
  std::size_t runs_;
  std::optional<std::size_t> threads_;
  std::size_t parallel_;
  std::size_t cores_;
  Bytes memory_;
  std::vector<Bytes> peaks_;  ///< By case: the most memory that a finished run took.
  std::list<Run*> waiting_;
  std::list<Running> running_;
  double all_work_ = 0;
  double finished_work_ = 0;
};

}  // namespace

std::vector<Run*> missing_runs(const Study& study, std::vector<Run>& runs) {
  std::vector<Run*> missing;
  for (Run& run : runs) {
    if (!run.result) missing.push_back(&run);
  }
  std::ranges::stable_sort(missing, {},
                           [&](const Run* run) { return std::pair(-study.cost(*run).cpu_seconds, run->seed); });
  return missing;
}

bool execute(const Study& study, std::vector<Run>& runs, const ResourceLimits& allowance, const Watchers& watchers) {
  Signals signals;
  Pool pool(study, runs, allowance, this_machine());
  for (bool goes_on = true; goes_on && !pool.is_done();) {
    pool.start_what_fits();
    goes_on = signals.wait();
    pool.collect(watchers);
  }
  return pool.is_done();
}

}  // namespace fabricsim
