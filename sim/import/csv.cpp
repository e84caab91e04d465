// A table of flows, as a spreadsheet or a script writes it.

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "import/columns.hpp"
#include "import/flow_list.hpp"
#include "import/table.hpp"
#include "scenario/reader.hpp"

namespace fabricsim::importing {
namespace {

std::size_t count_essentials(const Words& cells) {
  const auto has = [&](Field field) {
    return std::ranges::any_of(cells, [&](const Word& cell) {
      const std::optional<Heading> heading = read_heading(cell.text);
      return heading && heading->field == field;
    });
  };
  return std::ranges::count_if(std::array{Field::from, Field::to, Field::size}, has);
}

/// The first row that names most of the essential columns.
std::optional<TableHeader> find_header(Source& source) {
  std::optional<TableHeader> best;
  std::size_t most = 1;
  for (TableHeader& header : possible_headers(source)) {
    const std::size_t essentials = count_essentials(header.cells);
    // "From A to B" is a title, and `# src dst size` may explain another format's columns.
    const bool is_prose = header.separator == " " && (essentials < 3 || header.cells.front().text.starts_with('#'));
    if (essentials <= most || is_prose) continue;
    most = essentials;
    best = std::move(header);
    if (most == 3) break;
  }
  return best;
}

class CsvFlows {
 public:
  CsvFlows(Source& source, ImportState& state)
      : source_(source),
        state_(state),
        list_(source, state),
        header_(find_header(source).value()),
        reader_(source, state.builder, header_) {}

  void read() {
    read_header();
    Words row = reader_.next_row();
    if (!row.empty() && take_units(row)) row = reader_.next_row();
    for (Words next; !row.empty(); row = next) {
      next = reader_.next_row();
      if (next.empty() && is_total(row)) {
        state_.builder.warn(source_.mark(row.front()), "left out the last row, which is a total");
      } else if (!repeats_header(row) && is_of_first_run(row)) {
        read_row(header_.separator == " " ? with_units_attached(row) : row);
      }
    }
    link_names();
    list_.finish();
    if (hosts_by_name_.empty()) return;
    state_.builder.warn(source_.mark(), "its hosts are numbered as they first appear: " + join(numbering_, ", "));
  }

 private:
  struct Column {
    std::size_t index;
    std::string unit;
  };

  /// Files that were joined end to end repeat their header.
  bool repeats_header(const Words& row) const {
    const auto is_title = [&](Field field) {
      return in_ascii_forms(cell(row, field).text) == in_ascii_forms(title(field));
    };
    return std::ranges::all_of(std::array{Field::size, Field::from, Field::to}, is_title);
  }

  /// Our own flows.csv has every run of a study. The columns from `design` to `seed` say which a row is of.
  bool is_of_first_run(const Words& row) {
    const auto seed = std::ranges::find(header_.cells, "seed", &Word::text);
    if (header_.cells.front().text != "design" || seed == header_.cells.end()) return true;
    std::vector<std::string> run;
    for (const Word& word : row | std::views::take(seed - header_.cells.begin() + 1)) run.push_back(word.text);
    if (first_run_.empty()) first_run_ = run;
    if (run == first_run_) return true;
    state_.builder.warn(source_.mark(row.front()),
                        fmt::format("it has several runs, and only the first is taken: {}", join(first_run_, ", ")));
    return false;
  }

  static bool is_total(const Words& row) {
    const auto first = std::ranges::find_if(row, [](const Word& word) { return !word.text.empty(); });
    return match_word(split(in_ascii_forms(first->text), ":").front(),
                      {"total", "totals", "sum", "grand total", "合计", "总计"})
        .has_value();
  }

  /// Whether the row under the header holds units, which it takes, or is a line of dashes as in Markdown.
  bool take_units(const Words& row) {
    const auto unit = [&](Field field) { return read_unit(field, cell(row, field).text); };
    const auto has_digit = [](const Word& word) { return word.text.find_first_of("0123456789") != std::string::npos; };
    const auto size = unit(Field::size);
    const auto start = unit(Field::start);
    if (!size || !start || std::ranges::any_of(row, has_digit)) return false;
    if (!size->empty()) columns_.at(Field::size).unit = *size;
    if (!start->empty()) columns_.at(Field::start).unit = *start;
    return !size->empty() || !start->empty() || (unit(Field::from) && unit(Field::to));
  }

