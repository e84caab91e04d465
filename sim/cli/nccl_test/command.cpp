// nccl-tests' table from a simulation, or each run of a real log set against its own.

#include <fmt/core.h>

#include "cli/nccl_test/investigation.hpp"
#include "cli/nccl_test/table.hpp"
#include "cli/nccl_test/verdict.hpp"
#include "core/text.hpp"
#include "study/process.hpp"

namespace fabricsim {
namespace {

std::string list_collectives(const std::vector<Collective>& collectives) {
  std::vector<std::string> names;
  names.reserve(collectives.size());
  for (const Collective collective : collectives) names.push_back(name_of(collective));
  return join(names, " or ");
}

/// A sweep of single hosts or of pairs is read for the hosts that are slow.
std::string of_few_hosts(const LoggedRun& run) {
  std::set<std::string> hosts;
  for (const LoggedRun::Device& device : std::views::values(run.devices)) hosts.insert(printable(device.host));
  return hosts.empty() || hosts.size() > 2 ? "" : " of " + join({hosts.begin(), hosts.end()}, " and ");
}

class NcclTest {
 public:
  explicit NcclTest(NcclTestOptions options) : options_(std::move(options)) {
    for (const std::string& word : options_.words) {
      is_variable(word) ? variables_.push_back(word) : name_collective(word);
    }
    if (!collective_ && !options_.log) throw InputError("name a collective: " + join(collective_names, ", "));
    if (options_.json && options_.log) throw InputError("-J writes a simulated table, so it cannot go with --compare");
    for (const auto& [flag, value, usual] :
         {std::tuple("-d", &options_.type, "float"), {"-o", &options_.reduction, "sum"}}) {
      if (*value != "all") continue;
      *value = usual;
      options_.left_out.idle.insert(fmt::format("{} all", flag));
    }
  }

  void run() {
    if (options_.log) return compare_all(read_nccl_log(*options_.log));
    const Collective collective = collective_.value();
    const TestSizes sizes(options_, collective);
    const TestSimulation simulation(options_, {collective, translate_environment(variables_, collective)});
    warn_of_left_out({collective});
    const std::vector<Bytes> rows = rows_asked(sizes, simulation);
    const Timings& timings = measure(simulation, sizes, rows);
    if (options_.json) write_test_json(options_, sizes, simulation, timings);
  }

 private:
  void name_collective(const std::string& word) {
    if (word.starts_with("NCCL_")) {
      throw InputError(fmt::format("{}: write a setting as NCCL_NAME=value", printable(word)));
    }
    const std::optional<Collective> named = collective_named(word);
    if (!named) throw InputError(fmt::format("unknown collective {}; {}", cite(word), suggest(word, collective_names)));
    if (collective_ && collective_ != named) {
      throw InputError("name one collective, or with --compare none for all of the log's");
    }
    collective_ = named;
  }

  void warn_of_left_out(const std::set<Collective>& collectives) const {
    LeftOut all = options_.left_out;
    for (const Collective collective : collectives) {
      LeftOut own = translate_environment(variables_, collective).left_out;
      all.idle.merge(own.idle);
      all.unmodelled.merge(own.unmodelled);
    }
    std::set<std::string> exported;
    for (const auto& [name, value] : environment_variables()) {
      if (is_modelled(name) && std::ranges::count(variables_, fmt::format("{}={}", name, value)) == 0) {
        exported.insert(name);
      }
    }
    std::vector<std::string> parts;
    for (const auto& [names, why] : {std::pair(&all.unmodelled, "not modelled, though they may change real times"),
                                     {&all.idle, "unable to change a simulated time"},
                                     {&exported, "set in this shell, but only arguments are read"}}) {
      if (!names->empty()) parts.push_back(fmt::format("as {}: {}", why, join({names->begin(), names->end()}, ", ")));
    }
    if (!parts.empty()) warn(printable("left out " + join(parts, "; and ")));
  }

  static std::vector<Bytes> rows_asked(const TestSizes& sizes, const TestSimulation& simulation) {
    std::vector<Bytes> rows = sizes.asked();
    for (Bytes& size : rows) size = sizes.run_as(size, simulation.ranks());
    return rows;
  }

