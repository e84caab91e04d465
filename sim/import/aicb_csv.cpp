// The workload file that AICB replays on real GPUs: one operation a row, each awaited before the next.

#include <fmt/core.h>

#include <algorithm>

#include "import/aicb_job.hpp"
#include "import/table.hpp"
#include "scenario/reader.hpp"

namespace fabricsim::importing {
namespace {

std::optional<TableHeader> find_operations_header(Source& source) {
  for (TableHeader& header : possible_headers(source)) {
    for (Word& heading : header.cells) heading.text = plain_spelling(heading.text);
    const auto has = [&](const char* name) {
      return std::ranges::count(header.cells, plain_spelling(name), &Word::text) > 0;
    };
    if (has("comm_type") && has("comm_group") && has("msg_size")) return std::move(header);
  }
  return std::nullopt;
}

class AicbOperations {
 public:
  AicbOperations(Source& source, ImportState& state)
      : source_(source),
        state_(state),
        header_(find_operations_header(source).value()),
        job_(source, state, header_.cells.front()) {}

  void read() {
    const std::vector<Words> rows = read_first_stage();
    const auto ends_epoch = [&](const Words& row) { return name_in(row, "comm_type") == "epoch_end"; };
    const auto first_end = std::ranges::find_if(rows, ends_epoch);
    const auto start = std::all_of(first_end, rows.end(), ends_epoch) ? rows.begin() : first_end;
    if (start != rows.begin()) {
      warn(fmt::format("left out the first epoch's {}, which set up or warm up", counted(start - rows.begin(), "row")));
    }
    std::ranges::for_each(rows, [&](const Words& row) { read_group_size(row); });
    for (auto row = start; row != rows.end(); ++row) {
      if (!ends_epoch(*row)) read_operation(*row);
    }
    source_.abandon_if_wrong();
    std::vector<std::string> kinds;
    kinds.reserve(left_out_.size());
    for (const auto& [kind, count] : left_out_) kinds.push_back(fmt::format("{} of {}", counted(count, "row"), kind));
    if (job_.rows() == 0) {
      source_.abandon(header_.cells.front(), "",
                      "it has no row that can be replayed" + (kinds.empty() ? "" : ", only " + join(kinds, ", ")));
    }
    if (!kinds.empty()) warn("left out what a `replay` job lacks: " + join(kinds, ", "));
    job_.sizes["model_parallel_NPU_group"] = ranks_in("tp_group");
    job_.sizes["ep"] = ranks_in("ep_group");
    if (ranks_.contains("dp_group")) job_.sizes["all_gpus"] = ranks_in("tp_group") * ranks_in("dp_group");
    job_.finish();
  }

 private:
  void warn(const std::string& text) const { state_.builder.warn(source_.mark(), text); }
  std::int64_t ranks_in(const std::string& group) const { return ranks_.contains(group) ? ranks_.at(group) : 1; }

  /// Empty if the row or the file lacks it.
  Word cell(const Words& row, const char* heading) const {
    const auto column = std::ranges::find(header_.cells, plain_spelling(heading), &Word::text) - header_.cells.begin();
    return column < std::ssize(row) ? row[column] : Word{"", row.back().line, row.back().column};
  }
  /// "all_reduce" for CommType.all_reduce.
  std::string name_in(const Words& row, const char* heading) const {
    return split(cell(row, heading).text, ".").back();
  }

  /// Each further stage of a pipeline has a title in brackets, and a table of its own.
  std::vector<Words> read_first_stage() {
    TableReader reader(source_, state_.builder, header_);
    std::vector<Words> rows;
    for (Words row = reader.next_row(); !row.empty(); row = reader.next_row()) {
      if (row.front().text.starts_with('[') || plain_spelling(name_in(row, "comm_type")) == "commtype") {
        state_.builder.warn(source_.mark(row.front()),
                            "only the first pipeline stage is simulated, so the rest and the bubble are left out");
        break;
      }
      if (std::ssize(rows) == AicbJob::most_rows) {
        source_.abandon(row.front(), "", fmt::format("the limit is {} rows", AicbJob::most_rows));
      }
      rows.push_back(std::move(row));
    }
    return rows;
  }

  void read_group_size(const Words& row) {
    const std::string group = name_in(row, "comm_group");
    const Word size = cell(row, "comm_group_size");
    if (!groups_.contains(group) || size.text.empty() || size.text == "None") return;
    const std::int64_t ranks = source_.count(size, "comm_group_size", 1, most_nodes).value_or(1);
    if (ranks_.try_emplace(group, ranks).first->second == ranks) return;
    source_.error(size, "comm_group_size", fmt::format("an earlier row gives {} {} ranks", group, ranks_.at(group)));
  }

  void read_operation(const Words& row) {
    const Mark mark = source_.mark(row.front());
    const std::string kind = name_in(row, "comm_type");
    const std::string group = name_in(row, "comm_group");
    const Word size = cell(row, "msg_size");
    if (const Word count = cell(row, "count"); !count.text.empty()) source_.count(count, "count", 1, 1);
    // Its size is nanoseconds if the model was profiled, and otherwise two matrices' shapes.
    if (kind == "computation" && looks_numeric(size.text)) {
      const Time time = source_.time(size, "msg_size", latest_start, "ns").value_or(Time{});
      return job_.add_layer(cell(row, "stage").text, map_entry(mark, {text_entry(mark, show(time), "forward")}));
    }
    const std::optional<std::string> collective = match_word(
        split(kind, "_into_").front(), {"all-reduce", "all-gather", "reduce-scatter", "all-to-all", "broadcast"});
    if (!collective || !groups_.contains(group)) {
      ++left_out_[printable(fmt::format("{:.40} in {:.40}", kind, group))];
      return;
    }
    const Bytes bytes = source_.size(size, "msg_size", 0).value_or(0);
    if (bytes == 0) return;
    std::vector<Entry> part;
    for (const std::string& text : {show(Time{}), *collective, show_size(bytes), groups_.at(group)}) {
      part.push_back(text_entry(mark, text));
    }
    job_.count_collective(groups_.at(group));
    job_.add_layer(cell(row, "stage").text, map_entry(mark, {list_entry(mark, std::move(part), "forward")}));
  }

  const std::map<std::string, std::string> groups_{{"tp_group", "tp"}, {"dp_group", "dp"}, {"ep_group", "ep"}};
  Source& source_;
  ImportState& state_;
  TableHeader header_;
  AicbJob job_;
  std::map<std::string, std::int64_t> ranks_;    ///< By group.
  std::map<std::string, std::size_t> left_out_;  ///< By operation and group.
};

}  // namespace

bool is_aicb_csv(Source& source) { return find_operations_header(source).has_value(); }

void read_aicb_csv(Source& source, ImportState& state) { AicbOperations(source, state).read(); }

}  // namespace fabricsim::importing
