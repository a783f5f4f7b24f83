#include "kernels/manifest.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/expression_text.hpp"
#include "core/variables.hpp"
#include "kernels/arguments.hpp"
#include "kernels/fixed_layout.hpp"
#include "kernels/macros.hpp"
#include "kernels/offset_mover.hpp"
#include "kernels/revision.hpp"
#include "support/json_field.hpp"
#include "support/text.hpp"

namespace gemmsmith {
namespace {

bool writes_c(const Stage& stage) { return stage.takes(Operand::c); }

bool changes_with_each_call(const Argument& argument) {
  const auto* operand = std::get_if<Operand>(&argument);
  return operand != nullptr && std::set{Operand::a, Operand::c, Operand::alpha, Operand::beta}.contains(*operand);
}

std::set<std::string> names_passed_to(const Stage& stage) {
  std::set<std::string> names;
  for (const Expression& value : stage.compiled_values()) names.merge(value.names());
  for (const Expression& size : stage.global) names.merge(size.names());
  for (const Argument& argument : stage.arguments) {
    if (const auto* numbers = std::get_if<Numbers>(&argument)) {
      for (const Expression& value : numbers->values) names.merge(value.names());
    }
  }
  return names;
}

/// When an expression is evaluated, which limits the names that it can use.
enum class BindingTime { configuration, tuning, selection, launch };

class ManifestReader {
 public:
  explicit ManifestReader(const SourceLoader& load_source) : load_source_(load_source) {
    const auto declare_all = [&](const Scope& scope, BindingTime time) {
      for (const auto& variable : scope) known_from_[variable.first] = time;
    };
    declare_all(device_scope({}, DataType::f32), BindingTime::tuning);
    declare_all(problem_scope({}), BindingTime::selection);
    declare_all(layout_scope({}, {}), BindingTime::launch);
  }

  Family read(const std::string& text) {
    const Json document = parse_json(text);
    const JsonField root(document);
    if (root["manifest_version"].integer(1, kMaxDimension) > kManifestVersion) {
      root["manifest_version"].fail(fmt::format("this gemmsmith reads versions up to {}", kManifestVersion));
    }
    root.allow_only({"manifest_version",
                     "name",
                     "description",
                     "library",
                     "builds_for_each_shape",
                     "swept_by_default",
                     "newest_opencl_c",
                     "dtypes",
                     "parameters",
                     "let",
                     "rules",
                     "hints",
                     "paths",
                     "starts",
                     "temporaries",
                     "stages",
                     "needs",
                     "fallback",
                     "work",
                     "external",
                     "sources",
                     "layouts"});
    family_.files.manifest = text;
    family_.name = root["name"].string();
    require_identifier(root["name"], family_.name);
    family_.swept_by_default = root.flag("swept_by_default", true);
    family_.builds_for_each_shape = root.flag("builds_for_each_shape", false);
    family_.newest_opencl_c = root.flag("newest_opencl_c", false);
    if (const auto library = root.find("library")) family_.library = library->string();
    if (const auto fallback = root.find("fallback")) family_.fallback = fallback->string();
    if (const auto needs = root.find("needs")) {
      for (const JsonField& need : needs->items()) family_.needs.insert(need.string());
    }

    for (const JsonField& dtype : non_empty(root["dtypes"])) {
      const std::string name = dtype.string();
      family_.dtypes.insert(located(dtype.path(), [&] { return parse_data_type(name); }));
    }
    for (const JsonField& field : root.members_of("parameters")) read_parameter(field);
    for (const JsonField& field : root.members_of("let")) {
      declare(field);
      definitions_.emplace(field.key(), expression(field, BindingTime::launch));
    }
    for (const JsonField& field : root.items_of("rules")) read_rule(field);
    family_.is_external = root.flag("external", false);
    if (family_.is_external) {
      read_external(root);
    } else if (family_.library.empty()) {
      read_stages(root);
    }
    simplify_rules_on_layouts();
    for (const JsonField& field : root.items_of("hints")) {
      family_.hints.push_back({expression(field, BindingTime::selection), field.string()});
    }
    for (const JsonField& field : root.items_of("paths")) {
      family_.paths.push_back(expression(field, BindingTime::selection));
    }
    if (const auto work = root.find("work")) read_work(*work);
    for (const JsonField& field : root.items_of("starts")) read_start(field);
    assign_revision(family_, document);
    return std::move(family_);
  }

