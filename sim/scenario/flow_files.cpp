#include "scenario/flow_files.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/csv.hpp"
#include "core/text_file.hpp"
#include "scenario/problems.hpp"
#include "scenario/reader.hpp"
#include "workload/listed_flows.hpp"

namespace fabricsim {

struct ParsedFlowFile : FlowFile {
  std::shared_ptr<const std::string> path;
  std::vector<std::string> columns;  ///< Their keys, or else their headings.
  std::vector<int> lines;            ///< By flow.
  std::optional<LocatedError> refusal;

  /// Columns are numbered as a spreadsheet's are, and not by characters.
  Mark cell(int line, const std::string& key) const {
    const auto column = key.empty() ? columns.end() : std::ranges::find(columns, key);
    return {path, line, column == columns.end() ? 1 : static_cast<int>(column - columns.begin()) + 1};
  }
};

namespace {

constexpr std::ptrdiff_t most_flow_lines = 2'000'000;

/// Spreadsheets use the semicolon where the comma marks decimals, and the tab in UTF-16. No key has any of these.
std::string_view separator_in(std::string_view text) {
  const std::size_t first = text.find_first_of(",;\t");
  return first == std::string_view::npos ? "," : text.substr(first, 1);
}

class FlowFileReader {
 public:
  explicit FlowFileReader(ParsedFlowFile& file) : file_(file) {}

  /// Throws LocatedError.
  void read(const std::string& text) {
    const std::ptrdiff_t lines = std::ranges::count(text, '\n') + (text.ends_with('\n') ? 0 : 1);
    if (lines > most_flow_lines) {
      throw LocatedError({file_.path}, "", fmt::format("the file has over {} lines, the limit", most_flow_lines));
    }
    file_.digest = fmt::format("{:016x}", std::hash<std::string>{}(text));
    file_.flows.reserve(static_cast<std::size_t>(lines));
    for (CsvReader reader(text, separator_in(text)); !reader.at_end();) {
      line_ = reader.line();
      const CsvRow row = next_row(reader);
      if (std::ranges::all_of(row, &std::string::empty, &LocatedText::text)) continue;
      file_.columns.empty() ? read_header(row) : read_flow(row);
    }
    problems_.throw_if_any();
    if (file_.flows.empty()) throw LocatedError({file_.path}, "", "this file has no flows; list at least one");
  }

 private:
  CsvRow next_row(CsvReader& reader) {
    try {
      return reader.read_row();
    } catch (const InputError& error) {
      refuse(0, "", error.what());
      throw problems_.refusal();
    }
  }

  void read_header(const CsvRow& row) {
    std::vector<std::string> known;
    std::ranges::transform(keys_, std::back_inserter(known), &Setting::name);
    if (std::ranges::none_of(row, [&](const LocatedText& cell) { return match_word(cell.text, known).has_value(); })) {
      throw LocatedError({file_.path, line_, 1}, "",
                         "the first row must name the columns, as in from,to,size; remove what is above that row, or "
                         "convert the file with `fabricsim import`");
    }
    for (const LocatedText& cell : row) add_column(cell.text, known);
    problems_.throw_if_any();
    for (const Setting& key : keys_) {
      if (key.is_required && std::ranges::count(file_.columns, key.name) == 0) {
        refuse(0, key.name, "no column has this heading; add one");
      }
    }
    problems_.throw_if_any();
  }

  void add_column(const std::string& heading, const std::vector<std::string>& known) {
    const std::optional<std::string> key = match_word(heading, known);
    if (key && std::ranges::count(file_.columns, *key) > 0) {
      refuse(file_.columns.size(), *key, "duplicate column; give it once");
    } else if (!key && !heading.empty() && !lower_case(heading).starts_with("x-")) {
      refuse(file_.columns.size(), "",
             fmt::format("unknown column {}; {}{}", cite(heading), suggest(heading, known),
                         closest(heading, known) ? "" : "; a column whose heading starts with x- is ignored"));
    }
    file_.columns.push_back(key.value_or(heading));
    key_of_column_.push_back(key ? find_setting(keys_, *key) : nullptr);
  }

  void read_flow(const CsvRow& row) {
    const std::size_t columns = file_.columns.size();
    if (row.size() > columns) {
      return refuse(columns, "",
                    fmt::format("this row has {} cells, and the header {}; a comma in a number such as 1,5 splits it, "
                                "so write 1.5 or 1500",
                                row.size(), columns));
    }
    for (std::size_t column = 0; column < columns; ++column) {
      try {
        read_cell(column, column < row.size() ? row[column].text : "");
      } catch (const InputError& error) {
        refuse(column, file_.columns[column], error.what());
      }
    }
    file_.flows.push_back(std::exchange(flow_, {}));
    file_.lines.push_back(line_);
  }

  void read_cell(std::size_t column, const std::string& text) {
    const Setting* const key = key_of_column_[column];
    if (text.empty() && key != nullptr && key->is_required) throw InputError("this is empty; give a value");
    if (!text.empty() && file_.columns[column].empty()) {
      throw InputError("this column has no heading; add one, or remove the column");
    }
    if (text.empty() || key == nullptr) return;
    if (key->quantity == Quantity::size) refuse_grouping_point(text);
    key->set(parse_checked(*key, text));
  }

  void refuse(std::size_t column, const std::string& key, const std::string& message) {
    problems_.add({{file_.path, line_, static_cast<int>(column) + 1}, key, printable(message)});
  }

  ParsedFlowFile& file_;
  ListedFlow flow_;  ///< The row in hand, to which `keys_` are bound.
  Settings keys_ = flow_.declare();
  std::vector<const Setting*> key_of_column_;
  int line_ = 0;
  Problems problems_;
};

std::shared_ptr<const ParsedFlowFile> parse_flow_file(const std::filesystem::path& path, const Mark& named_at,
                                                      const std::string& key) {
  auto file = std::make_shared<ParsedFlowFile>();
  file->path = std::make_shared<std::string>(path.string());
  try {
    FlowFileReader(*file).read(read_text(path));
  } catch (const InputError& error) {
    file->refusal.emplace(named_at, key, fmt::format("{}: {}", path.string(), error.what()));
  } catch (const LocatedError& error) {
    file->refusal = error;
  }
  return file;
}

}  // namespace

void FlowFiles::load_into(RunSettings& settings, const Entry& document) const {
  Problems problems;
  for (const Named<JobSettings>& named : settings.jobs) {
    auto* const job = dynamic_cast<FlowsJob*>(named.value.job.get());
    if (job == nullptr || !job->file) continue;
    const std::filesystem::path path = folder_ / *job->file;
    std::shared_ptr<const ParsedFlowFile>& file = cache_[path];
    const Mark& named_at = document.find("jobs")->find(named.name)->find("file")->mark;
    if (!file) file = parse_flow_file(path, named_at, "jobs." + named.name + ".file");
    if (file->refusal) problems.add_all(*file->refusal);
    job->loaded_file = file;
  }
  problems.throw_if_any();
}

LocatedError FlowFiles::locate(const Entry& document, const InputError& error) const {
  std::string_view rest = error.key();
  const Entry& name = document.descend(rest);
  const std::vector<std::string> flow_and_key = split(rest, ".");
  const auto found = cache_.find(folder_ / trim(name.text));
  if (name.key != "file" || found == cache_.end() || !is_digits(flow_and_key.front())) return {document, error};
  const std::string key = flow_and_key.size() > 1 ? flow_and_key.back() : "";
  const ParsedFlowFile& file = *found->second;
  return {file.cell(file.lines.at(std::stoul(flow_and_key.front())), key), key, error.what()};
}

}  // namespace fabricsim
