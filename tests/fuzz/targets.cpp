// A libFuzzer target for each of our parsers; scripts/fuzz.sh runs them. Each takes what it accepted on to the code
// that relies on it. Only the errors that a user is meant to see may escape.

#include <cstdlib>
#include <map>
#include <random>
#include <sstream>

#include "acl/mlgo_model.hpp"
#include "acl/mlgo_text.hpp"
#include "codegen/source/selector.hpp"
#include "core/bounds.hpp"
#include "core/expression_text.hpp"
#include "core/variables.hpp"
#include "database/export.hpp"
#include "database/import/clblast_json.hpp"
#include "database/import/import.hpp"
#include "database/import/kernel_tuner.hpp"
#include "database/reader.hpp"
#include "heuristics/fit/fit_model.hpp"
#include "heuristics/selector/dispatch.hpp"
#include "heuristics/selector/model_file.hpp"
#include "kernels/edges.hpp"
#include "kernels/launch_plan.hpp"
#include "kernels/manifest.hpp"
#include "kernels/work_group.hpp"
#include "support/error.hpp"
#include "tests/helpers/readers.hpp"
#include "worker/protocol.hpp"
#include "workloads/models/gguf.hpp"
#include "workloads/models/hugging_face.hpp"
#include "workloads/shapes_csv.hpp"

