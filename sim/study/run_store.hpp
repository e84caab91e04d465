#pragma once

#include <filesystem>

#include "study/study.hpp"

namespace fabricsim {

/// Finished runs, a file each, named by all that decides a result: the build, the resolved settings and the seed.
/// Several processes, on several machines, may add to it at once.
class RunStore {
 public:
  RunStore(std::filesystem::path folder, const Study& study);

  std::string name_of(const Run& run) const;
  /// Those of the runs that it has get their results, which may be errors. Returns how many did.
  std::size_t fetch(std::vector<Run>& runs) const;
  /// Throws std::system_error, as on a full disk.
  void keep(const Run& run) const;
  void forget(const Run& run) const;
  /// Removes the runs of other builds, which can never be used, and those that a killed process left half written.
  void tidy() const;

 private:
  std::filesystem::path folder_;
  const Study& study_;
  std::string build_;
  std::vector<std::string> digests_;  ///< By case.
};

}  // namespace fabricsim
