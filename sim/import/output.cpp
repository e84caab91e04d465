#include "import/output.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/csv.hpp"
#include "core/text_file.hpp"
#include "scenario/yaml_writer.hpp"
#include "workload/listed_flows.hpp"

namespace fabricsim::importing {
namespace {

constexpr std::size_t most_inline_flows = 10'000;

/// Such a name could not be told from a list of names in a cell of `after`.
bool has_separator_in_name(const Entry& flow) {
  const Entry* const name = flow.find("name");
  return name != nullptr && std::ranges::any_of(flow_name_separators, [&](const std::string& separator) {
           return name->text.find(separator) != std::string::npos;
         });
}

std::string cell_for(const Entry* value) {
  if (value == nullptr) return "";
  std::vector<std::string> names;
  std::ranges::transform(value->items(), std::back_inserter(names), &Entry::text);
  return value->is_list() ? join(names, ";") : value->text;
}

std::string to_csv(std::span<const Entry> flows) {
  std::vector<std::string> columns;
  for (const Setting& key : ListedFlow().declare()) {
    const auto has_key = [&](const Entry& flow) { return flow.find(key.name) != nullptr; };
    if (std::ranges::any_of(flows, has_key)) columns.push_back(key.name);
  }
  std::string text = to_csv_line(columns);
  for (const Entry& flow : flows) {
    std::vector<std::string> cells = columns;
    for (std::string& cell : cells) cell = cell_for(flow.find(cell));
    text += to_csv_line(cells);
  }
  return text;
}

/// Wrapped at the line width, with `margin` before each line but the first.
std::string comment_lines(const std::string& text, std::string line, const std::string& margin) {
  std::string lines;
  for (const std::string& word : split(printable(text), " ")) {
    if (line.size() > margin.size() && line.size() + 1 + word.size() > yaml_line_width) {
      lines += std::exchange(line, margin) + "\n";
    }
    line += " " + word;
  }
  return lines + line + "\n";
}

std::string commented_member(const Entry& member, const std::string& parent, YamlStyle& style) {
  const auto comment = style.comments.find(join_keys(parent, member.key));
  style.indent = parent.empty() ? 0 : 2;
  const std::string margin = std::string(style.indent, ' ') + "#";
  std::string text = comment == style.comments.end() ? "" : comment_lines(comment->second, margin, margin);
  const bool is_named_list = parent.empty() && (member.key == "jobs" || member.key == "faults");
  if (!is_named_list || !member.is_map() || member.children.empty()) return text + to_yaml(member, style, parent);
  text += member.key + ":\n";
  for (const Entry& child : member.children) text += commented_member(child, member.key, style);
  return text;
}

}  // namespace

std::vector<ImportedFile> move_long_lists_to_files(Entry& document, const std::filesystem::path& scenario_file) {
  std::vector<ImportedFile> files;
  Entry* const jobs = document.find("jobs");
  if (jobs == nullptr) return files;
  for (Entry& job : jobs->children) {
    Entry* const flows = job.find("flows");
    if (flows == nullptr || flows->items().size() <= most_inline_flows) continue;
    const std::string name = fmt::format("{}-{}.csv", scenario_file.stem().string(), job.key);
    ImportedFile file{scenario_file.parent_path() / name, to_csv(flows->items())};
    std::error_code error;
    const bool is_free = symlink_status(file.path, error).type() == std::filesystem::file_type::not_found;
    if (!is_free || std::ssize(file.text) > largest_text_file) continue;
    if (std::ranges::any_of(flows->items(), has_separator_in_name)) continue;
    *flows = text_entry(flows->mark, name, "file");
    files.push_back(std::move(file));
  }
  return files;
}

std::string to_commented_yaml(const Entry& document, const ScenarioBuilder& builder, const std::string& heading) {
  std::string text = comment_lines(heading, "#", "#");
  if (!builder.warnings().empty()) text += "#\n# Where this differs from what was imported:\n";
  for (const ScenarioBuilder::Warning& warning : builder.warnings()) {
    const std::string file = std::filesystem::path(*warning.mark.source).filename().string();
    text += comment_lines(file + ": " + warning.text, "# -", "#  ");
  }

  constexpr auto order =
      std::to_array<std::string_view>({"title", "topology", "host", "switch", "transport", "faults"});
  std::vector<const Entry*> sections;
  sections.reserve(document.children.size());
  for (const Entry& section : document.children) sections.push_back(&section);
  // The jobs can run to thousands of lines, so they come last.
  std::ranges::stable_sort(sections, {}, [&](const Entry* section) {
    return std::pair(section->key == "jobs", std::ranges::find(order, section->key) - order.begin());
  });
  YamlStyle style{.has_inline_maps = true, .comments = builder.comments()};
  for (auto& [key, comment] : style.comments) comment = printable(comment);
  for (const Entry* section : sections) text += "\n" + commented_member(*section, "", style);
  return text;
}

}  // namespace fabricsim::importing