 private:
  static std::vector<JsonField> non_empty(const JsonField& list) {
    auto items = list.items();
    if (items.empty()) list.fail("expected at least one entry");
    return items;
  }

  static void require_identifier(const JsonField& field, const std::string& name) {
    if (!is_identifier(name)) field.fail("a name consists of letters, digits and _, and does not start with a digit");
  }

  /// A family's own name may shadow a built-in one, so that adding a built-in name breaks no manifest.
  void declare(const JsonField& field) {
    require_identifier(field, field.key());
    if (!own_names_.insert(field.key()).second) field.fail("this name already has a meaning; choose another");
  }

  /// Of the field, or else of that part of its text.
  Expression expression(const JsonField& field, BindingTime time, std::optional<std::string_view> part = {}) {
    if (field.json().is_number()) return Expression(field.integer(-kMaxDimension, kMaxDimension));
    const std::string text = part ? std::string(*part) : field.string();
    Expression parsed = located(field.path(), [&] { return parse_expression(text, definitions_); });
    for (const std::string& name : parsed.names()) {
      if (is_extension(name)) {
        known_from_.emplace(name, BindingTime::tuning);
        family_.extensions.insert(name);
      }
      const auto known = known_from_.find(name);
      if (known == known_from_.end()) {
        const bool is_define = field.path().find(".defines.") != std::string::npos;
        field.fail(fmt::format("unknown name '{}'{}", name,
                               is_define ? R"(; a macro's text is written as {"text": "..."})" : ""));
      }
      if (known->second > time) field.fail(fmt::format("'{}' is not known yet when this field is evaluated", name));
    }
    return with_definitions(parsed, names_in_stages_);
  }

  Expression expression_or(const JsonField& parent, const std::string& key, BindingTime time, std::int64_t otherwise) {
    const auto field = parent.find(key);
    return field ? expression(*field, time) : Expression(otherwise);
  }

  void read_rule(const JsonField& field) {
    const Expression condition = expression(field, BindingTime::launch);
    Rule& rule = family_.rules.emplace_back(Rule{with_definitions(condition, dense_layout()), field.string()});
    if (rule.condition.text() != condition.text()) rule.in_any_layout = condition;
  }

  /// A dense leading dimension depends on a transpose, which another rule often settles.
  void simplify_rules_on_layouts() {
    Scope settled;
    for (const Rule& rule : family_.rules) {
      for (const char* flag : {"trans_a", "trans_b"}) {
        for (const std::int64_t value : {0, 1}) {
          if (rule.condition.substitute({{flag, value}}).constant() == 0) settled[flag] = 1 - value;
        }
      }
    }
    for (Rule& rule : family_.rules) {
      if (rule.in_any_layout && !rule.in_any_layout->names().contains("trans_a") &&
          !rule.in_any_layout->names().contains("trans_b")) {
        rule.condition = rule.condition.substitute(settled);
      }
    }
  }

  /// Its sources are not built. They only count for its revision.
  void read_external(const JsonField& root) {
    for (const char* key : {"stages", "temporaries", "layouts", "library"}) {
      if (root.find(key)) root[key].fail("an external family has none, since its program runs it");
    }
    for (const JsonField& file : root.items_of("sources")) own_text(file);
  }

