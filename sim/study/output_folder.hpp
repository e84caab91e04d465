#pragma once

#include <filesystem>
#include <functional>
#include <ostream>
#include <vector>

namespace fabricsim {

/// A folder whose files are replaced together, and only once all the new ones are whole.
class OutputFolder {
 public:
  /// Creates it if need be. Throws InputError if it cannot be written to.
  OutputFolder(std::filesystem::path path, const std::vector<std::string>& file_names);
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  /// Removes what was staged and never committed.
  ~OutputFolder();

  const std::filesystem::path& path() const { return path_; }

  /// Throws std::system_error if the file cannot be written, as on a full disk.
  void stage(const std::string& name, const std::function<void(std::ostream&)>& write);
  void commit();

 private:
  std::filesystem::path staging_path(const std::string& name) const;

  std::filesystem::path path_;
  std::vector<std::string> staged_;
};

}  // namespace fabricsim