  void read_header() {
    std::vector<std::string> unused;
    for (std::size_t index = 0; index < header_.cells.size(); ++index) {
      const Word& cell = header_.cells[index];
      const std::optional<Heading> heading = read_heading(cell.text);
      if (!heading) {
        if (!cell.text.empty()) unused.push_back(cite(cell.text));
      } else if (!columns_.emplace(heading->field, Column{index, heading->unit}).second) {
        source_.error(cell, "",
                      fmt::format("the columns {} and {} mean the same; rename or remove one",
                                  cite(title(heading->field)), cite(cell.text)));
      }
    }
    if (columns_.contains(Field::id) && !columns_.emplace(Field::name, columns_.at(Field::id)).second) {
      unused.push_back(cite(title(Field::id)));
    }
    for (const auto& [field, name] : {std::pair(Field::from, "src"), {Field::to, "dst"}, {Field::size, "size"}}) {
      if (columns_.contains(field)) continue;
      source_.error(header_.cells.front(), name,
                    fmt::format("no column has this heading; add one{}",
                                field == Field::size ? ", or if these are cables give --format cables" : ""));
    }
    source_.abandon_if_wrong();
    if (unused.empty()) return;
    state_.builder.warn(
        source_.mark(header_.cells.front()),
        fmt::format("left out the column{} {}; those known are src, dst, size, start, name, after and class",
                    unused.size() > 1 ? "s" : "", join(unused, ", ")));
  }

  const std::string& title(Field field) const { return header_.cells[columns_.at(field).index].text; }

  /// Empty if the row or the file lacks it.
  Word cell(const Words& row, Field field) const {
    const auto column = columns_.find(field);
    if (column != columns_.end() && column->second.index < row.size()) return row[column->second.index];
    return {"", row.back().line, row.back().column + count_characters(row.back().text)};
  }

  void read_row(const Words& row) {
    if (row.size() > header_.cells.size()) {
      return source_.error(
          row[header_.cells.size()], "",
          fmt::format("this row has {} cells, and the header {}; a comma in a number such as 1,5 splits "
                      "it, so write 1.5 or 1500",
                      row.size(), header_.cells.size()));
    }
    const auto from = read_end(cell(row, Field::from), title(Field::from));
    const auto to = read_end(cell(row, Field::to), title(Field::to));
    const auto size = read_size(cell(row, Field::size));
    const auto start = read_start(cell(row, Field::start));
    const Word priority = cell(row, Field::priority);
    const auto its_class =
        priority.text.empty() ? FlowList::usual_class : source_.count(priority, title(Field::priority), 0, 7);

    // A row with an error keeps its name, so that the rows that wait for it are not blamed too.
    const Word name = cell(row, Field::name);
    if (!name.text.empty() && !flows_by_name_.emplace(in_ascii_forms(name.text), list_.flows().size()).second) {
      source_.error(name, title(Field::name),
                    fmt::format("another flow is called {} too; rename one", cite(name.text)));
    }
    if (!from || !to || !size || !start || !its_class) return;
    list_.add({row.front(), *from, *to, *its_class},
              {.from = 0, .to = 0, .size = *size, .start = *start, .name = name.text});
    afters_.push_back(cell(row, Field::after));
  }

  std::optional<Bytes> read_size(Word word) {
    word.text = with_unit_symbol(word.text);
    const std::string& unit = columns_.at(Field::size).unit;
    try {
      if (unit.empty() || unit == "B") refuse_grouping_point(word.text);
    } catch (const InputError& error) {
      source_.error(word, title(Field::size), error.what());
      return std::nullopt;
    }
    return source_.size(word, title(Field::size), 1, unit);
  }