  void read_stages(const JsonField& root) {
    if (root.find("sources")) root["sources"].fail("belongs in a stage, unless the family is external");
    std::vector<Stage> copies;
    Definitions names;
    for (const JsonField& field : root.members_of("layouts")) {
      FixedLayout fixed = read_layout(field);
      names.merge(fixed.names);
      copies.push_back(std::move(fixed.stage));
    }
    names_in_stages_ = names;
    for (const JsonField& field : root.members_of("temporaries")) read_temporary(field);
    for (const JsonField& field : non_empty(root["stages"])) read_stage(field);
    names_in_stages_.clear();
    add_implied_rules(names);
    for (const Stage& copy : copies) {
      family_.passed_names.merge(names_passed_to(copy));
      family_.stages.insert(writes_c(copy) ? family_.stages.end() : family_.stages.begin(), copy);
    }
    if (std::ranges::none_of(family_.stages, writes_c)) root["stages"].fail("no stage has the argument C or @C");
    check_epilogues(root["stages"]);
    family_.takes_any_offsets = takes_any_offsets(family_);
  }

  FixedLayout read_layout(const JsonField& field) {
    const auto* operand = std::ranges::find(kOperandNames, field.key(), &OperandNames::name);
    if (operand == kOperandNames.end()) field.fail("expected A, B or C");
    if (std::ranges::any_of(family_.dtypes, [](auto type) { return is_quantized(type) || has_block_weights(type); })) {
      field.fail("only operands in floating point can be copied into a layout");
    }
    field.allow_only({"transposed", operand->rows, operand->columns});
    const auto padded = [&](const char* size) {
      return field.find(size) ? expression(field[size], BindingTime::selection) : Expression::variable(size);
    };
    const TemporaryIndex place{family_.temporaries.size()};
    FixedLayout fixed =
        fixed_layout(*operand, field.flag("transposed", false), padded(operand->rows), padded(operand->columns), place);
    fixed.stage.source = family_.files.sources[kCopySource] = load_source_(kCopySource);
    family_.temporaries.push_back(fixed.copy);
    copies_.emplace(operand->operand, place);
    return fixed;
  }

  void read_parameter(const JsonField& field) {
    declare(field);
    field.allow_only({"values", "when", "description"});
    const std::string& name = field.key();
    const bool shadows = known_from_.contains(name) || is_extension(name);
    Parameter parameter{
        name, shadows ? kShadowMark + name : name, {}, 0, expression_or(field, "when", BindingTime::configuration, 1)};
    for (const JsonField& item : non_empty(field["values"])) {
      const std::int64_t value = item.integer(-kMaxDimension, kMaxDimension);
      if (std::count(parameter.values.begin(), parameter.values.end(), value) != 0) item.fail("listed twice");
      parameter.values.push_back(value);
    }
    parameter.usual = parameter.values.front();
    known_from_[parameter.variable] = BindingTime::configuration;
    definitions_.emplace(name, Expression::variable(parameter.variable));
    family_.parameters.push_back(std::move(parameter));
  }

  void read_work(const JsonField& field) {
    field.allow_only({"tile_m", "tile_n", "step_k", "parts"});
    family_.cut = {expression(field["tile_m"], BindingTime::tuning), expression(field["tile_n"], BindingTime::tuning),
                   expression_or(field, "step_k", BindingTime::tuning, 1),
                   expression_or(field, "parts", BindingTime::selection, 1)};
  }

  void read_start(const JsonField& field) {
    field.allow_only({"when", "parameters"});
    Scope given;
    for (const JsonField& member : field["parameters"].members()) {
      if (std::ranges::count(family_.parameters, member.key(), &Parameter::name) == 0) member.fail("not a parameter");
      given[member.key()] = member.integer(-kMaxDimension, kMaxDimension);
    }
    family_.starts.push_back({expression_or(field, "when", BindingTime::tuning, 1), family_.complete(given)});
  }

