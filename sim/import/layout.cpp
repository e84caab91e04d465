#include "import/layout.hpp"

#include <fmt/core.h>
#include <yaml-cpp/emitter.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "import/source.hpp"

namespace fabricsim::importing {
namespace {

constexpr std::size_t page_width = 120;

std::string scalar_text(const std::string& text) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '.' || letter == '-';
  };
  const bool is_word = !text.empty() && text.front() != '-' && std::ranges::all_of(text, is_plain);
  if (is_word && lower_case(text) != "null") return text;
  // The emitter is slow, so it sees only what may need quotes.
  YAML::Emitter emitter;
  const bool is_odd = !is_ascii(text) || text.find_first_of("?:") != std::string::npos || lower_case(text) == "null";
  emitter << YAML::Flow << YAML::BeginSeq << (is_odd ? YAML::DoubleQuoted : YAML::Auto) << text << YAML::EndSeq;
  return {emitter.c_str() + 1, emitter.size() - 2};
}

std::string on_one_line(const Entry& entry) {
  if (entry.is_null()) return "null";
  if (entry.is_scalar()) return scalar_text(entry.text);
  std::vector<std::string> parts;
  parts.reserve(entry.items().size());
  for (const Entry& child : entry.items()) {
    parts.push_back((entry.is_map() ? scalar_text(child.key) + ": " : "") + on_one_line(child));
  }
  return entry.is_map() ? "{" + join(parts, ", ") + "}" : "[" + join(parts, ", ") + "]";
}

bool holds_list_of_maps(const Entry& entry) {
  return std::ranges::any_of(entry.items(), [&](const Entry& child) {
    return (entry.is_list() && child.is_map()) || holds_list_of_maps(child);
  });
}

/// Fills lines with the words, each line after its margin.
std::string filled(const std::vector<std::string>& words, const std::string& first_margin, const std::string& margin) {
  std::string text;
  std::string line = first_margin;
  for (bool is_first = true; const std::string& word : words) {
    if (!is_first && line.size() + 1 + word.size() > page_width) {
      text += line + "\n";
      line = margin;
      is_first = true;
    }
    line += (std::exchange(is_first, false) ? "" : " ") + word;
  }
  return text + line + "\n";
}

std::string comment_lines(const std::string& text, const std::string& first_margin, const std::string& margin) {
  return filled(split(printable(text), " "), first_margin, margin);
}

class Page {
 public:
  explicit Page(const std::map<std::string, std::string>& comments) : comments_(comments) {}

  /// `lead` stands in place of the margin before the key, as a list's dash does.
  std::string member(const Entry& entry, const std::string& key, const std::string& margin,
                     const std::string& lead) const {
    const auto comment = comments_.find(key);
    std::string text = comment == comments_.end() ? "" : comment_lines(comment->second, margin + "# ", margin + "# ");
    const std::string head = lead + scalar_text(entry.key) + ":";
    const bool may_be_one_line = key != "jobs" && key != "faults" && !holds_list_of_maps(entry);
    if (may_be_one_line || entry.items().empty()) {
      const std::string line = head + " " + on_one_line(entry);
      if (line.size() <= page_width || entry.items().empty()) return text + line + "\n";
    }
    const std::string inner = margin + "  ";
    if (entry.is_list() && !holds_list_of_maps(entry)) return text + head + wrapped(entry, inner);
    text += head + "\n";
    for (std::size_t index = 0; index < entry.items().size(); ++index) {
      const Entry& child = entry.items()[index];
      text += entry.is_map() ? member(child, join_keys(key, child.key), inner, inner)
                             : item(child, join_keys(key, std::to_string(index)), inner);
    }
    return text;
  }

 private:
  std::string item(const Entry& entry, const std::string& key, const std::string& margin) const {
    if (!entry.is_map() || !holds_list_of_maps(entry)) {
      const auto comment = comments_.find(key);
      return fmt::format("{}- {}{}\n", margin, on_one_line(entry),
                         comment == comments_.end() ? "" : " # " + printable(comment->second));
    }
    std::string text;
    for (const Entry& child : entry.items()) {
      text += member(child, join_keys(key, child.key), margin + "  ", margin + (text.empty() ? "- " : "  "));
    }
    return text;
  }

  static std::string wrapped(const Entry& list, const std::string& margin) {
    std::vector<std::string> items;
    items.reserve(list.items().size());
    for (const Entry& child : list.items()) items.push_back(on_one_line(child) + ",");
    items.back().back() = ']';
    return "\n" + filled(items, margin + "[", margin + " ");
  }

  const std::map<std::string, std::string>& comments_;
};

}  // namespace

std::string lay_out(const Draft& draft, const std::string& heading) {
  std::string text = comment_lines(heading, "# ", "# ");
  if (!draft.caveats().empty()) text += "#\n# Where this differs from what was imported:\n";
  for (const Draft::Caveat& caveat : draft.caveats()) {
    const std::string file = std::filesystem::path(*caveat.mark.source).filename().string();
    text += comment_lines(file + ": " + caveat.text, "# - ", "#   ");
  }

  constexpr auto order =
      std::to_array<std::string_view>({"title", "topology", "host", "switch", "transport", "faults"});
  std::vector<const Entry*> sections;
  for (const Entry& section : draft.document().children) sections.push_back(&section);
  // The jobs can run to thousands of lines, so they come last.
  std::ranges::stable_sort(sections, {}, [&](const Entry* section) {
    return std::pair(section->key == "jobs", std::ranges::find(order, section->key) - order.begin());
  });
  const Page page(draft.comments());
  for (const Entry* section : sections) text += "\n" + page.member(*section, section->key, "", "");
  return text;
}

}  // namespace fabricsim::importing
