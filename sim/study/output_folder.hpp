#pragma once

#include <filesystem>
#include <functional>
#include <ostream>
#include <vector>

namespace fabricsim {

/// A folder whose files are replaced together, and only once all the new ones are whole. One process has it at a time.
class OutputFolder {
 public:
  /// Creates it if need be, and calls `on_wait` if another process has it. Throws InputError if it cannot be written
  /// to.
  OutputFolder(
      std::filesystem::path path, const std::vector<std::string>& file_names,
      const std::function<void()>& on_wait = [] {});
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  /// Removes what was staged and never committed.
  ~OutputFolder();

  const std::filesystem::path& path() const { return path_; }
  /// A hidden folder inside it, for all that is not a result.
  std::filesystem::path hidden_folder() const { return path_ / ".fabricsim"; }

  /// Throws std::system_error if the file cannot be written, as on a full disk.
  void stage(const std::string& name, const std::function<void(std::ostream&)>& write);
  void commit();

 private:
  void finish_commit() const;

  std::filesystem::path path_;
  int lock_ = -1;
};

}  // namespace fabricsim
