// A table with a row for each cable, as a spreadsheet or an inventory writes it.

#include <fmt/core.h>

#include <algorithm>
#include <regex>

#include "import/cabling.hpp"
#include "import/columns.hpp"
#include "import/table.hpp"
#include "scenario/reader.hpp"

namespace fabricsim::importing {
namespace {

/// Each list has the column of one end, and then the other's.
struct CableColumns : TableHeader {
  std::vector<std::size_t> devices;
  std::vector<std::size_t> ports;
  std::vector<std::size_t> roles;
  std::optional<std::size_t> speed;
  std::optional<std::size_t> length;
  std::optional<std::size_t> length_unit;
  std::optional<std::size_t> status;
  std::optional<std::size_t> count;
  std::string usual_length_unit;  ///< From the heading.
  std::vector<std::string> unused;
  bool has_size = false;
  bool has_number = false;

  explicit CableColumns(TableHeader header) : TableHeader(std::move(header)) {
    for (std::size_t index = 0; index < cells.size(); ++index) take(index);
  }

  std::string heading(std::size_t index) const {
    return without_punctuation(lower_case(in_ascii_forms(cells[index].text)));
  }

  /// The one of `columns` whose heading names the same side as this end's device. Otherwise they come in the devices'
  /// order, and a lone one belongs to the device before it.
  std::optional<std::size_t> of_end(const std::vector<std::size_t>& columns, std::size_t end) const {
    for (const std::size_t column : columns) {
      if (side_of(column) == side_of(devices[end]) && side_of(devices[0]) != side_of(devices[1])) return column;
    }
    if (columns.size() == 2) return columns[end];
    const bool is_others = columns.size() == 1 && side_of(columns[0]) == side_of(devices[1 - end]);
    if (columns.size() == 1 && !is_others && (columns[0] > devices[1]) == (end == 1)) return columns[0];
    return std::nullopt;
  }

 private:
  const std::string& side_of(std::size_t column) const { return sides_.at(column); }

  void take(std::size_t index) {
    static const std::string side =
        "((?:a|b|z|1|2|src|source|dst|dest|destination|target|from|to|local|remote|peer|neighbou?r|near|far|side|start|"
        "end|"
        "termination(?=[ab].)|host|server|switch|leaf|本端|对端|源|目的|目标|端)*)";
    static const std::regex device(side + "(?:device|node|system|设备|主机|交换机)?" + side + "(?:name|id|名称|名)?");
    static const std::regex port(side + "(?:device)?(?:port|interface|intf|iface|if|nic|hca|termination|端口|接口)" +
                                 side + "(?:name|id|号)?");
    static const std::regex netbox_port("((?:side|termination)[ab])()name");
    static const std::regex role(side + "(?:device|node)?(?:role|type|kind|function|角色|类型)" + side);
    static const std::regex rate("(link|port)?(speed|rate|bandwidth|bw|gbps|mbps|速率|带宽).*");
    static const std::regex distance("(?:cable)?(?:length|长度)(?:in)?(m|metres|meters|米|cm|km|ft|feet)?");
    const std::string text = heading(index);
    has_number = has_number || looks_numeric(text);
    if (text.empty() || text.size() > 40 || match_word(text, {"name", "id", "type", "start", "end", "名称"})) return;
    std::smatch parts;
    if (std::regex_match(text, parts, netbox_port) || std::regex_match(text, parts, port)) {
      ports.push_back(index);
    } else if (std::regex_match(text, parts, device)) {
      devices.push_back(index);
    } else if (std::regex_match(text, parts, role)) {
      roles.push_back(index);
    } else if (std::regex_match(text, rate)) {
      speed = speed.value_or(index);
    } else if (std::smatch unit; std::regex_match(text, unit, distance)) {
      length = index;
      usual_length_unit = unit.str(1);
    } else if (match_word(text, {"count", "qty", "quantity", "cables", "links", "数量"})) {
      count = index;
    } else if (text == "lengthunit") {
      length_unit = index;
    } else if (match_word(text, {"status", "state", "linkstatus", "linkstate", "状态"})) {
      status = index;
    } else {
      const std::optional<Heading> other = read_heading(cells[index].text);
      has_size = has_size || (other && other->field == Field::size);
      unused.push_back(cite(cells[index].text));
    }
    if (!parts.empty()) sides_[index] = parts.str(1) + parts.str(2);
  }

