#include "import/import.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "import/output.hpp"
#include "import/readers.hpp"
#include "scenario/reader.hpp"
#include "trace/load_trace.hpp"

namespace fabricsim {
namespace importing {
namespace {

struct Format {
  const char* name;
  void (*read)(Source&, ImportState&);
  bool is_topology = false;
};

constexpr Format ns3_topology{"an ns-3 RDMA topology", read_ns3_topology, true};
constexpr Format ns3_flows{"an ns-3 RDMA flow file", read_ns3_flows};
constexpr Format ns3_sizes{"a flow size distribution", read_ns3_sizes};
constexpr Format htsim_topology{"an htsim topology", read_htsim_topology, true};
constexpr Format htsim_matrix{"an htsim connection matrix", read_htsim_matrix};
constexpr Format simai_topology{"a SimAI topology", read_simai_topology, true};
constexpr Format aicb_workload{"an AICB workload", read_aicb_workload};
constexpr Format aicb_csv{"an AICB workload", read_aicb_csv};
constexpr Format csv_flows{"a CSV of flows", read_csv_flows};
constexpr Format ibnetdiscover{"the output of ibnetdiscover", read_ibnetdiscover, true};
constexpr Format csv_cables{"a CSV of cables", read_csv_cables, true};
constexpr Format dot_cables{"a DOT file of cables", read_dot_cables, true};

bool has_links(Source& source) {
  constexpr int lines_looked_at = 1000;
  const auto is_rate = [](const Word& word) {
    return lower_case(word.text).ends_with("bps") || lower_case(word.text).ends_with("b/s");
  };
  for (int line = 0; line < lines_looked_at; ++line) {
    const Words words = source.next_words();
    if (words.size() == 5 || std::ranges::any_of(words, is_rate)) return true;
  }
  return false;
}

/// The formats that begin with numbers differ in how many their first line has.
const Format* recognise_counts(Source& source, const Words& first) {
  const auto is_number = [](const Word& word) { return looks_numeric(word.text); };
  const auto numbers = std::ranges::find_if_not(first, is_number) - first.begin();
  // A CSV that lacks its header is none of them.
  const std::string& start = first[0].text;
  if (start.find(';') != std::string::npos || std::ranges::count(start, ',') > 1 || start.ends_with(',')) {
    return nullptr;
  }
  if (first.size() == 1) return &ns3_flows;
  if (numbers == std::ssize(first) && (numbers == 3 || numbers == 4 || numbers == 6)) {
    return has_links(source) ? &ns3_topology : nullptr;
  }
  if (first.size() == 6 && numbers == 5) return &simai_topology;
  return with_units_attached(first).size() == 2 ? &ns3_sizes : nullptr;
}

const Format* recognise_words(Source& source, const Words& first) {
  const auto is_one_of = [](const Words& words, const std::vector<std::string>& keys) {
    return !words.empty() && match_word(words[0].text, keys).has_value();
  };
  if (lower_case(first[0].text).starts_with("hybrid_") ||
      (first.size() == 1 && is_one_of(first, {"MICRO", "DATA", "MODEL"}))) {
    return &aicb_workload;
  }
  Words words = first;
  if (is_one_of(words, {"Nodes"})) words = source.next_words(":=");
  if (is_one_of(words, {"Tiers", "Podsize", "Tier"})) return &htsim_topology;
  const bool is_flow = !words.empty() && words[0].text.find("->") != std::string::npos;
  return is_flow || is_one_of(first, {"Nodes", "Connections", "Triggers", "Failures"}) ? &htsim_matrix : nullptr;
}

const Format& recognise(Source& source, const std::string& asked) {
  if (is_ibnetdiscover(source)) return ibnetdiscover;
  if (is_dot(source)) return dot_cables;
  if (is_aicb_csv(source)) return aicb_csv;
  if (has_cable_header(source, /*certain=*/asked != "cables")) return csv_cables;
  const Words first = source.next_words(":=");
  const Format* format = first.empty() ? nullptr : recognise_words(source, first);
  source.rewind();
  const Words counts = source.next_words();
  if (format == nullptr && !counts.empty() && looks_numeric(counts[0].text)) format = recognise_counts(source, counts);
  // A CSV's title can read like another format's first line, and their comments like a CSV's header.
  if (has_csv_header(source, /*may_be_comment=*/format == nullptr)) format = &csv_flows;
  source.rewind();
  if (format != nullptr) return *format;
  if (first.empty()) source.abandon({"", 1, 1}, "", "the file is empty");
  source.abandon(
      first[0], "",
      "this is not a file that can be imported. Those are ibnetdiscover's output, cables in DOT or in a CSV with a "
      "header such as device,port,peer,peer_port,speed, the ns-3 RDMA model's topology, flows and size "
      "distribution, htsim's .topo and .cm, SimAI's topology and AICB workload, and a CSV of flows with a "
      "header such as src,dst,size,start_us. A trace is known by its name: .json, .et or .goal, or those with .gz");
}

struct Input {
  Source source;
  const Format* format = nullptr;
};

/// The topology is read first, since it gives the traffic's numbers their meaning.
ImportState read_all(std::vector<Input>& inputs, const std::string& format) {
  ImportState state;
  state.format = format;
  const Input* topology = nullptr;
  const auto for_each_input = [&](const auto& action) {
    for (Input& input : inputs) {
      try {
        if (input.source.errors().empty()) action(input);
      } catch (const Source::Abandoned& /*reported below*/) {
        continue;
      }
    }
  };
  for_each_input([&](Input& input) { input.format = &recognise(input.source, format); });
  const auto is_meant = [&](const Input& input) {
    return input.format == nullptr || input.format == (format == "cables" ? &csv_cables : &ns3_flows);
  };
  if (!format.empty() && std::ranges::none_of(inputs, is_meant)) {
    throw InputError(fmt::format("--format {} is for {}, and none of these files is one", format,
                                 (format == "cables" ? csv_cables : ns3_flows).name));
  }
  for_each_input([&](Input& input) {
    if (!input.format->is_topology) return;
    if (topology != nullptr) {
      input.source.abandon(
          {}, "",
          fmt::format("this is a topology, and so is {}; import one of them", topology->source.path().string()));
    }
    topology = &input;
    input.format->read(input.source, state);
  });
  for_each_input([&](Input& input) {
    if (!input.format->is_topology) input.format->read(input.source, state);
  });

  std::vector<Problem> errors;
  for (const Input& input : inputs) std::ranges::copy(input.source.errors(), std::back_inserter(errors));
  if (!errors.empty()) throw LocatedError(std::move(errors));
  return state;
}

}  // namespace
}  // namespace importing

ImportedScenario import_scenario(std::vector<ImportedFile> files, const std::vector<std::string>& assignments,
                                 const std::filesystem::path& output, const std::string& format) {
  std::vector<importing::Input> inputs;
  inputs.reserve(files.size());
  std::vector<std::filesystem::path> traces;
  for (ImportedFile& file : files) {
    if (is_named_as_trace(file.path)) {
      traces.push_back(file.path);
    } else {
      inputs.push_back({importing::Source(file.path, std::move(file.text))});
    }
  }
  importing::ImportState state = importing::read_all(inputs, format);
  if (!traces.empty()) importing::add_trace(traces, output.parent_path(), state);
  importing::complete(state);

  ImportedScenario scenario;
  std::vector<std::string> names;
  std::vector<std::string> described;
  for (auto input = inputs.begin(); const ImportedFile& file : files) {
    const bool is_trace = is_named_as_trace(file.path);
    scenario.formats.emplace_back(is_trace ? "a trace" : (input++)->format->name);
    if (is_trace && file.path != traces.front()) continue;
    const std::string others = is_trace && traces.size() > 1 ? " with " + counted(traces.size() - 1, "other file") : "";
    names.push_back(file.path.filename().string() + others);
    described.push_back(fmt::format("{} ({})", names.back(), scenario.formats.back()));
  }
  importing::ScenarioBuilder& builder = state.builder;
  builder.add("title", importing::text_entry(builder.document().mark, "Imported from " + join(names, " and ")));
  for (const std::string& assignment : assignments) builder.assign(assignment);

  const std::string changes = assignments.empty() ? "" : ", with --set " + join(assignments, " --set ");
  scenario.document = builder.take_document();
  scenario.document.share_long_lists();
  Entry written = scenario.document;
  // A design or sweep from --set may change a listed flow by its number, which needs the list inline.
  if (!output.empty() && written.find("designs") == nullptr && written.find("sweep") == nullptr) {
    scenario.flow_files = importing::move_long_lists_to_files(written, output);
  }
  scenario.text = importing::to_commented_yaml(
      written, builder, fmt::format("Made by `fabricsim import` from {}{}.", join(described, " and "), changes));
  for (const importing::ScenarioBuilder::Warning& warning : builder.warnings()) {
    scenario.warnings.emplace_back(LocatedError(warning.mark, "", printable(warning.text)).what());
  }
  return scenario;
}

}  // namespace fabricsim
