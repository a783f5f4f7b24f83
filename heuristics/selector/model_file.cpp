#include "heuristics/selector/model_file.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/bounds.hpp"
#include "core/expression_text.hpp"
#include "heuristics/selector/generic.hpp"
#include "support/files.hpp"
#include "support/json_field.hpp"
#include "support/text.hpp"

namespace gemmsmith {
namespace {

constexpr const char* kFormat = "gemmsmith-model";

/// Of a selector's choices and tree as the file has them, in any order of their members.
std::string tree_digest(const Json& selector) {
  const Json leaves = Json{{"choices", selector.at("choices")}, {"tree", selector.at("tree")}}.flatten();
  std::set<std::string> lines;
  for (const auto& leaf : leaves.items()) lines.insert(leaf.key() + '=' + json_text(leaf.value()));
  return digest(fmt::to_string(fmt::join(lines, "\n")));
}

/// The members of a `Work` that are plain numbers.
constexpr std::array<std::pair<const char*, std::int64_t Work::*>, 6> kWorkFields{{
    {"element_bytes", &Work::element_bytes},
    {"compute_units", &Work::compute_units},
    {"tile_m", &Work::tile_m},
    {"tile_n", &Work::tile_n},
    {"step_k", &Work::step_k},
    {"occupancy", &Work::occupancy},
}};

// Writing

Json cost_to_json(const CostFormula& cost) {
  Json json = Json::object();
  for (const auto& [name, member] : kWorkFields) json[name] = cost.work.*member;
  json["parts"] = with_calls(cost.work.parts).text();
  json["femtoseconds"] = Json::object();
  for (std::size_t i = 0; i < kTermCount; ++i) {
    if (cost.weights[i] > 0) json["femtoseconds"][std::string(work_in_symbols().terms[i].name)] = cost.weights[i];
  }
  return json;
}

Json choice_to_json(const KernelChoice& choice) {
  if (choice.is_none()) return nullptr;
  Json json = choice.config;
  json["work_group"] = choice.work_group;
  json["work_group_is_fixed"] = choice.work_group_is_fixed;
  if (choice.guard.constant() != 1) json["guard"] = choice.guard.text();
  if (choice.needs_extension) json["needs_extension"] = true;
  if (choice.cost) json["cost"] = cost_to_json(*choice.cost);
  return json;
}

Json node_to_json(const Node& node) {
  if (!node.is_leaf()) {
    return {
        {"if", node.test.text()}, {"then", node_to_json(node.children[0])}, {"else", node_to_json(node.children[1])}};
  }
  const auto places = [](const std::vector<std::size_t>& all) {
    return all.size() == 1 ? Json(all.front()) : Json(all);
  };
  Json leaf = {{"choice", places(node.leaf.contenders)}};
  if (!node.leaf.fallbacks.empty()) leaf["fallback"] = places(node.leaf.fallbacks);
  return leaf;
}

/// Without a score, its fields are null.
Json score_to_json(const std::optional<Score>& score) {
  const auto field = [&](double Score::*member) { return score ? Json(*score.*member) : Json(); };
  return {{"geometric_mean", field(&Score::geometric_mean)},
          {"fifth_percentile", field(&Score::fifth_percentile)},
          {"worst", field(&Score::worst)}};
}

Json verification_to_json(const Verification& verified) {
  Json json = {{"families", Json::object()}, {"configs", Json::object()}};
  for (const auto& [name, code] : verified.families) {
    json["families"][name]["revision"] = code.revision;
    if (!code.own_revision.empty()) json["families"][name]["own_revision"] = code.own_revision;
  }
  for (const auto& [text, where] : verified.configs) json["configs"][text] = where.text();
  return json;
}

Json tree_to_json(const Tree& tree) {
  Json choices = Json::array();
  for (const KernelChoice& choice : tree.choices) choices.push_back(choice_to_json(choice));
  return {{"choices", choices}, {"tree", node_to_json(tree.root)}};
}

Json selector_to_json(const TunedTree& selector) {
  Json json = {{"device", selector.device},
               {"dtype", name_of(selector.dtype)},
               {"evidence", evidence_to_json(selector.evidence)}};
  json.update(tree_to_json(selector.tree));
  json["tree_digest"] = selector.evidence.is_of_another_tree ? "edited" : tree_digest(json);
  for (const auto& [shapes, share] : selector.evidence.leaves) {
    json["leaves"].push_back({{"shapes", shapes}, {"share", share}});
  }
  for (const Problem& p : selector.evidence.problems) {
    json["problems"].push_back(Json::array({p.m, p.n, p.k, p.b, int{p.trans_a}, int{p.trans_b}, int{p.rhs_constant}}));
  }
  json["verified"] = verification_to_json(selector.verified);
  return json;
}

// Reading

std::size_t read_count(const JsonField& field) { return to_size(field.integer(0, std::int64_t{1} << 53)); }

std::vector<std::string> read_strings(const JsonField& list) {
  std::vector<std::string> strings;
  for (const JsonField& item : list.items()) strings.push_back(item.string());
  return strings;
}

Expression read_test(const JsonField& field, const Problem& largest = kLargestProblem) {
  const std::string text = field.string();
  Expression test = located(field.path(), [&] { return parse_expression(text); });
  if (!is_safe(test, largest)) {
    field.fail("names something other than the problem, or could overflow or divide by zero");
  }
  return test;
}

/// In a table from elsewhere, a configuration may have any name in place of parameters.
bool says_the_same(const Config& config, const FamilyOutline& family) {
  const bool is_mere_name =
      config.parameters.empty() && (family.parameters.empty() || !config.text.starts_with(family.name + ' '));
  const auto words = [](const std::string& text) {  // in any order, since a tool may have sorted the JSON
    const std::vector<std::string_view> all = split(text, " \t\r\n");
    return std::multiset<std::string>(all.begin(), all.end());
  };
  return is_mere_name || words(config.text) == words(make_config(config.family, config.parameters).text);
}

CostFormula read_cost(const JsonField& field) {
  CostFormula cost;
  for (const auto& [name, member] : kWorkFields) cost.work.*member = field[name].integer(1, kLargestCounted);
  cost.work.parts = read_test(field["parts"], kLargestCountedProblem);
  const std::vector<Term>& terms = work_in_symbols().terms;
  for (const JsonField& weight : field["femtoseconds"].members()) {
    const auto term = std::ranges::find(terms, weight.key(), &Term::name);
    if (term == terms.end()) weight.fail("is no term of a cost formula");
    cost.weights.at(to_size(term - terms.begin())) = read_count(weight);
  }
  return cost;
}

KernelChoice read_choice(const JsonField& field, const std::vector<FamilyOutline>& families) {
  if (field.json().is_null()) return {};
  KernelChoice choice{{field["family"].string(), {}, field["config"].string()}};
  const auto family =
      std::find_if(families.begin(), families.end(), [&](auto& f) { return f.name == choice.config.family; });
  if (family == families.end()) field["family"].fail("is not listed under \"families\"");
  for (const JsonField& parameter : field["parameters"].members()) {
    if (std::count(family->parameters.begin(), family->parameters.end(), parameter.key()) == 0) {
      parameter.fail("is not a parameter of the family");
    }
    choice.config.parameters.emplace_back(parameter.key(), parameter.integer(-kMaxDimension, kMaxDimension));
  }
  if (!says_the_same(choice.config, *family)) {
    field["config"].fail(R"(differs from "family" and "parameters"; edit them together)");
  }
  const auto axes = field["work_group"].items();
  if (axes.size() != 3) field["work_group"].fail("expected three sizes");
  for (std::size_t axis = 0; axis < 3; ++axis) choice.work_group[axis] = axes[axis].integer(0, 1 << 20);
  choice.work_group_is_fixed = field.flag("work_group_is_fixed", false);
  choice.needs_extension = field.flag("needs_extension", false);
  if (const auto guard = field.find("guard")) choice.guard = read_test(*guard);
  if (const auto cost = field.find("cost")) choice.cost = read_cost(*cost);
  return choice;
}

/// One place among the choices, or a list of them.
std::vector<std::size_t> read_places(const JsonField& field, const std::vector<KernelChoice>& choices) {
  std::vector<std::size_t> places;
  for (const JsonField& item : field.json().is_array() ? field.items() : std::vector{field}) {
    places.push_back(to_size(item.integer(0, std::ssize(choices) - 1)));
  }
  if (places.empty()) field.fail("expected at least one entry");
  return places;
}

Leaf read_leaf(const JsonField& field, const std::vector<KernelChoice>& choices) {
  Leaf leaf{read_places(field["choice"], choices)};
  if (leaf.predicts() && !std::ranges::all_of(leaf.contenders, [&](auto i) { return choices[i].cost.has_value(); })) {
    field["choice"].fail("each of several choices needs a \"cost\"");
  }
  if (std::ranges::any_of(leaf.contenders, [&](auto i) { return choices[i].is_always_legal(); })) return leaf;
  leaf.fallbacks = read_places(field["fallback"], choices);
  if (!choices[leaf.fallbacks.back()].is_always_legal()) {
    field["fallback"].fail("must be a choice without a guard, or end in one");
  }
  return leaf;
}

Node read_node(const JsonField& field, int depth, const std::vector<KernelChoice>& choices) {
  if (depth > Tree::kMaxDepth) field.fail(fmt::format("the tree is more than {} tests deep", Tree::kMaxDepth));
  if (const auto test = field.find("if")) {
    return {{},
            read_test(*test),
            {read_node(field["then"], depth + 1, choices), read_node(field["else"], depth + 1, choices)}};
  }
  return {read_leaf(field, choices)};
}

std::optional<Score> read_score(const JsonField& field) {
  if (field["geometric_mean"].json().is_null()) return std::nullopt;
  return Score{field["geometric_mean"].number(), field["fifth_percentile"].number(), field["worst"].number()};
}

Verdict read_verdict(const JsonField& field) {
  const auto* name = std::ranges::find(kVerdictNames, field["verdict"].string());
  if (name == kVerdictNames.end()) field["verdict"].fail("expected good, thin, noisy or poor");
  return {static_cast<Verdict::Kind>(name - kVerdictNames.begin()), field["verdict_reason"].string()};
}

Evidence read_evidence(const JsonField& field) {
  Evidence evidence{read_count(field["shapes"]),       read_count(field["nearby_shapes"]), read_count(field["configs"]),
                    read_count(field["measurements"]), field["digest"].string(),           read_score(field["fitted"]),
                    read_count(field["failed"])};
  if (const auto held_out = field.find("held_out")) {
    evidence.held_out = read_score(*held_out);
    evidence.single_held_out = read_score(field["single_held_out"]);
    evidence.unmeasured = read_count(field["unmeasured"]);
  }
  if (const auto baseline = field.find("baseline")) {
    evidence.baseline = (*baseline)["name"].string();
    evidence.baseline_speedup = (*baseline)["speedup"].number();
    evidence.baseline_shapes = read_count((*baseline)["shapes"]);
  }
  if (const auto origin = field.find("origin")) evidence.origin = origin->string();
  if (field.find("verdict")) {
    evidence.verdict = read_verdict(field);
    evidence.uncompared_shapes = read_count(field["uncompared_shapes"]);
    evidence.unmeasured_shapes = read_count(field["unmeasured_shapes"]);
  }
  if (field.find("clock")) evidence.method = read_method(field);
  if (const auto total_time = field.find("total_time")) evidence.total_time = total_time->number();
  if (const auto packings = field.find("max_packings")) evidence.max_packings = read_count(*packings);
  if (const auto share = field.find("packing_share")) evidence.packing_share = share->number();
  if (const auto domain = field.find("domain")) evidence.domain = domain->string();
  if (const auto audit = field.find("audit")) {
    evidence.audit = {(*audit)["domain"].string(),
                      read_count((*audit)["shapes"]),
                      {(*audit)["geomean"].number(), (*audit)["p5"].number(), (*audit)["worst"].number()}};
  }
  evidence.has_trans_a = field.flag("trans_a", false);
  evidence.has_constant_trans_b = field.flag("constant_trans_b", false);
  evidence.has_variable_trans_b = field.flag("variable_trans_b", false);
  evidence.has_only_constant_rhs = field.flag("only_constant_rhs", false);
  return evidence;
}

void forget_scores(Evidence& evidence) {
  evidence.fitted = evidence.held_out = evidence.single_held_out = std::nullopt;
  evidence.baseline_speedup = evidence.total_time = evidence.packing_share = std::nullopt;
  evidence.verdict.reset();
  evidence.audit.reset();
  evidence.leaves.clear();
  evidence.failed = 0;
  evidence.is_of_another_tree = true;
}

Verification read_verification(const JsonField& field) {
  Verification verified;
  for (const JsonField& family : field["families"].members()) {
    const auto own = family.find("own_revision");
    verified.families[family.key()] = {family["revision"].string(), own ? own->string() : ""};
  }
  for (const JsonField& config : field["configs"].members()) verified.configs.emplace(config.key(), read_test(config));
  return verified;
}

/// Release 0.2 did not record it. Its fit took only timed configurations, apart from the generic ones, so those are
/// known to be right without transposes if no shape had any.
Verification implied_verification(const TunedTree& selector, const Model& model) {
  Verification verified;
  for (const FamilyOutline& family : model.families) {
    const bool is_known = family.revisions.size() == 1 && family.revisions.front() != kImportedRevision;
    if (is_known) verified.families[family.name] = {family.revisions.front()};
  }
  const Evidence& evidence = selector.evidence;
  if (evidence.is_of_another_tree || evidence.has_trans_a || evidence.has_constant_trans_b ||
      evidence.has_variable_trans_b) {
    return verified;
  }
  for (const KernelChoice& choice : selector.tree.choices) {
    if (choice.config.text == generic_choice(selector.dtype).config.text) continue;
    verified.configs.emplace(choice.config.text, parse_expression("!trans_a && !trans_b"));
  }
  return verified;
}

Problem read_problem(const JsonField& field, DataType dtype) {
  const std::vector<JsonField> values = field.items();
  if (values.size() != 7) field.fail("expected m, n, k, b, trans_a, trans_b and rhs_constant");
  const auto size = [&](std::size_t i) { return values[i].integer(1, kMaxDimension); };
  const auto flag = [&](std::size_t i) { return values[i].integer(0, 1) != 0; };
  return {size(0), size(1), size(2), size(3), dtype, flag(4), flag(5), flag(6)};
}

TunedTree read_selector(const JsonField& field, const Model& model) {
  const std::string dtype = field["dtype"].string();
  TunedTree selector{
      {}, located(field["dtype"].path(), [&] { return parse_data_type(dtype); }), {}, read_evidence(field["evidence"])};
  selector.device = located(field["device"].path(), [&] { return parse_device(field["device"].json()); });
  // Of trees whose names differ only in their versions, the first serves the device, and the others keep their names.
  const std::string written = field["device"]["name"].string();
  if (model.selector_for(selector.device.name, selector.dtype) != nullptr) selector.device.name = written;
  if (model.selector_for(selector.device.name, selector.dtype) != nullptr) {
    field.fail("a second tree for the same device and data type");
  }
  for (const JsonField& choice : field["choices"].items()) {
    selector.tree.choices.push_back(read_choice(choice, model.families));
  }
  selector.tree.root = read_node(field["tree"], 0, selector.tree.choices);
  for (const JsonField& leaf : field.items_of("leaves")) {
    selector.evidence.leaves.push_back({read_count(leaf["shapes"]), leaf["share"].number()});
  }
  for (const JsonField& problem : field.items_of("problems")) {
    selector.evidence.problems.push_back(read_problem(problem, selector.dtype));
  }
  if (const auto fitted = field.find("tree_digest"); fitted && fitted->string() != tree_digest(field.json())) {
    forget_scores(selector.evidence);
  }
  if (const auto verified = field.find("verified")) {
    selector.verified = read_verification(*verified);
  } else if (field.find("tree_digest")) {
    selector.verified = implied_verification(selector, model);
  }
  return selector;
}

}  // namespace

bool is_same_tree(const Tree& left, const Tree& right) { return tree_to_json(left) == tree_to_json(right); }

Json evidence_to_json(const Evidence& evidence) {
  Json json = {{"shapes", evidence.shapes},   {"nearby_shapes", evidence.nearby_shapes},
               {"configs", evidence.configs}, {"measurements", evidence.measurements},
               {"digest", evidence.digest},   {"fitted", score_to_json(evidence.fitted)},
               {"failed", evidence.failed}};
  if (evidence.held_out && evidence.single_held_out) {
    json["held_out"] = score_to_json(evidence.held_out);
    json["single_held_out"] = score_to_json(evidence.single_held_out);
    json["unmeasured"] = evidence.unmeasured;
  }
  if (evidence.baseline_speedup) {
    json["baseline"] = {
        {"name", evidence.baseline}, {"speedup", *evidence.baseline_speedup}, {"shapes", evidence.baseline_shapes}};
  }
  if (!evidence.origin.empty()) json["origin"] = evidence.origin;
  if (evidence.verdict) {
    json.update({{"verdict", name_of(evidence.verdict->kind)},
                 {"verdict_reason", evidence.verdict->reason},
                 {"uncompared_shapes", evidence.uncompared_shapes},
                 {"unmeasured_shapes", evidence.unmeasured_shapes}});
  }
  if (evidence.method) json.update(method_to_json(*evidence.method));
  if (evidence.total_time) json["total_time"] = *evidence.total_time;
  if (evidence.max_packings) json["max_packings"] = *evidence.max_packings;
  if (evidence.packing_share) json["packing_share"] = *evidence.packing_share;
  if (!evidence.domain.empty()) json["domain"] = evidence.domain;
  if (const auto& audit = evidence.audit) {
    json["audit"] = {{"domain", audit->domain},
                     {"shapes", audit->shapes},
                     {"geomean", audit->score.geometric_mean},
                     {"p5", audit->score.fifth_percentile},
                     {"worst", audit->score.worst}};
  }
  if (evidence.has_only_constant_rhs) json["only_constant_rhs"] = true;
  if (evidence.has_trans_a) json["trans_a"] = true;
  if (evidence.has_constant_trans_b) json["constant_trans_b"] = true;
  if (evidence.has_variable_trans_b) json["variable_trans_b"] = true;
  return json;
}

std::string model_text(const Model& model) {
  Json json = {{"format", kFormat}, {"version", kModelVersion}, {"families", Json::array()}};
  for (const FamilyOutline& family : model.families) {
    json["families"].push_back(
        {{"name", family.name}, {"revisions", family.revisions}, {"parameters", family.parameters}});
  }
  json["generic"] = choice_to_json(model.generic);
  for (const TunedTree& selector : model.selectors) json["selectors"].push_back(selector_to_json(selector));
  return json_text(json, 2) + "\n";
}

Model parse_model(std::string_view text) {
  const Json document = located("is not a gemmsmith model", [&] { return parse_json(text); });
  const JsonField root(document);
  if (!document.contains("format") || document["format"] != kFormat) {
    throw InputError("is not a gemmsmith model; `gemmsmith fit` writes one");
  }
  if (const auto version = root["version"].integer(1, kMaxDimension); version > kModelVersion) {
    throw InputError("has model version {}, but this gemmsmith knows only up to {}; use a newer gemmsmith", version,
                     kModelVersion);
  }
  Model model;
  for (const JsonField& family : root["families"].items()) {
    model.families.push_back(
        {family["name"].string(), read_strings(family["revisions"]), read_strings(family["parameters"])});
  }
  model.generic = read_choice(root["generic"], model.families);
  for (const JsonField& selector : root["selectors"].items()) model.selectors.push_back(read_selector(selector, model));
  for (const TunedTree& selector : model.selectors) {
    if (!selector.evidence.is_of_another_tree) continue;
    model.warnings.insert(
        fmt::format("the tree for {} on {} was edited, so its scores are dropped; `report` scores it anew",
                    name_of(selector.dtype), selector.device.name));
  }
  if (model.selectors.empty()) root["selectors"].fail("expected at least one entry");
  return model;
}

std::filesystem::path model_file_at(const std::filesystem::path& path) {
  std::error_code ignored;  // reading it will tell
  return std::filesystem::is_directory(path, ignored) ? path / "model.json" : path;
}

Model read_model(const std::filesystem::path& path) {
  const std::filesystem::path file = model_file_at(path);
  const std::string text = read_file(file);
  return located(file.string(), [&] { return parse_model(text); });
}

}  // namespace gemmsmith
