#include "import/columns.hpp"

#include <algorithm>

#include "core/errors.hpp"

namespace fabricsim::importing {
namespace {

/// In lower case, without spaces or punctuation.
const std::vector<std::pair<Field, std::vector<std::string>>>& spellings() {
  static const std::vector<std::pair<Field, std::vector<std::string>>> all{
      {Field::from, split("from src source sender srchost sourcehost srcnode sourcenode srcid srcip sourceip 源 源主机 "
                          "源节点 源地址 源端 发送方 发送端",
                          " ")},
      {Field::to,
       split("to dst dest destination receiver target dsthost desthost destinationhost dstnode "
             "destinationnode dstid dstip destinationip 目的 目标 目的主机 目标主机 目的节点 目标节点 目的地址 目的端 "
             "接收方 接收端",
             " ")},
      {Field::size, split("size bytes flowsize messagesize length 大小 流大小 字节 字节数 数据量", " ")},
      {Field::start, split("start starttime time timestamp arrival arrivaltime 开始 开始时间 起始时间 时间", " ")},
      {Field::name, split("name flowname label 名称 名字", " ")},
      {Field::id, split("id flow flowid 编号 序号", " ")},
      {Field::after, split("after dependson depends 依赖 前置", " ")},
      {Field::priority, split("class priority prio pg 优先级", " ")},
  };
  return all;
}

std::string as_symbol(std::string unit) {
  if (lower_case(unit).starts_with("in")) unit.erase(0, 2);
  for (const auto& [symbol, words] : {std::pair("B", "bytes 字节"),
                                      {"kB", "kilobytes"},
                                      {"MB", "megabytes"},
                                      {"GB", "gigabytes"},
                                      {"s", "secs second seconds"},
                                      {"ms", "milliseconds"},
                                      {"us", "microseconds"},
                                      {"ns", "nanoseconds"}}) {
    if (std::ranges::count(split(words, " "), lower_case(unit)) > 0) return symbol;
  }
  return unit;
}

bool is_unit_of(Field field, const std::string& unit) {
  if (field != Field::size && field != Field::start) return false;
  try {
    // In lower case, so that `size_Mb` is a size, and is then refused as bits or bytes.
    parse(field == Field::size ? Quantity::size : Quantity::time, "1" + lower_case(unit));
    return !looks_numeric(unit) && !lower_case(unit).starts_with('e');
  } catch (const InputError& /*refusal*/) {
    return false;
  }
}

}  // namespace

std::string without_punctuation(std::string text) {
  std::erase_if(text, [](unsigned char letter) { return letter < 128 && std::isalnum(letter) == 0; });
  return text;
}

std::optional<Heading> read_heading(const std::string& text) {
  const std::string plain = in_ascii_forms(text);
  const std::size_t bracket = std::min(plain.size(), plain.find_first_of("([/"));
  const std::string name = without_punctuation(plain.substr(0, bracket));
  const std::string lowered = lower_case(name);
  for (const auto& [field, words] : spellings()) {
    for (const std::string& word : words) {
      if (lowered == word) return Heading{field, as_symbol(without_punctuation(plain.substr(bracket)))};
      if (!lowered.starts_with(word)) continue;
      if (const std::string unit = as_symbol(name.substr(word.size())); is_unit_of(field, unit)) {
        return Heading{field, unit};
      }
    }
  }
  return std::nullopt;
}

std::optional<std::string> read_unit(Field field, const std::string& text) {
  const std::string unit = as_symbol(without_punctuation(in_ascii_forms(text)));
  return unit.empty() || is_unit_of(field, unit) ? std::optional(unit) : std::nullopt;
}

std::string with_unit_symbol(const std::string& text) {
  const std::string plain = in_ascii_forms(text);
  const std::size_t unit = plain.find_last_of("0123456789 ") + 1;
  return unit == 0 ? plain : plain.substr(0, unit) + as_symbol(plain.substr(unit));
}

}  // namespace fabricsim::importing
