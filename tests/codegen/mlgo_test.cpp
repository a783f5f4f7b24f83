// Reads exported .mlgo files back by the format's grammar, and evaluates them in single precision as the library does.

#include "acl/mlgo_export.hpp"

#include <fmt/format.h>

#include <regex>
#include <sstream>

#include "acl/fit_target.hpp"
#include "acl/gpus.hpp"
#include "heuristics/fit/fit_model.hpp"
#include "heuristics/selector/model_file.hpp"
#include "support/files.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/shell.hpp"
#include "tests/helpers/synthetic.hpp"

namespace gemmsmith::testing {
namespace {

class MlgoReader {
 public:
  explicit MlgoReader(const std::string& text) {
    static const std::regex token(R"(\[|\]|[\d.]+|[^,\n\[\] ][^,\n\[\]]*)");
    tokens_.assign(std::sregex_token_iterator(text.begin(), text.end(), token), std::sregex_token_iterator());
    expect({"<header>", "gemm-version", "[", "1", "2", "1", "]", "ip-type", "gpu", "</header>", "<heuristics-table>"});
    std::map<std::string, std::pair<std::string, std::string>> entries;
    while (!accept("</heuristics-table>")) {
      const std::string id = take(R"(\d+)");
      const std::string gpu = take("[a-z0-9]+");
      take(R"(\d+)");
      const std::string type = take("f32|f16|qasymm8");
      expect({"best-performance", "static"});
      const std::string kind = take("gemm-type|gemm-config-(native|reshaped|reshaped-only-rhs)");
      expect({"[", "m", "n", "k", "b", "]"});
      REQUIRE(entries.try_emplace(id, fmt::format("{} {} {}", gpu, type, kind), kind).second);
    }
    while (accept("<heuristic")) {
      const auto& [key, kind] = entries.at(take(R"(\d+)"));
      expect({">"});
      REQUIRE(trees.emplace(key, read_tree(kind)).second);
    }
    REQUIRE((at_ == tokens_.size() && trees.size() == entries.size()));
  }

  [[nodiscard]] std::string answer(const std::string& key, const Problem& p) const {
    const auto m = static_cast<float>(p.m);
    const auto n = static_cast<float>(p.n);
    const auto k = static_cast<float>(p.k);
    const auto b = static_cast<float>(p.b);
    const std::map<std::string, float> features{
        {"m", m},        {"n", n},        {"k", k},        {"b", b},
        {"r_mn", m / n}, {"r_mk", m / k}, {"r_nk", n / k}, {"workload", m * n * b / 20}};
    const Nodes& nodes = trees.at(key);
    const Entry* node = &nodes.at("0");
    while (node->leaf.empty()) node = &nodes.at(features.at(node->feature) <= node->threshold ? node->yes : node->no);
    return node->leaf;
  }

  struct Entry {
    std::string leaf, feature, yes, no;
    float threshold = 0;
  };
  using Nodes = std::map<std::string, Entry>;
  std::map<std::string, Nodes> trees;  ///< by GPU, type and kind

 private:
  Nodes read_tree(const std::string& kind) {
    Nodes nodes;
    std::multiset<std::string> reached{"0"};
    while (!accept("</heuristic>")) {
      const bool is_branch = take("b|l") == "b";
      Entry& node = nodes[take(R"(\d+)")];
      expect({is_branch ? "var" : kind});
      if (!is_branch) {
        node.leaf = kind == "gemm-type" ? take("native|reshaped|reshaped-only-rhs") : read_list();
        continue;
      }
      node.feature = take("[mnkb]|r_mn|r_mk|r_nk|r_mnk|workload");
      expect({"<=", "num"});
      node.threshold = std::stof(take(R"(\d*\.\d*)"));
      reached.insert(node.yes = take(R"(\d+)"));
      reached.insert(node.no = take(R"(\d+)"));
    }
    REQUIRE(reached.size() == nodes.size());
    for (const auto& node : nodes) REQUIRE(reached.count(node.first) == 1);
    return nodes;
  }

  std::string read_list() {
    expect({"["});
    std::string list;
    while (!accept("]")) list += take(R"(\d+)") + " ";
    return list;
  }