  void read_temporary(const JsonField& field) {
    declare(field);
    field.allow_only({"width", "height", "image", "holds_sums", "zeroed", "left_zeroed", "element_bytes"});
    family_.temporaries.push_back({.name = field.key(),
                                   .width = expression(field["width"], BindingTime::launch),
                                   .height = expression_or(field, "height", BindingTime::launch, 1),
                                   .is_image = expression_or(field, "image", BindingTime::tuning, 0),
                                   .holds_sums = field.flag("holds_sums", false),
                                   .is_zeroed = field.flag("zeroed", false),
                                   .is_left_zeroed = field.flag("left_zeroed", false)});
    if (const auto bytes = field.find("element_bytes")) {
      family_.temporaries.back().element_bytes = bytes->integer(1, 16);
      if (field.find("image") || field.find("holds_sums")) bytes->fail("cannot go with image or holds_sums");
    }
    if (family_.temporaries.back().is_zeroed && field.find("image")) field["zeroed"].fail("an image cannot be zeroed");
  }

  void read_stage(const JsonField& field) {
    field.allow_only({"kernel", "sources", "defines", "override_defines", "options", "arguments", "global", "local",
                      "local_is_fixed", "reusable", "when", "ptx", "untransposed_rhs"});
    Stage stage;
    stage.kernel = field["kernel"].string();
    read_build(field, stage);
    const auto at_launch = [&](const JsonField& value) { return expression(value, BindingTime::launch); };
    read_arguments(field["arguments"], {at_launch, own_names_, family_.temporaries}, stage);
    const bool runs_in_each_call = std::ranges::any_of(stage.arguments, changes_with_each_call);
    use_copies(field["arguments"], stage);
    stage.global = extent(field["global"], BindingTime::launch);
    if (const auto local = field.find("local")) stage.local = extent(*local, BindingTime::tuning);
    if (const auto fixed = field.find("local_is_fixed")) {
      stage.local_is_fixed = fixed->json().is_string() ? expression(*fixed, BindingTime::tuning)
                                                       : Expression(field.flag("local_is_fixed", false) ? 1 : 0);
    }
    if (stage.local_is_fixed.constant() != 0 && !stage.local) field["local_is_fixed"].fail("needs \"local\"");
    stage.reusable = field.flag("reusable", false);
    if (stage.reusable && runs_in_each_call) {
      field["reusable"].fail("the stage is left out of the timing, so it cannot take A, C, alpha or beta");
    }
    stage.untransposed_rhs = field.flag("untransposed_rhs", false);
    stage.when = expression_or(field, "when", BindingTime::launch, 1);
    if (const auto ptx = field.find("ptx")) read_ptx(*ptx, stage);
    family_.passed_names.merge(names_passed_to(stage));
    family_.stages.push_back(std::move(stage));
  }

  void read_build(const JsonField& field, Stage& stage) {
    const ExpressionReader read = [&](const JsonField& where, std::optional<std::string_view> part) {
      return expression(where, BindingTime::selection, part);
    };
    for (const JsonField& define : field.members_of("defines")) {
      std::ranges::copy(read_defines(define, read, [&](const std::string& name) { return own_names_.contains(name); }),
                        std::back_inserter(stage.defines));
    }
    if (!field.find("defines")) {
      for (const auto& each : family_.parameters) {
        stage.defines.push_back({each.name, {Expression::variable(each.variable)}});
      }
    }
    if (const auto options = field.find("options")) {
      stage.options = fmt::format(" {}", fmt::join(split(options->string(), " \t\r\n"), " "));
    }
    for (const JsonField& file : non_empty(field["sources"])) {
      std::string text = own_text(file);
      if (!file.string().starts_with('@')) {
        text = without_redefinitions(text, stage.defines, field.flag("override_defines", false));
      }
      stage.source += fmt::format("#line 1 \"{}\"\n{}\n", file.string(), text);  // so that build logs name the file
    }
  }

  /// Gives the stage the copies of the operands that have a fixed layout.
  void use_copies(const JsonField& field, Stage& stage) const {
    if (copies_.contains(Operand::c) && (stage.takes(Operand::beta) || stage.fuses_epilogue())) {
      field.fail(
          R"(C has a layout of its own, so the kernel cannot read it; give it {"float": 0} for beta, and no @epilogue)");
    }
    for (Argument& argument : stage.arguments) {
      if (const auto* operand = std::get_if<Operand>(&argument); operand != nullptr && copies_.contains(*operand)) {
        argument = copies_.at(*operand);
      } else if (auto* numbers = std::get_if<Numbers>(&argument)) {
        for (Expression& value : numbers->values) value = with_definitions(value, names_in_stages_);
      }
    }
  }