  std::optional<Time> read_start(Word word) {
    if (word.text.empty()) return Time{};
    word.text = with_unit_symbol(word.text);
    Column& column = columns_.at(Field::start);
    const bool is_bare = word.text.find_first_not_of("0123456789.") == std::string::npos;
    if (column.unit.empty() && is_bare && word.text.find_first_not_of("0.") != std::string::npos) {
      source_.error(
          word, title(Field::start),
          fmt::format("{} has no unit; write it like 5us, or head the column start_us or start_s", cite(word.text)));
      column.unit = "ns";  // So that the error is given once for the column.
    }
    return source_.time(word, title(Field::start), latest_start, column.unit);
  }

  /// A number, a name in the scenario such as host3.nic1, or, if the first is one, a name of the user's.
  std::optional<std::string> read_end(const Word& word, const std::string& key) {
    const std::string text = lower_case(trim(in_ascii_forms(word.text)));
    // A name that the cluster lacks is found when the scenario is checked.
    if (state_.fabric && !state_.fabric->names.empty() && !text.empty() && !is_digits(text)) return word.text;
    const bool is_number = text.empty() || (looks_numeric(text) && std::ranges::count(text, '.') < 2 &&
                                            text.find(':') == std::string::npos);
    const std::vector<std::string> place = split(text.starts_with("host") ? text.substr(4) : "", ".nic");
    const bool is_own_name = !is_number && (place.size() > 2 || !std::ranges::all_of(place, is_digits));
    if (!text.empty() && !uses_own_names_) uses_own_names_ = is_own_name;

    if (text.empty() || (is_number && !*uses_own_names_)) return list_.node(word, key);
    if (*uses_own_names_ != is_own_name) {
      source_.error(word, key,
                    fmt::format("{} is not written as the first host is; use numbers and names like host0, or "
                                "names of your own throughout",
                                cite(word.text)));
      return std::nullopt;
    }
    if (!is_own_name) {
      const auto host = source_.count({place.front(), word.line, word.column}, key, 0, most_nodes - 1);
      const auto nic =
          place.size() == 1 ? std::nullopt : source_.count({place.back(), word.line, word.column}, key, 0, 63);
      return host ? list_.host(word, key, *host, nic) : std::nullopt;
    }
    const auto [known, is_new] = hosts_by_name_.try_emplace(text, hosts_by_name_.size());
    if (is_new) numbering_.push_back(fmt::format("{} is host{}", word.text, known->second));
    return list_.host(word, key, known->second, std::nullopt);
  }

  /// One name, or several with a separator between them.
  std::vector<std::string> names_in(const Word& word) const {
    std::string text = in_ascii_forms(word.text);
    if (flows_by_name_.contains(text)) return {text};
    std::ranges::replace_if(text, [](char letter) { return letter == ';' || letter == '|'; }, ',');
    std::vector<std::string> names = split(text, text.find(',') == std::string::npos ? " " : ",");
    std::erase(names, "");
    return names;
  }

  void link_names() {
    std::vector<Flow>& flows = list_.flows();
    for (std::size_t index = 0; index < flows.size(); ++index) {
      for (const std::string& name : names_in(afters_[index])) {
        if (flows_by_name_.contains(name)) {
          flows[index].after.push_back(flows_by_name_.at(name));
        } else {
          source_.error(afters_[index], title(Field::after),
                        fmt::format("no flow is called {}; name one from the `name` column", cite(name)));
        }
      }
    }
    source_.abandon_if_wrong();
    for (const std::uint32_t index : flows_that_never_start(flows)) {
      source_.error(afters_[index], title(Field::after),
                    "this leads to a cycle of flows that wait for each other; break it");
    }
  }

  Source& source_;
  ImportState& state_;
  FlowList list_;
  TableHeader header_;
  TableReader reader_;
  std::map<Field, Column> columns_;
  std::map<std::string, std::uint32_t> flows_by_name_;
  Words afters_;  ///< By flow.
  std::optional<bool> uses_own_names_;
  std::map<std::string, std::int64_t> hosts_by_name_;
  std::vector<std::string> numbering_;
  std::vector<std::string> first_run_;
};

}  // namespace

bool has_csv_header(Source& source, bool may_be_comment) {
  const std::optional<TableHeader> header = find_header(source);
  return header && (may_be_comment || !header->cells.front().text.starts_with('#'));
}

void read_csv_flows(Source& source, ImportState& state) { CsvFlows(source, state).read(); }

}  // namespace fabricsim::importing
