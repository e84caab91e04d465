#pragma once

#include <map>

#include "scenario/document.hpp"

namespace fabricsim {

inline constexpr std::size_t yaml_line_width = 120;

struct YamlStyle {
  std::size_t indent = 0;
  bool has_inline_maps = false;                   ///< A map that fits on its key's line is written there.
  std::map<std::string, std::string> comments{};  ///< For the ends of list items' lines, by dotted key.
};

/// `key: value`, in lines that `load_text` reads back as the same entry. `parent` is the dotted key of its map.
std::string to_yaml(const Entry& member, const YamlStyle& style, const std::string& parent = "");

}  // namespace fabricsim
