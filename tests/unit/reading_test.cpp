#include "support/catch.hpp"
#include "support/trial.hpp"

namespace fabricsim {
namespace {

Scenario read_yaml(const std::string& yaml) { return read_scenario(load_text(yaml, "test.yaml"), ""); }

}  // namespace

TEST_CASE("text that only looks like YAML's punctuation is left as it is") {
  for (const auto& [typed, read] : std::vector<std::pair<std::string, std::string>>{
           {"title: 【实验】问题：甲，乙 ＃1", R"({title: "【实验】问题：甲，乙 ＃1"})"},
           {"title:\n  问题：甲", R"({title: "问题：甲"})"},
           {"title: >-\n  a：b\n  c：[d", R"({title: "a：b c：[d"})"},
           {"a: 'b：c\n d：''e'''", R"({a: "b：c d：'e'"})"},
           {"a: {title: 对比，tcp：慢, b: 1}", R"({a: {title: "对比，tcp：慢", b: 1}})"},
           {"a: {on_end: 甲，乙, after: [丙，丁], b: [1，2]}",
            R"({a: {on_end: "甲，乙", after: ["丙，丁"], b: [1, 2]}})"},
           {"RoCE：快，稳: {}\n【乙】: {方案：一: 1}", R"({"RoCE：快，稳": {}, "【乙】": {"方案：一": 1}})"}}) {
    CHECK(load_text(typed, "test").to_text() == read);
  }
  CHECK(parse_assignment("title=【实验】问题：甲").value.text == "【实验】问题：甲");
}

TEST_CASE("a comma that might be inside a number separates a list's values, with a warning") {
  const auto warnings = [](const std::string& list) {
    return read_yaml(two_hosts + "sweep: {transport.qps: " + list + "}").warnings;
  };
  for (const char* list : {"[1,5]", "[1,5, 2]"}) CHECK_THAT(warnings(list).at(0), contains("the comma in '1,5'"));
  for (const char* list : {"[1, 5]", "[1,2,4]", "[1，5]"}) CHECK(warnings(list).empty());
}

TEST_CASE("a title in another encoding is warned of, and a comment is not") {
  CHECK_THAT(read_yaml(two_hosts + "title: \xD6\xD0").warnings.at(0), contains("save the file as UTF-8"));
  CHECK(read_yaml(two_hosts + "# \xD6\xD0").warnings.empty());
}

TEST_CASE("a refusal to prepare one point brings what else cannot be laid out") {
  const Scenario scenario = read_yaml(two_hosts + R"(
faults: {f: {kind: down, where: leaf8}}
designs: {a: {}, b: {jobs: {more: {kind: incast, size: 1, receiver: host9}}}})");
  const LocatedError all = explain_refusal(scenario, scenario.points.front(), InputError("faults.f.where", "unknown"));
  REQUIRE(all.problems().size() == 2);
  CHECK(all.problems()[0].message == "unknown");
  CHECK_THAT(all.problems()[1].message, contains("unknown node 'host9'") && contains("(in design 'b')"));
}

TEST_CASE("the points of a study share a long list until one changes it") {
  std::string flows;
  for (int count = 0; count < 100; ++count) flows += "{from: host0, to: host1, size: 1},";
  const std::string yaml = "topology: one-switch\njobs: {a: {kind: flows, flows: [" + flows + "]}}\n" +
                           "designs: {x: {}, y: {jobs: {a: {flows: {7: {size: 5}}}}}, z: {}}";
  const Scenario scenario = read_yaml(yaml);
  const auto eighth = [&](std::size_t point) {
    std::string_view key = "jobs.a.flows.7";
    return &scenario.points.at(point).document.descend(key);
  };
  CHECK(eighth(0) == eighth(2));
  const Study study = load_study(yaml);
  CHECK(study.cases().at(1).workload.bytes == 104);
  CHECK(study.cases().at(2).workload.bytes == 100);
}

}  // namespace fabricsim
