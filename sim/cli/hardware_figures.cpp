#include "cli/hardware_figures.hpp"

#include <fmt/core.h>

#include <ostream>

#include "cli/analysis.hpp"
#include "cli/terminal.hpp"
#include "core/csv.hpp"
#include "core/text.hpp"
#include "study/means.hpp"
#include "study/output_folder.hpp"

namespace fabricsim {
namespace {

HardwareFigure::Bounds parse_bounds(const std::string& text, double published) {
  if (const std::vector<std::string> ends = split(text, ".."); ends.size() == 2) {
    return {join(ends, " to "), std::stod(ends[0]), std::stod(ends[1])};
  }
  if (text.starts_with('x')) {
    return {text, published / std::stod(text.substr(1)), published * std::stod(text.substr(1))};
  }
  const double share = magnitude(parse(Quantity::fraction, text));
  return {text, published * (1 - share), published * (1 + share)};
}

std::vector<Named<std::string>> parse_swept_values(const std::string& text) {
  std::vector<Named<std::string>> values;
  for (const std::string& pair : split(text, " ")) {
    if (const std::vector<std::string> parts = split(pair, "="); parts.size() == 2) {
      values.push_back({parts[0], parts[1]});
    }
  }
  return values;
}

}  // namespace

double HardwareFigure::ours(const Study& study, const Summary& summary) const {
  const auto mean_with = [&](const std::string& name) -> double {
    for (const auto& [key, group] : summary.groups()) {
      const Case& one = study.cases()[key.first];
      const bool is_its_job = job.empty() || one.experiment->jobs()[key.second].name == job;
      if (one.design != name || !is_its_job || !study.is_at(one, at)) continue;
      const std::optional<Mean> mean = mean_of(group, metric);
      return mean ? mean->value : NAN;
    }
    throw std::runtime_error("hardware.csv names a case that its scenario lacks: " + describe());
  };
  return mean_with(design) - (less.empty() ? 0 : mean_with(less));
}

std::string HardwareFigure::describe() const {
  std::vector<std::string> parts{design == "default" ? "" : design, job};
  for (const Named<std::string>& value : at) parts.push_back(split(value.name, ".").back() + " " + value.value);
  std::erase(parts, "");
  return (parts.empty() ? "" : join(parts, ", ") + ": ") + metric + (less.empty() ? "" : " beyond " + less);
}

std::map<std::string, std::vector<HardwareFigure>> read_hardware_figures(const std::filesystem::path& file) {
  std::map<std::string, std::vector<HardwareFigure>> figures;
  for (const auto& row : read_csv_records(file)) {
    const double published = std::stod(row.at("published"));
    figures[row.at("case")].push_back({.design = row.at("design"),
                                       .at = parse_swept_values(row.at("at")),
                                       .job = row.at("job"),
                                       .metric = row.at("metric"),
                                       .less = row.at("less"),
                                       .published = published,
                                       .allowed = parse_bounds(row.at("allowed"), published),
                                       .known_miss = row.at("known_miss").empty()
                                                         ? std::nullopt
                                                         : std::optional(parse_bounds(row.at("known_miss"), published)),
                                       .is_fitted = row.at("fitted") == "yes",
                                       .panel = row.at("panel"),
                                       .line = row.at("line"),
                                       .loss = row.at("loss")});
  }
  return figures;
}

void save_loss_chart(const std::filesystem::path& folder,
                     const std::vector<std::pair<HardwareFigure, double>>& figures) {
  OutputFolder output(folder, {"hardware.csv"});
  output.stage("hardware.csv", [&](std::ostream& out) {
    out << "panel,line,loss,measured,simulated,fitted\n";
    for (const auto& [figure, ours] : figures) {
      out << fmt::format("{},{},{},{},{:.4g},{}\n", figure.panel, figure.line, figure.loss, figure.published, ours,
                         figure.is_fitted ? "yes" : "no");
    }
  });
  output.commit();
  if (!run_analysis("hardware", folder)) warn("hardware.csv is saved, but its chart could not be drawn");
}

}  // namespace fabricsim