  std::map<std::size_t, std::string> sides_;  ///< By column: "a", "peer" and so on.
};

/// None if any of the first rows could head a table of flows.
std::optional<CableColumns> find_cable_header(Source& source) {
  std::optional<CableColumns> found;
  for (TableHeader& header : possible_headers(source)) {
    if (header.separator == " ") continue;
    CableColumns columns(std::move(header));
    if (columns.has_size && !columns.devices.empty()) return std::nullopt;
    if (!found && columns.devices.size() == 2 && columns.ports.size() <= 2 && !columns.has_number) {
      found = std::move(columns);
    }
  }
  return found;
}

class CsvCables {
 public:
  CsvCables(Source& source, ImportState& state)
      : source_(source),
        builder_(state.builder),
        cabling_(source, state),
        columns_(find_cable_header(source).value()) {}

  void read() {
    check_header();
    TableReader reader(source_, builder_, columns_);
    for (Words row = reader.next_row(); !row.empty(); row = reader.next_row()) read_row(row);
    cabling_.finish();
  }

 private:
  static Word cell(const Words& row, std::optional<std::size_t> column) {
    if (!column || *column >= row.size()) return {"", row.back().line, row.back().column};
    return {in_plain_signs(row[*column].text), row[*column].line, row[*column].column};
  }

  void check_header() {
    const Word speed = cell(columns_.cells, columns_.speed);
    if (std::regex_search(speed.text, std::regex("[GM]B(/s|ps)"))) {
      source_.abandon(speed, "",
                      fmt::format("{} could be bits or bytes; give the speeds in Gb/s, under a heading that says so",
                                  cite(speed.text)));
    }
    if (!columns_.unused.empty()) {
      builder_.warn(source_.mark(columns_.cells.front()), "left out the columns " + join(columns_.unused, ", "));
    }
  }

  /// A spreadsheet saves a merged cell in its first row alone.
  void fill_merged_cells(Words& row) {
    row.resize(std::max(row.size(), columns_.cells.size()), {"", row.back().line, row.back().column});
    for (std::size_t end = 0; end < 2; ++end) {
      Word& device = row[columns_.devices[end]];
      const auto has_port = [&](std::size_t side) {
        return !cell(row, columns_.of_end(columns_.ports, side)).text.empty();
      };
      if (device.text.empty() && has_port(end) && has_port(1 - end) && !above_.at(end).empty()) {
        device.text = above_.at(end);
        builder_.warn(source_.mark(device),
                      "a port without a device is taken to be on the one above, as in a merged cell");
      }
      above_.at(end) = device.text;
    }
  }

  bool is_connected(const Word& status) {
    static const auto live = split(
        "up connected active ok enabled installed online in-service in-use done complete completed yes 正常 已连接 "
        "在用",
        " ");
    static const auto dead = split(
        "down planned disconnected not-connected decommissioning decommissioned disabled inactive offline faulty "
        "failed unplugged removed no 故障 未连接 规划",
        " ");
    if (status.text.empty() || match_word(status.text, live)) return true;
    if (!match_word(status.text, dead)) {
      source_.error(
          status, "status",
          fmt::format("{} does not say whether the cable works; write `connected` or `down`", cite(status.text)));
    }
    return false;
  }

  std::int64_t count_cables(const Words& row, const Cabling::Link& link) {
    const Word count = cell(row, columns_.count);
    const std::int64_t cables = count.text.empty() ? 1 : source_.count(count, "count", 0, 1024).value_or(1);
    if (cables > 1 && !(link.ends[0].port.empty() && link.ends[1].port.empty())) {
      source_.error(count, "count", "a port takes one cable; give each cable a row, or leave the ports out");
    }
    return cables;
  }