  void read_ptx(const JsonField& field, Stage& stage) {
    field.allow_only({"target", "max_registers"});
    stage.max_registers = expression_or(field, "max_registers", BindingTime::tuning, 0);
    if (const auto target = field.find("target")) {
      stage.ptx_target = target->string();
      require_identifier(*target, stage.ptx_target);
    }
  }

  std::string own_text(const JsonField& file) {
    const std::string name = file.string();
    require_plain_file_name(file, name);
    std::string content = located(file.path(), [&] { return load_source_(name); });
    // A checkout on Windows must give the same revision, and a byte order mark is no OpenCL C.
    std::erase(content, '\r');
    if (content.starts_with("\xEF\xBB\xBF")) content.erase(0, 3);
    return family_.files.sources[name] = content;
  }

  static void require_plain_file_name(const JsonField& file, const std::string& name) {
    if (name.find_first_of("\"\\\n") != std::string::npos) file.fail("a file name cannot hold \", \\ or a line break");
  }

  std::array<Expression, 3> extent(const JsonField& field, BindingTime time) {
    const auto axes = non_empty(field);
    if (axes.size() > 3) field.fail("expected at most three sizes");
    std::array sizes{Expression(1), Expression(1), Expression(1)};
    for (std::size_t axis = 0; axis < axes.size(); ++axis) sizes.at(axis) = expression(axes[axis], time);
    return sizes;
  }

  void check_epilogues(const JsonField& stages) const {
    if (std::ranges::none_of(family_.stages, &Stage::fuses_epilogue)) return;
    for (const Stage& stage : family_.stages) {
      if (stage.fuses_epilogue() == writes_c(stage)) continue;
      stages.fail(
          fmt::format("'{}': @epilogue belongs to all the stages that write C, and to no others", stage.kernel));
    }
  }

  /// Whether a rule says which value the flag must have, whatever the sizes.
  [[nodiscard]] bool has_rule_on(const std::string& flag) const {
    return std::ranges::any_of(family_.rules, [&](const Rule& rule) {
      const std::set<std::string> names = rule.condition.names();
      const bool demands_it = rule.condition.substitute({{flag, 0}}).constant() == 0;
      return names.contains(flag) && (demands_it || std::ranges::none_of(names, is_size));
    });
  }

  /// A kernel that is never told about batches or transposes cannot handle them, unless it gets `fixed` layouts.
  void add_implied_rules(const Definitions& fixed) {
    const bool has_only_blocks = std::ranges::all_of(family_.dtypes, has_block_weights);  // which lie one way only
    const auto imply = [&](const std::string& text) { family_.rules.push_back({parse_expression(text), text}); };
    if (!family_.passed_names.contains("b")) imply("b == 1");
    for (const std::string flag : {"trans_a", "trans_b"}) {
      const bool is_settled = fixed.contains(flag) || has_rule_on(flag) || (has_only_blocks && flag == "trans_b");
      if (!is_settled && !family_.passed_names.contains(flag)) imply("!" + flag);
    }
  }

  const SourceLoader& load_source_;
  std::map<std::string, BindingTime> known_from_;
  Definitions definitions_;
  Definitions names_in_stages_;  ///< while they are being read: the layouts of the copies that they get
  std::map<Operand, TemporaryIndex> copies_;
  Family family_;
  std::set<std::string> own_names_;
};

}  // namespace

Family read_manifest(const std::string& manifest, const SourceLoader& load_source) {
  return ManifestReader(load_source).read(manifest);
}

Family read_manifest(const FamilyFiles& files) {
  return read_manifest(files.manifest, [&](const std::string& name) {
    if (!files.sources.contains(name)) throw InputError("the source file {} is missing", name);
    return files.sources.at(name);
  });
}

}  // namespace gemmsmith
