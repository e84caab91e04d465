#pragma once

#include <map>

#include "experiment/settings.hpp"
#include "scenario/document.hpp"

namespace fabricsim {

struct ParsedFlowFile;

/// The CSV files that a study's `flows` jobs name. Each is read once, and shared by all designs and sweep points.
class FlowFiles {
 public:
  /// Paths are relative to `folder`.
  explicit FlowFiles(std::filesystem::path folder = {}) : folder_(std::move(folder)) {}

  /// Gives its flows to each job that names a file. `settings` were read from `document`. Throws LocatedError.
  void load_into(RunSettings& settings, const Entry& document) const;
  /// At a file's row and column if the error is about one of its flows, and otherwise in the document.
  LocatedError locate(const Entry& document, const InputError& error) const;

 private:
  std::filesystem::path folder_;
  mutable std::map<std::filesystem::path, std::shared_ptr<const ParsedFlowFile>> cache_;
};

}  // namespace fabricsim
