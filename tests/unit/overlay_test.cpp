#include "scenario/overlay.hpp"

#include "support/catch.hpp"
#include "support/trial.hpp"

namespace fabricsim {
namespace {

std::string overlaid(const std::string& base, const std::string& patch) {
  Entry result;
  for (const std::string& text : {base, patch}) overlay(result, load_text(text, "test"), "");
  return result.to_text();
}

std::vector<std::string> case_names(const Study& study) {
  std::vector<std::string> names;
  for (const Case& one : study.cases()) names.push_back(study.describe(one));
  return names;
}

int qps_of(const Study& study, std::size_t index) {
  return study.cases().at(index).experiment->settings().transport->qps();
}

}  // namespace

TEST_CASE("maps merge, scalars and lists replace, and null removes a key") {
  CHECK(overlaid("switch: {latency: 0, pfc: {alpha: 1}}", "switch: {pfc: {reserve: 0}}") ==
        "{switch: {latency: 0, pfc: {alpha: 1, reserve: 0}}}");
  CHECK(overlaid("switch: {pfc: {alpha: 1}}", "switch: {pfc: off}") == "{switch: {pfc: off}}");
  CHECK(overlaid("switch: {pfc: {classes: [1, 2]}}", "switch: {pfc: {classes: [3]}}") ==
        "{switch: {pfc: {classes: [3]}}}");
  CHECK(overlaid("faults: {a: {kind: down}, b: {kind: loss}}", "faults: {a: null}") == "{faults: {b: {kind: loss}}}");
}

TEST_CASE("a new kind keeps the keys that it also has, except those that define the old protocol") {
  const std::string roce =
      "transport: {mtu: 1000, qps: 2, timeout: 1s, overhead: 48, ack_size: 60, cc: none, retries: 3}";
  CHECK(overlaid(roce, "transport: metaroce") == "{transport: {mtu: 1000, qps: 2, kind: metaroce}}");
  CHECK(overlaid("transport: {timeout: 1s}", "transport: rocev2") == "{transport: {timeout: 1s, kind: rocev2}}");
  CHECK(overlaid("topology: {kind: single-switch, hosts: 4, link: {rate: 1G}}", "topology: {kind: fat-tree, k: 4}") ==
        "{topology: {kind: fat-tree, link: {rate: 1G}, k: 4}}");
  CHECK(overlaid("transport: {cc: {preset: paper}}", "transport: {cc: none}") == "{transport: {cc: {kind: none}}}");
  CHECK(overlaid("transport: metaroce", "transport: {qps: 2}") == "{transport: {kind: metaroce, qps: 2}}");
}

TEST_CASE("a change of kind does not hide a misspelt key") {
  CHECK_THROWS_WITH(load_study(two_hosts + "transport: {mut: 1000}\ndesigns: {a: {transport: metaroce}}"),
                    contains("did you mean 'mtu'"));
}

TEST_CASE("a bundled topology is read in first, so that its keys can be overlaid") {
  const Study study = load_study(two_hosts, {"topology=fat-tree-128", "topology.k=4"});
  CHECK(study.cases().front().experiment->topology().hosts() == 16);
}

TEST_CASE("designs come first, then the sweep, then --set") {
  const std::string designed = two_hosts + "transport: {qps: 2}\ndesigns: {a: {transport: {qps: 3}}}\n";
  CHECK(qps_of(load_study(designed), 0) == 3);
  CHECK(qps_of(load_study(designed + "sweep: {transport.qps: [4, 5]}"), 1) == 5);
  const Study fixed = load_study(designed + "sweep: {transport.qps: [4, 5]}", {"transport.qps=6"});
  CHECK(fixed.cases().size() == 1);
  CHECK(qps_of(fixed, 0) == 6);
}

TEST_CASE("--set fixes a swept key however either spells it") {
  const auto names = [](const std::string& sweep, const std::string& change) {
    return case_names(load_study(two_hosts + "sweep: " + sweep, {change}));
  };
  using Names = std::vector<std::string>;
  CHECK(names("{transport: [rocev2, irn]}", "transport.kind=tcp") == Names{"transport = tcp"});
  CHECK(names("{transport.kind: [rocev2, irn]}", "transport=tcp") == Names{"transport.kind = tcp"});
  CHECK(names("{transport.qps: [1, 2]}", "transport={kind: irn, qps: 8}") == Names{"transport.qps = 8"});
  CHECK(names("{transport: [rocev2, irn]}", "transport.qps=2") == Names{"transport = rocev2", "transport = irn"});
}

TEST_CASE("a job's own transport is an overlay on the scenario's") {
  const auto own = [](const Changes& changes) {
    const Study study = load_study(two_hosts, changes);
    const Transport& transport = *study.cases().front().experiment->jobs().front().transport;
    return transport.kind + " " + std::to_string(transport.qps()) + " " + std::to_string(transport.framing().mtu);
  };
  CHECK(own({"jobs.copy.transport.qps=2"}) == "rocev2 2 4096");
  CHECK(own({"transport={kind: irn, mtu: 1024}", "jobs.copy.transport.qps=2"}) == "irn 2 1024");
  CHECK(own({"transport={mtu: 1024, retries: 1}", "jobs.copy.transport=uet"}) == "uet 1 1024");
}

TEST_CASE("sweep lines multiply, keys on one line move together, and a design's own key varies it alone") {
  const Study study = load_study(two_hosts + R"(
designs: {a: {}, b: {}}
sweep:
  switch.ecn.kmin, switch.ecn.kmax: [[100kB, 400kB], [1MB, 4MB]]
  designs.b.transport.qps: [2, 4])");
  CHECK(case_names(study) ==
        std::vector<std::string>{
            "design 'a', switch.ecn.kmin = 100kB, switch.ecn.kmax = 400kB",
            "design 'a', switch.ecn.kmin = 1MB, switch.ecn.kmax = 4MB",
            "design 'b', switch.ecn.kmin = 100kB, switch.ecn.kmax = 400kB, designs.b.transport.qps = 2",
            "design 'b', switch.ecn.kmin = 100kB, switch.ecn.kmax = 400kB, designs.b.transport.qps = 4",
            "design 'b', switch.ecn.kmin = 1MB, switch.ecn.kmax = 4MB, designs.b.transport.qps = 2",
            "design 'b', switch.ecn.kmin = 1MB, switch.ecn.kmax = 4MB, designs.b.transport.qps = 4"});
  CHECK(qps_of(study, 1) == 1);
  CHECK(qps_of(study, 5) == 4);
}

TEST_CASE("the baseline is the loss-free case with the same design and other values") {
  const Study study = load_study(two_hosts + R"(
faults: {f: {kind: loss, where: switch0, rate: 0}}
sweep: {faults.f.rate: [1%, 0], transport.qps: [1, 2]})");
  std::vector<std::size_t> baselines;
  for (const Case& one : study.cases()) baselines.push_back(one.baseline.value());
  CHECK(baselines == std::vector<std::size_t>{2, 3, 2, 3});
}

TEST_CASE("any line ends are read") {
  for (const char* text : {"a: 1\r\nb: 2", "a: 1\rb: 2", "\uFEFFa: 1\nb: 2"}) {
    CHECK(load_text(text, "test").to_text() == "{a: 1, b: 2}");
  }
}

TEST_CASE("anchors and merge keys are expanded") {
  CHECK(load_text("a: &base {x: 1, y: 2}\nb: {<<: *base, y: 3}", "test").find("b")->to_text() == "{y: 3, x: 1}");
}

}  // namespace fabricsim