  /// It prints the table, unless an earlier run had the same.
  const Timings& measure(const TestSimulation& simulation, const TestSizes& sizes, const std::vector<Bytes>& rows) {
    std::set<Bytes> simulated(rows.begin(), rows.end());
    simulated.erase(0);
    const std::pair key(simulation.key(), simulated);
    if (const auto known = measured_.find(key); known != measured_.end()) return known->second;
    const Timings& timings = measured_[key] = simulation.measure(simulated);
    print_test_table(options_, sizes, simulation, rows, timings);
    return timings;
  }

  /// Those that the columns only allow are taken if none is likely.
  std::vector<const LoggedRun*> choose_runs(const std::vector<LoggedRun>& runs) const {
    std::vector<const LoggedRun*> chosen;
    for (const auto tier : {&PossibleCollectives::likely, &PossibleCollectives::possible}) {
      for (const LoggedRun& run : runs) {
        if (!collective_ || std::ranges::count(find_collective(run).*tier, *collective_) > 0) chosen.push_back(&run);
      }
      if (!chosen.empty()) return chosen;
    }
    std::set<std::string> found;
    for (const LoggedRun& run : runs) {
      found.insert(run.program.empty() ? list_collectives(find_collective(run).likely) : printable(run.program));
    }
    found.erase("");
    throw InputError(fmt::format("{} has no run of {}, but {}; name that, or no collective",
                                 options_.log.value().string(), name_of(collective_.value()),
                                 found.empty() ? "one of another kind" : join({found.begin(), found.end()}, " and ")));
  }

  Collective collective_of(const LoggedRun& run) const {
    if (run.has_cpu_times) throw InputError("its times are the CPU's (-C 1); run it without that");
    if (measured_times(run, Collective::all_reduce).empty()) {
      throw InputError(run.failure.empty() ? "it has no whole row, so it failed or its log was cut"
                                           : "it failed before its first row: " + printable(run.failure));
    }
    if (has_lone_rank(run)) {
      throw InputError(
          "only one rank took part, so nothing was sent; under mpirun or srun, that is the sign of nccl-tests built "
          "without MPI=1");
    }
    if (collective_) return *collective_;
    const std::vector<Collective> likely = find_collective(run).likely;
    if (likely.size() == 1) return likely.front();
    if (likely.empty()) {
      throw InputError(
          fmt::format("{} is not modelled", run.program.empty() ? "its collective" : printable(run.program)));
    }
    throw InputError(fmt::format("it could be {}; name the collective", list_collectives(likely)));
  }

  std::vector<Bytes> rows_to_compare(const std::map<Bytes, double>& logged, TestSizes& sizes,
                                     const TestSimulation& simulation) const {
    constexpr std::size_t most_sizes = 10'000;
    if (options_.min_bytes || options_.max_bytes) {
      std::vector<Bytes> rows = rows_asked(sizes, simulation);
      if (std::ranges::any_of(rows, [&](Bytes size) { return logged.contains(size); })) return rows;
      throw InputError("the log has none of these sizes; leave out -b and -e to take its own");
    }
    if (logged.size() > most_sizes) {
      throw InputError(fmt::format("it has over {} sizes, the limit; choose some with -b, -e and -f", most_sizes));
    }
    sizes.span(logged.begin()->first, logged.rbegin()->first);
    const auto own = std::views::keys(logged);
    return {own.begin(), own.end()};
  }

  /// Fills in `setup.environment`, where the user's variables win over the log's. The run did work, so NCCL must have
  /// passed over any of the log's that we would refuse, as older versions do.
  TestSimulation set_up(const LoggedRun& run, TestSimulation::Setup& setup) const {
    const auto set_up_with = [&](std::vector<std::string> logged) {
      logged.insert(logged.end(), variables_.begin(), variables_.end());
      setup.environment = translate_environment(logged, setup.collective);
      return TestSimulation(options_, setup);
    };
    const auto attempt = [&](const std::vector<std::string>& logged) -> std::optional<TestSimulation> {
      try {
        return set_up_with(logged);
      } catch (const std::runtime_error& /*refusal*/) {
        return std::nullopt;
      }
    };
    if (std::optional<TestSimulation> whole = attempt(run.variables)) return std::move(*whole);
    std::set<std::string> refused(run.variables.begin(), run.variables.end());
    std::erase_if(refused,
                  [&](const std::string& one) { return !is_modelled(split(one, "=").front()) || attempt({one}); });
    std::vector<std::string> usable = run.variables;
    std::erase_if(usable, [&](const std::string& one) { return refused.contains(one); });
    TestSimulation simulation = set_up_with(usable);
    setup.environment.left_out.unmodelled.merge(refused);
    return simulation;
  }

