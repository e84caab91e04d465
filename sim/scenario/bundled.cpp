#include "scenario/bundled.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>

#include <algorithm>

#include "core/text.hpp"

namespace fabricsim {
namespace {

namespace fs = std::filesystem;

fs::path find_topology(const Entry& name, const fs::path& folder) {
  const fs::path library = bundle_folder() / "topologies";
  std::error_code ignored;
  for (const fs::path& path : {folder / name.text, library / name.text, library / (name.text + ".yaml")}) {
    if (fs::exists(path, ignored) && !fs::is_directory(path, ignored)) return path.lexically_normal();
  }
  const auto names = fs::is_directory(library, ignored) ? yaml_names(library) : std::vector<std::string>{};
  throw LocatedError(name.mark, "topology",
                     fmt::format("there is no file {} and no bundled topology of that name; {}",
                                 (folder / name.text).string(), suggest(name.text, names)));
}

Entry load_topology(const Entry& name, const fs::path& folder, int files_followed) {
  if (files_followed > 8) throw LocatedError(name.mark, "topology", "these files name each other in a cycle");
  const fs::path path = find_topology(name, folder);
  Entry topology = load_file(path);
  if (topology.find("topology") != nullptr) {
    topology = topology.take("topology");
    if (topology.is_scalar()) return load_topology(topology, path.parent_path(), files_followed + 1);
  }
  if (!topology.is_map()) throw LocatedError(topology.mark, "topology", "this file must hold a map with a `kind`");
  topology.key = "topology";
  topology.key_mark = topology.mark;
  return topology;
}

/// The program, or the library in an S4U program. The loader's list has no name for a program.
fs::path own_binary() {
  static const char marker = 0;
  Dl_info info{};
  void* found = nullptr;
  dladdr1(&marker, &info, &found, RTLD_DL_LINKMAP);
  const fs::path name = static_cast<const link_map*>(found)->l_name;
  return name.empty() ? "/proc/self/exe" : name;
}

}  // namespace

fs::path bundle_folder() {
  std::error_code ignored;
  const fs::path installed = fs::canonical(own_binary(), ignored).parent_path() / FABRICSIM_INSTALLED_BUNDLE;
  return fs::is_directory(installed / "scenarios", ignored) ? installed.lexically_normal() : FABRICSIM_SOURCE_DIR;
}

std::vector<std::string> yaml_names(const fs::path& folder) {
  std::vector<std::string> names;
  for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
    if (file.path().extension() == ".yaml") names.push_back(file.path().stem().string());
  }
  std::ranges::sort(names);
  return names;
}

Entry load_topology(const Entry& name, const fs::path& folder) { return load_topology(name, folder, 0); }

}  // namespace fabricsim