  bool accept(const std::string& word) { return at_ < tokens_.size() && tokens_[at_] == word && ++at_ > 0; }
  void expect(const std::vector<std::string>& words) {
    for (const std::string& word : words) REQUIRE(tokens_.at(at_++) == word);
  }
  std::string take(const std::string& pattern) {
    INFO(tokens_.at(at_) << " for " << pattern);
    REQUIRE(std::regex_match(tokens_.at(at_), std::regex(pattern)));
    return tokens_[at_++];
  }

  std::vector<std::string> tokens_;
  std::size_t at_ = 0;
};

/// A place in the configurations of `mali_timings`.
std::size_t best_on(const Problem& p) {
  if (p.m <= 4) return 4;
  if (p.m * p.n * p.b > 100000) return 7;
  if (p.n <= p.k / 8) return 3;
  return p.n % 2 == 0 || p.k < 200 ? 5 : 6;
}

/// Our own families on a device with small images. The three fastest configurations are none that the library runs.
Timings mali_timings(DataType dtype) {
  const Family& native = builtin().at("native");
  const Family& only_rhs = builtin().at("reshaped_only_rhs");
  const Family& reshaped = builtin().at("reshaped");
  Timings timings{mali_like(),
                  dtype,
                  {{native.name, native}, {only_rhs.name, only_rhs}, {reshaped.name, reshaped}},
                  random_shapes(150, 1)};
  timings.configs = {only_rhs.configure({4, 32, 4, 1, 0, 1, 0, 1, 0, 8, 8}),       // too wide
                     reshaped.configure({5, 4, 4, 2, 2, 0, 1, 0, 0, 1, 0, 8, 8}),  // 5 rows of a transposed LHS
                     native.configure({4, 4, 1, 1, 0, 8, 8}),                      // no K step of 1
                     native.configure({2, 3, 16, 1, 0, 8, 8}),
                     only_rhs.configure({1, 2, 16, 8, 1, 1, 0, 1, 0, 8, 8}),
                     only_rhs.configure({4, 4, 4, 2, 1, 0, 1, 1, 0, 8, 8}),
                     only_rhs.configure({3, 8, 2, 4, 0, 0, 0, 1, 0, 8, 8}),
                     reshaped.configure({4, 8, 4, 2, 16, 0, 1, 1, 0, 1, 0, 8, 8})};
  for (Shape& shape : timings.shapes) {
    shape.problem.dtype = dtype;
    shape.problem.rhs_constant = true;  // or no leaf could have an image
  }
  for (std::size_t shape = 0; shape < timings.shapes.size(); ++shape) {
    const std::size_t best = best_on(timings.shapes[shape].problem);
    for (std::size_t config = 0; config < timings.configs.size(); ++config) {
      timings.attempts.push_back({shape, config, Status::ok, config < 3 ? 1.0 : config == best ? 100 : 150});
    }
  }
  return timings;
}

std::string values_of(const Config& config) {
  std::string list;
  for (const auto& [name, value] : config.parameters) {
    if (name != "unroll" && name != "static_k" && !name.starts_with("wg_")) list += fmt::format("{} ", value);
  }
  return list;
}

Model model_for(const std::vector<std::pair<std::string, DataType>>& devices) {
  std::vector<Timings> all;
  for (const auto& [name, dtype] : devices) {
    const Family& family = builtin().at("reshaped_only_rhs");
    const Config config = family.configure({std::ssize(all) + 1, 4, 4, 1, 0, 1, 0, 1, 0, 8, 8});
    all.push_back({{.name = name, .half_arithmetic = true},
                   dtype,
                   {{family.name, family}},
                   {{{.dtype = dtype}}},
                   {config},
                   {{0, 0, Status::ok, 1}}});
  }
  return fit_model(all, {.target = mlgo_target()});
}

/// The m0 that each GPU and type gets, which is the place of its device in `model_for`.
std::string contents_of(const AclFile& file) {
  const MlgoReader reader(file.text);
  std::string text;
  for (const auto& [key, nodes] : reader.trees) {
    if (key.ends_with("rhs")) text += fmt::format("{}: {}; ", key.substr(0, key.rfind(' ')), nodes.at("0").leaf[0]);
  }
  return text;
}

}  // namespace

TEST_CASE("an exported mlgo file reads back by the grammar and makes the model's choices") {
  const DataType dtype = GENERATE(DataType::f32, DataType::qasymm8);
  const Model model = fit_model({mali_timings(dtype)}, {.target = mlgo_target()});
  Scratch scratch;
  REQUIRE(gemmsmith({"generate", "--model", scratch.add("m.json", model_text(model)), "--format", "mlgo", "--out",
                     scratch / "h.mlgo"})
              .status == 0);
  const MlgoReader reader(read_file(scratch / "h.mlgo"));
  const Tree& tree = model.selectors.at(0).tree;
  const std::string prefix = fmt::format("g715 {} gemm-", name_of(dtype));

  std::set<std::string> leaves;
  std::vector<Shape> shapes = random_shapes(3000, 2);
  for (std::int64_t size = 1; size < 1200; ++size) {
    shapes.insert(shapes.end(), {{{size, 64, 64}}, {{16, size, 96}}, {{16, 128, size}}});
  }
  for (const Shape& shape : shapes) {
    const Config& config = tree.choices[tree.select(shape.problem)].config;
    INFO(shape.problem.text());
    const std::string kind = reader.answer(prefix + "type", shape.problem);
    REQUIRE(kind == (config.family == "reshaped_only_rhs" ? "reshaped-only-rhs" : config.family));
    const std::string values = reader.answer(fmt::format("{}config-{}", prefix, kind), shape.problem);
    REQUIRE(values == values_of(config));
    leaves.insert(values);
  }
  // No native kernel for floats; and for bytes no image, no `reshaped`, and a transposed RHS only.
  CHECK(leaves == (dtype == DataType::f32 ? std::set<std::string>{"1 2 16 8 1 1 0 ", "4 4 4 2 1 0 1 ", "3 8 2 4 0 0 0 ",
                                                                  "4 8 4 2 16 0 1 1 0 "}
                                          : std::set<std::string>{"1 2 16 8 1 1 0 ", "2 3 16 "}));
  CHECK(reader.answer(prefix + "config-reshaped-only-rhs", {16, 1 << 20, 128})
            .ends_with("0 "));  // too large for an image
}

TEST_CASE("a model with what the library lacks is refused, and not written in part") {
  CHECK_THROWS_WITH(mlgo_file(fit_model({mali_timings(DataType::f32)}, {}), ""),
                    mentions("cannot run") && mentions("fit --for mlgo"));
  check_refusal({"generate", "--model", "m.json", "--out", "x", "--format", "mlgo", "--mlgo-target", "g99"},
                "has no GPU 'g99'");
}

TEST_CASE("each GPU and type of an mlgo file has one tree, under the library's name for it") {
  const Model model = model_for({{"Mali-G710 r0p0", DataType::f16},
                                 {"Mali-G710 r0p0", DataType::f16_acc16},
                                 {"Mali-G725", DataType::f32},
                                 {"Mali-G925-Immortalis", DataType::f32},
                                 {"Adreno", DataType::qasymm8}});
  const AclFile file = mlgo_file(model, "");
  CHECK(contents_of(file) == "g710 f16: 2; g72 f32: 3; midgard qasymm8: 5; valhall f32: 4; ");
  CHECK_THAT(file.warnings.at(0), mentions("f16 on Mali-G710 r0p0 is left out"));
  CHECK(contents_of(mlgo_file(model, "G610")) == "g610 f16: 2; ");
  CHECK(contents_of(mlgo_file(model_for({{"Mali-G610", DataType::f32}, {"Mali-G52", DataType::f32}}), "bifrost")) ==
        "bifrost f32: 2; ");
  CHECK_THROWS_WITH(mlgo_file(model, "g76"), mentions("none of the model's devices is a g76"));
  CHECK(contents_of(mlgo_file(model_for({{"my table", DataType::f32}}), "g76")) == "g76 f32: 1; ");
}

TEST_CASE("an mlgo file knows the code names, and what later releases call the newest GPUs") {
  const Model model = model_for({{"Mali-LODX r0p0", DataType::f32}, {"Mali-G725 MC7", DataType::f32}});
  const AclFile file = mlgo_file(model, "");
  CHECK(contents_of(file) == "g72 f32: 2; valhall f32: 1; ");
  CHECK_THAT(file.warnings.back(), mentions("later releases call it '5th Gen'"));
  CHECK(parse_acl_gpu("Mali-LODX") == "valhall");
  CHECK(parse_acl_gpu("G725") == "g72");

  const AclFile newest = mlgo_file(model, "5th gen");
  CHECK_THAT(newest.text, mentions("0, 5th Gen, ") && mentions("[1,4,4,"));
  CHECK_THAT(newest.warnings.back(), mentions("starts with a digit"));
}

}  // namespace gemmsmith::testing
