#include "study/output_folder.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <fstream>

#include "core/errors.hpp"

namespace fabricsim {

namespace fs = std::filesystem;

OutputFolder::OutputFolder(fs::path path, const std::vector<std::string>& file_names) : path_(std::move(path)) {
  std::error_code error;
  fs::create_directories(path_, error);
  // Permissions do not tell of read-only or virtual file systems; only trying does.
  if (!error && !std::ofstream(staging_path("probe"))) error = {errno, std::generic_category()};
  if (error) {
    throw InputError(fmt::format("cannot write to the output folder {}: {}; choose another with -o", path_.string(),
                                 error.message()));
  }
  fs::remove(staging_path("probe"), error);
  for (const std::string& name : file_names) {
    if (fs::is_directory(path_ / name, error)) {
      throw InputError(fmt::format("cannot write {}: a folder has that name", (path_ / name).string()));
    }
  }
}

OutputFolder::~OutputFolder() {
  std::error_code ignored;
  for (const std::string& name : staged_) fs::remove(staging_path(name), ignored);
}

fs::path OutputFolder::staging_path(const std::string& name) const {
  return path_ / fmt::format(".{}.{}.partial", name, getpid());
}

void OutputFolder::stage(const std::string& name, const std::function<void(std::ostream&)>& write) {
  staged_.push_back(name);
  std::ofstream file(staging_path(name), std::ios::binary);
  write(file);
  file.close();
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot write " + (path_ / name).string());
}

void OutputFolder::commit() {
  for (const std::string& name : staged_) fs::rename(staging_path(name), path_ / name);
  staged_.clear();
}

}  // namespace fabricsim