  void read_row(Words row) {
    const auto is_blank = [](const Word& word) { return word.text.find_first_not_of("-: ") == std::string::npos; };
    const auto is_heading = [&](std::size_t column) {
      return cell(row, column).text == in_plain_signs(columns_.cells[column].text);
    };
    if (std::ranges::all_of(row, is_blank) || std::ranges::all_of(columns_.devices, is_heading)) return;
    if (!std::ranges::all_of(row | std::views::drop(columns_.cells.size()), is_blank)) {
      return source_.error(row.back(), "",
                           fmt::format("this row has {} cells, and the header {}", row.size(), columns_.cells.size()));
    }
    fill_merged_cells(row);
    const auto is_nothing = [&](std::size_t column) {
      return is_blank(cell(row, column)) ||
             match_word(cell(row, column).text, {"n/a", "na", "none", "unused", "spare", "tbd", "空"});
    };
    if (std::ranges::any_of(columns_.devices, is_nothing) || !is_connected(cell(row, columns_.status))) {
      return builder_.warn(source_.mark(row.front()),
                           "rows that lack a device, or whose status is not connected, are left out");
    }
    const Cabling::Link link{{read_end(row, 0), read_end(row, 1)}, read_rate(row), read_delay(row), row.front()};
    for (std::int64_t left = count_cables(row, link); left > 0; --left) cabling_.connect(link);
  }

  Cabling::End read_end(const Words& row, std::size_t end) {
    const Word device = cell(row, columns_.devices[end]);
    std::string name = device.text;
    std::string port = cell(row, columns_.of_end(columns_.ports, end)).text;
    if (const std::size_t colon = name.find(':'); columns_.ports.empty() && colon != std::string::npos) {
      port = name.substr(colon + 1);
      name.erase(colon);
    }
    const Word role = cell(row, columns_.of_end(columns_.roles, end));
    return {cabling_.device(name, name, device, role_named(role.text)), port};
  }

  std::optional<Rate> read_rate(const Words& row) {
    const Word speed = cell(row, columns_.speed);
    if (speed.text.empty()) return std::nullopt;
    const std::string heading = columns_.heading(columns_.speed.value());
    const auto has = [&](const char* unit) { return heading.find(unit) != std::string::npos; };
    return read_link_rate(source_, speed, has("gb") ? "Gbps" : has("mb") ? "Mbps" : has("kb") ? "kbps" : "");
  }

  /// Light takes 5 ns for a metre of fibre.
  std::optional<Time> read_delay(const Words& row) {
    const Word length = cell(row, columns_.length);
    if (length.text.empty()) return std::nullopt;
    static const std::map<std::string, double> units{{"", 1},       {"m", 1},       {"meters", 1},
                                                     {"metres", 1}, {"米", 1},      {"cm", 0.01},
                                                     {"km", 1000},  {"ft", 0.3048}, {"feet", 0.3048}};
    char* rest = nullptr;
    const double number = std::strtod(length.text.c_str(), &rest);
    const std::string own_unit = lower_case(trim(rest + cell(row, columns_.length_unit).text));
    const auto unit = units.find(own_unit.empty() ? columns_.usual_length_unit : own_unit);
    if (number > 0 && number < 1e5 && unit != units.end()) return from_seconds(number * unit->second * 5e-9);
    source_.error(length, "length",
                  fmt::format("{} is not a length in metres; write it like 2.5 or 30m",
                              cite(length.text + cell(row, columns_.length_unit).text)));
    return std::nullopt;
  }

  Source& source_;
  ScenarioBuilder& builder_;
  Cabling cabling_;
  CableColumns columns_;
  std::array<std::string, 2> above_;  ///< The last row's devices.
};

}  // namespace

bool has_cable_header(Source& source, bool certain) {
  const std::optional<CableColumns> columns = find_cable_header(source);
  if (!columns) return false;
  // `length` is also a flow's size.
  const auto is_flows_end = [&](std::size_t column) { return read_heading(columns->cells[column].text).has_value(); };
  return !certain || columns->speed || (!columns->ports.empty() && !columns->length) ||
         std::ranges::none_of(columns->devices, is_flows_end);
}

void read_csv_cables(Source& source, ImportState& state) { CsvCables(source, state).read(); }

}  // namespace fabricsim::importing