  RunVerdict compare(const LoggedRun& run) {
    const Collective collective = collective_of(run);
    TestSimulation::Setup setup{collective, {}, find_host_kind(run), find_layout(run, options_), run.gpus_per_thread};
    const TestSimulation simulation = set_up(run, setup);
    check_ranks(run, collective, simulation.ranks());
    const std::vector<Collective> likely = find_collective(run).likely;
    if (std::ranges::count(likely, collective) == 0) {
      warn(fmt::format("the log's columns look like those of {}, and not of {}", list_collectives(likely),
                       name_of(collective)));
    }
    TestSizes sizes(options_, collective);
    const Timings& timings =
        measure(simulation, sizes, rows_to_compare(measured_times(run, collective), sizes, simulation));
    RunVerdict verdict = print_verdict(run, simulation, setup.environment, timings);
    constexpr int most_investigations = 10;
    if (!verdict.falls_short || options_.skips_suspects) return verdict;
    if (++investigations_ <= most_investigations) {
      print_suspects(simulation, verdict.curve, timings);
    } else {
      fmt::print("# Suspects are tried for the first {} runs that fall short.\n", most_investigations);
    }
    return verdict;
  }

  void compare_all(const std::vector<LoggedRun>& runs) {
    const std::vector<const LoggedRun*> chosen = choose_runs(runs);
    std::set<Collective> collectives;
    for (const LoggedRun* run : chosen) {
      const std::vector<Collective> likely = collective_ ? std::vector{*collective_} : find_collective(*run).likely;
      collectives.insert(likely.begin(), likely.end());
    }
    warn_of_left_out(collectives);
    std::vector<BandwidthCurve> curves;
    std::vector<std::string> outcomes;
    for (const LoggedRun* run : chosen) {
      const std::string name = fmt::format("Run {} of {}{}", run - runs.data() + 1, runs.size(),
                                           run->line > 0 ? fmt::format(", at line {}", run->line) : "");
      if (runs.size() > 1) fmt::print("{}# ==== {} ====\n", outcomes.empty() ? "" : "#\n", name);
      try {
        RunVerdict verdict = compare(*run);
        outcomes.push_back(fmt::format("{}, {}: {}", name, verdict.curve.name + of_few_hosts(*run), verdict.in_short));
        if (runs.size() > 1) verdict.curve.name += fmt::format(" (run {})", run - runs.data() + 1);
        if (!verdict.curve.points.empty()) curves.push_back(std::move(verdict.curve));
      } catch (const InputError& error) {
        if (chosen.size() == 1) throw InputError(fmt::format("{}: {}", options_.log.value().string(), error.what()));
        outcomes.push_back(fmt::format("{}: not compared, since {}", name, error.what()));
        fmt::print("# Not compared, since {}.\n", error.what());
      }
    }
    if (chosen.size() > 1 && curves.empty()) throw InputError("no run could be compared:\n" + join(outcomes, "\n"));
    if (runs.size() > 1) {
      fmt::print("#\n# ==== {} of the log's {} runs ====\n# {}\n", chosen.size(), runs.size(), join(outcomes, "\n# "));
    }
    if (!curves.empty()) save_curves(options_.output, curves, "falls short");
  }

  NcclTestOptions options_;
  std::optional<Collective> collective_;
  std::vector<std::string> variables_;
  std::map<std::pair<std::string, std::set<Bytes>>, Timings> measured_;
  int investigations_ = 0;
};

}  // namespace

ExitStatus nccl_test_command(const NcclTestOptions& options) {
  try {
    NcclTest(options).run();
  } catch (const Interrupted&) {
    return exit_interrupted;
  }
  return exit_ok;
}

}  // namespace fabricsim