namespace gemmsmith {
namespace {

const std::array kProblems{Problem{1, 1, 1}, Problem{130, 293, 237, 3},
                           Problem{kMaxDimension, kMaxDimension, kMaxDimension, kMaxDimension}};

void require(bool holds, const char* property) {
  if (!holds) throw std::logic_error(property);
}

/// What we wrote ourselves must read back, so here even an InputError is a fault.
template <typename Read>
auto read_back(Read read) {
  try {
    return read();
  } catch (const InputError& error) {
    throw std::logic_error(error.what());
  }
}

void fuzz_expression(const std::string& text) {
  const Expression expression = parse_expression(text);
  const Expression printed = parse_expression(expression.text());  // parentheses may take it past the limit on depth
  const bool is_proven = is_safe(expression);
  for (const Problem& problem : kProblems) {
    Scope scope = problem_scope(problem);
    for (const std::string& name : expression.names()) scope.emplace(name, 3);
    const auto value = expression.evaluate(scope);
    require(value.has_value() || !is_proven, "what is proven safe has a value");
    require(printed.evaluate(scope) == value, "printing keeps the value");
    require(!value || expression.substitute(scope).constant() == value, "substituting keeps the value");
  }
}

void plan_first_config(const Family& family) {
  const Device device{.max_work_group_size = 1024, .max_work_item_sizes = {1024, 1024, 64}, .nvidia_sm = 90};
  const Kernel kernel(family, family.starts.empty() ? family.complete({}) : family.starts.front().config, device,
                      *family.dtypes.begin());
  made_safe(kernel.guard());
  for (const Problem& problem : kProblems) {
    edge_problems(kernel, problem);
    make_plan(kernel, problem);
  }
}

void fuzz_manifest(const std::string& text) {
  plan_first_config(read_manifest(text, [](const std::string&) { return std::string(); }));
}

void require_reading_back(const Workload& workload) {
  const std::string written = shapes_csv(workload.shapes);
  const std::string again =
      read_back([&] { return shapes_csv(testing::workload_in(written, {DataType::f16}).shapes); });
  require(again == written, "what `shapes` prints reads back the same");
}

void fuzz_shapes(const std::string& text) { require_reading_back(testing::workload_in(text)); }

void fuzz_architecture(const std::string& text) {
  const Tracer without_python = [](auto /*text*/, auto /*options*/) -> Workload { throw Unsupported("no Python"); };
  if (text.starts_with(R"({"weights")")) {
    return require_reading_back(shapes_of_trace(text, ModelConfig(R"({"model_type": "x"})"), {}));
  }
  if (text.starts_with('{')) return require_reading_back(hugging_face_shapes(text, {}, without_python));
  std::istringstream file(text);
  GgufHeader header;
  header.read(file);
  require_reading_back(gguf_shapes(header, {}));
}

void fuzz_table(const std::string& text) {
  std::vector<std::string> notes;
  const auto runs = !text.starts_with('{')
                        ? testing::runs_in(text)
                        : std::vector{is_kernel_tuner_cache(text) ? parse_kernel_tuner_cache(text, {}, notes)
                                                                  : parse_clblast_json(text)};
  Database database;
  store_runs(database, runs);
  std::ostringstream exported;
  export_csv(database, exported);
  read_back([&] { return testing::runs_in(exported.str()); });
  const Model model = fit_model(read_back([&] { return read_timings(database); }).current, {});
  if (model.selectors.empty()) return;
  selector_source(read_back([&] { return parse_model(model_text(model)); }), kDefaultNamespace);
}

void fuzz_model(const std::string& text) {
  const Model model = is_mlgo(text) ? model_from_mlgo(text) : parse_model(text);
  if (!model.is_of_library()) read_back([&] { return parse_model(model_text(model)); });
  for (const Language language : {Language::cpp, Language::c, Language::python}) {
    selector_source(model, kDefaultNamespace, language);
  }
  for (const std::string& device : model.device_names()) {
    for (const Problem& problem : kProblems) std::ignore = Dispatcher(model, device).select(problem);
  }
}

/// A request, and on the next line its reply.
void fuzz_messages(const std::string& text) {
  const std::size_t end = std::min(text.find('\n'), text.size());
  const Request request = parse_request(text.substr(0, end));
  read_back([&] { return parse_request(request_line(request)); });
  for (const FamilyFiles& files : request.families) read_manifest(files);
  std::ignore = request.problem.flops();
  Reply reply;
  try {
    reply = parse_reply(text.substr(end), request);
  } catch (const Failure&) {
    return;  // a worker's own error is no InputError
  }
  for (const Outcome& outcome : reply.outcomes) {
    const bool is_timed = request.kind == Request::Kind::measure && outcome.status == Status::ok;
    require(!is_timed || is_time(outcome.time_us()), "a measurement has a time");
  }
  shrink_work_group({16, 16, 1}, reply.device.max_work_item_sizes, reply.device.max_work_group_size);
}

/// Flipping bytes seldom makes a number that is both valid and extreme, or one name out of another.
std::string with_a_word_replaced(std::string text, std::minstd_rand random) {
  static const std::vector<std::string> extremes{
      "0",   "-1",   "1e300", "1e-300", "0.5",  "2147483647",         "2147483648",
      "nan", "null", "[]",    "{}",     "\"\"", "9223372036854775807"};
  const auto word_near = [&](std::size_t at) {
    const auto is_letter = [&](std::size_t i) {
      return std::isalnum(static_cast<unsigned char>(text[i])) != 0 || text[i] == '_';
    };
    while (at < text.size() && !is_letter(at)) ++at;
    std::size_t end = at;
    while (at > 0 && is_letter(at - 1)) --at;
    while (end < text.size() && is_letter(end)) ++end;
    return std::pair(at, end - at);
  };
  const auto [from, from_size] = word_near(random() % (text.size() + 1));
  const auto [to, to_size] = word_near(random() % (text.size() + 1));
  return text.replace(to, to_size,
                      random() % 3 == 0 ? text.substr(from, from_size) : extremes[random() % extremes.size()]);
}

void (*target)(const std::string&) = nullptr;

}  // namespace
}  // namespace gemmsmith

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names
extern "C" std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t room);

extern "C" std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t room, unsigned seed) {
  if (seed % 2 == 0) return LLVMFuzzerMutate(data, size, room);
  return gemmsmith::with_a_word_replaced({data, size}, std::minstd_rand(seed)).copy(data, room);
}

extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  using namespace gemmsmith;  // NOLINT(google-build-using-namespace)
  const std::map<std::string_view, decltype(target)> targets{{"--expression", fuzz_expression},
                                                             {"--manifest", fuzz_manifest},
                                                             {"--shapes", fuzz_shapes},
                                                             {"--table", fuzz_table},
                                                             {"--model", fuzz_model},
                                                             {"--messages", fuzz_messages},
                                                             {"--architecture", fuzz_architecture}};
  if (*argc < 2 || !targets.contains((*argv)[1])) {
    fmt::print(stderr, "The first argument names the target; scripts/fuzz.sh lists them.\n");
    std::exit(2);
  }
  target = targets.at((*argv)[1]);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) try {
  gemmsmith::target({data, size});
  return 0;
} catch (const gemmsmith::InputError&) {
  return 0;
} catch (const gemmsmith::Unsupported&) {
  return 0;
}
// NOLINTEND(readability-identifier-naming)
