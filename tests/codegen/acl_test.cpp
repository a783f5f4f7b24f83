// Trees of Arm Compute Library's own kernels, on their way to it. tests/system/acl.sh has the library itself.

#include "acl/fit_target.hpp"
#include "acl/mlgo_export.hpp"
#include "acl/mlgo_model.hpp"
#include "acl/mlgo_text.hpp"
#include "acl/source_export.hpp"
#include "core/variables.hpp"
#include "heuristics/fit/fit_model.hpp"
#include "support/files.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/shell.hpp"
#include "tests/helpers/synthetic.hpp"

namespace gemmsmith::testing {
namespace {

constexpr const char* kOnlyRhsHeadings = "m,n,k,rhs_constant,family,m0,n0,k0,h0,interleave_rhs,transpose_rhs,";

/// Each configuration is the fastest where `winner` gives its place, and it is legal.
Timings acl_timings(const std::vector<std::string>& texts, const std::function<std::size_t(const Problem&)>& winner,
                    std::vector<Shape> shapes = random_shapes(150, 1)) {
  Timings timings{.device = mali_like(), .shapes = std::move(shapes)};
  timings.device.extensions.insert("cl_khr_image2d_from_buffer");
  for (Shape& shape : timings.shapes) shape.problem.trans_a = shape.problem.trans_b = false;
  for (const std::string& text : texts) {
    const Config& config = timings.configs.emplace_back(builtin().config_of(text));
    const Family& family = timings.families.emplace(config.family, builtin().at(config.family)).first->second;
    const Expression guard = Kernel(family, config, timings.device, timings.dtype).guard();
    for (std::size_t shape = 0; shape < timings.shapes.size(); ++shape) {
      const Problem& problem = timings.shapes[shape].problem;
      const std::size_t place = timings.configs.size() - 1;
      if (guard.holds(problem_scope(problem))) {
        timings.attempts.push_back({shape, place, Status::ok, winner(problem) == place ? 100.0 : 150.0});
      }
    }
  }
  return timings;
}

std::vector<Shape> with_constant_rhs(std::vector<Shape> shapes) {
  for (Shape& shape : shapes) shape.problem.rhs_constant = true;
  return shapes;
}

const std::vector<std::string> kAclConfigs{
    "acl_reshaped_only_rhs m0=1 n0=2 k0=16 h0=0", "acl_reshaped_only_rhs m0=4 n0=4 k0=4 h0=8 export_to_image=1",
    "acl_reshaped m0=4 n0=8 k0=4 v0=2 h0=4", "acl_reshaped_only_rhs m0=3 n0=4 k0=8 h0=16"};

std::size_t by_sizes(const Problem& p) {
  if (p.m <= 4) return 0;
  if (p.m * p.n * p.b > 100000) return 2;
  return p.n <= p.k / 2 ? 3 : 1;
}

std::string mlgo_from_table(const std::string& table) {
  Scratch scratch;
  output_of({"import", scratch.add("t.csv", table), "--db", scratch / "t.db"});
  const Finished fit = gemmsmith({"fit", "--db", scratch / "t.db", "--for", "mlgo", "--out", scratch / "m.json"});
  if (fit.status != 0) return fit.err;
  const Finished made =
      gemmsmith({"generate", "--model", scratch / "m.json", "--format", "mlgo", "--out", scratch / "h.mlgo"});
  return made.err + read_file(scratch / "h.mlgo");
}

}  // namespace

TEST_CASE("a tree of the library's kernels reads back from its mlgo file, and the library has nothing to clamp") {
  const Model model = fit_model({acl_timings(kAclConfigs, by_sizes, with_constant_rhs(random_shapes(150, 1)))},
                                {.target = mlgo_target()});
  const AclFile file = mlgo_file(model, "");
  const Tree& fitted = model.selectors.at(0).tree;
  const Tree read = model_from_mlgo(file.text).selectors.at(0).tree;
  std::set<std::string> chosen;
  for (const Shape& shape : random_shapes(3000, 2)) {
    const std::string& config = fitted.choices[fitted.select(shape.problem)].config.text;
    if (read.choices[read.select(shape.problem)].config.text != config) FAIL(shape.problem.text());
    chosen.insert(config);
  }
  CHECK(chosen.size() == kAclConfigs.size());
  REQUIRE(file.warnings.size() == 1);
  CHECK_THAT(file.warnings[0], mentions("has images in reshaped_only_rhs"));
}

TEST_CASE("the leaves that only the native kernel reads have no image") {
  const auto winner = [](const Problem& p) { return p.m <= 100 ? 1U : 2U; };
  const Model model = fit_model({acl_timings(kAclConfigs, winner, with_constant_rhs(random_shapes(150, 1)))},
                                {.target = mlgo_target()});
  std::vector<MlgoTree> trees = parse_mlgo(mlgo_file(model, "").text);
  trees.front().root = {{{AclKernel::only_rhs}}};  // as for a B that is not constant
  const Tree native = model_from_mlgo(mlgo_text(trees)).selectors.at(0).tree;
  const Tree& fitted = model.selectors.at(0).tree;
  std::size_t images = 0;
  for (const Shape& shape : random_shapes(1000, 3)) {
    if (value_in(native.choices[native.select(shape.problem)].config, "export_to_image") == 0) continue;
    if (fitted.choices[fitted.select(shape.problem)].config.family != "acl_reshaped_only_rhs") {
      FAIL(shape.problem.text());
    }
    ++images;
  }
  CHECK(images > 0);
}

TEST_CASE("a table may use the library's names for parameters, but no unknown ones") {
  const std::string name = GENERATE("export_to_cl_image_rhs", "export_cl_image", "Export To CL Image", "export_image");
  const auto table = [](const std::string& heading, const std::string& is_constant) {
    return fmt::format(
        "{0}{1},time_us\n96,320,64,{2},ReshapedOnlyRHS,4,4,4,2,1,1,1,20\n96,320,64,{2},ReshapedOnlyRHS,4,4,4,2,1,1,0,"
        "50\n",
        kOnlyRhsHeadings, heading, is_constant);
  };
  CHECK_THAT(mlgo_from_table(table(name, "1")), mentions("[4,4,4,2,1,1,1]") && !mentions("gemmsmith's own kernels"));
  CHECK_THAT(mlgo_from_table(table(name, "0")),
             mentions("[4,4,4,2,1,1,0]") && !mentions("1,1,1]") && !mentions("warning"));
  CHECK_THAT(mlgo_from_table(table("use_texture", "1")), mentions("has no parameter 'use_texture'"));
}

TEST_CASE("the library's own timings win over ours, and a file from ours comes with a warning") {
  const std::string ours = "reshaped_only_rhs m0=1 n0=4 k0=4 h0=1";
  const auto first = [](const Problem&) { return 0U; };
  const Model mixed = fit_model({acl_timings({ours, kAclConfigs[0]}, first)}, {.target = mlgo_target()});
  CHECK(mixed.selectors.at(0).tree.choices.at(0).config.family == "acl_reshaped_only_rhs");
  CHECK(mlgo_file(mixed, "").warnings.empty());
  const Model model = fit_model({acl_timings({ours}, first)}, {.target = mlgo_target()});
  CHECK_THAT(mlgo_file(model, "").warnings.at(0), mentions("gemmsmith's own kernels"));
  CHECK_THAT(acl_source(model, "").warnings.at(0), mentions("gemmsmith's own kernels"));
}

TEST_CASE("a tree of the library's kernels falls back on one of them") {
  const Model model = fit_model({acl_timings({kAclConfigs[3]}, [](const Problem&) { return 0U; })}, {});
  const Tree& tree = model.selectors.at(0).tree;
  CHECK_THAT(tree.choices[tree.select({1, 1, 1})].config.text, mentions("acl_reshaped_only_rhs m0=1"));
}

TEST_CASE("source for the library says where it came from, and warns of what the library cannot follow") {
  const auto by_constancy = [](const Problem& p) { return p.rhs_constant ? 0U : 1U; };
  std::vector<Shape> shapes = random_shapes(60, 1);
  for (std::size_t i = 0; i < shapes.size(); ++i) shapes[i].problem.rhs_constant = i % 2 == 0;
  Model model = fit_model({acl_timings({kAclConfigs[0], "acl_native m0=1 n0=4 k0=4"}, by_constancy, shapes)},
                          {.target = acl_source_target()});
  model.selectors.at(0).evidence.origin = "job 7\n#error";
  const AclFile file = acl_source(model, "");
  CHECK_THAT(file.text, mentions("select_kernel_G715_f32(") && mentions("if (is_rhs_constant)") &&
                            mentions("120 measurements of 60 shapes") && mentions("Origin: job 7") &&
                            !mentions("\n#error"));
  CHECK_THAT(file.warnings.at(0), mentions("chooses the native kernel"));
  CHECK_THAT(acl_source(model, "5th Gen").text, mentions("configure_native_5TH_GEN_f32("));
  CHECK_THAT(acl_source(model, "Mali-G925").text, mentions("configure_native_G925_f32("));
  CHECK_THROWS_WITH(mlgo_file(model, ""), mentions("fit --for mlgo"));

  model = fit_model({acl_timings({kAclConfigs[0], "acl_reshaped_only_rhs m0=1 n0=8"}, by_constancy, shapes)}, {});
  CHECK_THAT(acl_source(model, "").warnings.at(0), mentions("gets those of a constant B"));
  CHECK_THAT(acl_source(model, "").text, mentions("(m, n, 1, 2, 16,") && !mentions("(m, n, 1, 8,"));
}

}  // namespace gemmsmith::testing
