#include "study/output_folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <fstream>

#include "core/errors.hpp"
#include "study/signals.hpp"

namespace fabricsim {

namespace fs = std::filesystem;

OutputFolder::OutputFolder(fs::path path, const std::vector<std::string>& file_names,
                           const std::function<void()>& on_wait)
    : path_(std::move(path)) {
  std::error_code error;
  for (const std::string& name : file_names) {
    if (fs::is_directory(path_ / name, error)) {
      throw InputError(fmt::format("cannot write {}: a folder has that name", (path_ / name).string()));
    }
  }
  const auto refuse = [&] {
    throw InputError(fmt::format("cannot write to the output folder {}: {}; choose another with -o", path_.string(),
                                 error.message()));
  };
  fs::create_directories(path_, error);
  if (error) refuse();
  // Some cluster file systems have no locks, and are used without.
  lock_ = open(path_.c_str(), O_RDONLY | O_CLOEXEC);
  if (flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    on_wait();
    flock(lock_, LOCK_EX);
  }
  fs::remove_all(hidden_folder() / "staged", error);
  // Permissions do not tell of read-only or virtual file systems; only trying does.
  if (!error) fs::create_directories(hidden_folder() / "staged", error);
  if (error) refuse();
  finish_commit();
}

OutputFolder::~OutputFolder() {
  std::error_code ignored;
  fs::remove_all(hidden_folder() / "staged", ignored);
  fs::remove(hidden_folder(), ignored);  // If it is empty.
  close(lock_);
}

void OutputFolder::stage(const std::string& name, const std::function<void(std::ostream&)>& write) {
  const fs::path path = hidden_folder() / "staged" / name;
  fs::create_directories(path.parent_path());
  std::ofstream file(path, std::ios::binary);
  write(file);
  file.close();
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot write " + (path_ / name).string());
}

/// The first rename is the commit. If SIGKILL stops the others, the next process to open the folder makes them.
void OutputFolder::commit() {
  const Signals held_back;
  fs::rename(hidden_folder() / "staged", hidden_folder() / "committed");
  finish_commit();
}

void OutputFolder::finish_commit() const {
  const fs::path committed = hidden_folder() / "committed";
  if (!fs::exists(committed)) return;
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(committed)) {
    const fs::path name = entry.path().lexically_relative(committed);
    if (entry.is_directory()) {
      fs::create_directory(path_ / name);
    } else {
      files.push_back(name);
    }
  }
  // While a large file is open, replacing it does not have to free it, and takes no time.
  std::vector<std::ifstream> replaced;
  for (const fs::path& file : files) {
    if (!file.has_parent_path() && fs::is_regular_file(path_ / file)) replaced.emplace_back(path_ / file);
  }
  for (const fs::path& file : files) fs::rename(committed / file, path_ / file);
  fs::remove_all(committed);
}

}  // namespace fabricsim
