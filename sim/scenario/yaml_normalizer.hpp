#pragma once

#include "scenario/document.hpp"

namespace fabricsim {

/// YAML with spaces for indentation and ASCII punctuation. Its line numbers are those of the typed text.
struct NormalizedYaml {
  /// The byte at `offset` in `text` was typed at `column`; later bytes of its line count on from there.
  struct ColumnShift {
    int offset;
    int column;
  };

  std::string text;
  std::vector<ColumnShift> shifts{};
  bool had_tabs = false;

  /// The typed column, in characters from 0, of what is at this offset and column in `text`.
  int typed_column(int offset, int column) const;
};

/// Indents with spaces, and puts ASCII signs for the full-width ones that stand where YAML's own would. Titles, names
/// and comments keep theirs.
///
/// Throws LocatedError for text that is plainly past the limits, since yaml-cpp queues a whole line's tokens before it
/// hands over any.
NormalizedYaml normalize_yaml(std::string_view typed, int tab_width, const Mark& file);

}  // namespace fabricsim
