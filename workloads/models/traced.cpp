#include "workloads/models/traced.hpp"

#include <nlohmann/json.hpp>

#include "core/epilogue.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "workloads/models/python_reader.hpp"

namespace gemmsmith {

std::span<const EmbeddedFile> embedded_transformers_reader();

Workload shapes_of_trace(std::string_view trace, const ModelConfig& config, const ModelOptions& options) {
  const Json json = parse_json(trace);
  const JsonField parts(json);
  const auto size = [](const JsonField& field) { return field.integer(1, kMaxModelSize); };
  Transformer model(options, config.positions());
  for (const JsonField& each : parts["weights"].items()) {
    const Problem weights{.n = size(each["n"]),
                          .k = size(each["k"]),
                          .dtype = config.dtype(),
                          .trans_b = each.flag("trans_b", false),
                          .bias = each.flag("bias", false),
                          .activation = parse_activation(each["activation"].string()),
                          .residual = each.flag("residual", false),
                          .gate = each.flag("gate", false)};
    const std::int64_t rows = size(each["rows"]);  // for each token, in all calls
    if (const std::int64_t experts = each["experts"].integer(0, kMaxModelSize); experts > 0) {
      model.add_experts(each["label"].string(), weights, 1, {experts, config.size({"num_experts_per_tok"}, rows)});
    } else {
      const std::int64_t calls = size(each["calls"]);
      const std::int64_t factor = std::max<std::int64_t>(rows / calls, 1);
      model.add_linear(each["label"].string(), weights, calls,
                       {factor * model.tokens().first, factor * model.tokens().last});
    }
  }
  for (const JsonField& each : parts["attention"].items()) {
    const Heads heads{size(each["count"]),       size(each["shared"]), size(each["key_depth"]),
                      size(each["value_depth"]), config.dtype(),       each["window"].integer(0, INT32_MAX)};
    model.add_self_attention("attention", heads, 1, config.generates());
  }
  if (config.generates()) {
    model.add_logits({.n = size(parts["vocabulary"]), .k = size(parts["width"]), .dtype = config.dtype()});
  }
  Workload workload{model.shapes()};
  std::vector<std::string> others;
  for (const JsonField& name : parts["others"].items()) others.push_back(name.string());
  if (!others.empty()) {
    workload.notes.push_back("products of other kinds than layers and attention, in " + quoted_list(others) +
                             ", are left out");
  }
  return workload;
}

Workload traced_shapes(std::string_view text, const ModelOptions& options) {
  const PythonReader reader(embedded_transformers_reader());
  write_file(reader.folder() / "config.json", text);
  const PythonReader::Result result = reader.run({reader.folder() / "config.json"});
  if (result.status == 0) return shapes_of_trace(result.output, ModelConfig(text), options);
  const std::vector<std::string_view> lines = split(result.messages, "\n");
  throw Unsupported("{}",
                    lines.empty() ? "Python, which could read it exactly, is missing or was killed" : lines.back());
}

}  // namespace gemmsmith
