#include "workloads/models/model_shapes.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "support/text.hpp"
#include "workloads/models/gguf.hpp"
#include "workloads/models/hugging_face.hpp"
#include "workloads/models/onnx.hpp"

namespace gemmsmith {
namespace {

/// The first type with these formats of A and B.
std::optional<DataType> type_with(const Format& a, const Format& b) {
  const auto* found = std::ranges::find_if(kDataTypes, [&](const DataTypeInfo& each) {
    return each.a.encoding == a.encoding && each.b.encoding == b.encoding;
  });
  return found != kDataTypes.end() ? std::optional(found->type) : std::nullopt;
}

/// What is quantized in the model stays so, and only weights can be in blocks.
DataType converted(const Problem& problem, DataType wanted) {
  const Format& activations = info(wanted).a;
  if (is_quantized(problem.dtype)) return problem.dtype;
  if (has_block_weights(wanted)) {
    return problem.rhs_constant ? wanted : type_with(activations, activations).value_or(wanted);
  }
  if (has_block_weights(problem.dtype)) return type_with(activations, info(problem.dtype).b).value_or(problem.dtype);
  return wanted;
}

std::optional<Workload> shapes_in_own_types(const std::filesystem::path& path, std::string_view head,
                                            const ModelOptions& options) {
  const std::string extension = lower_case(path.extension());
  if (head.starts_with("version https://git-lfs")) throw InputError("is only a pointer to a file; run `git lfs pull`");
  if (extension == ".gguf" || head.starts_with("GGUF")) return gguf_shapes(read_gguf(path), options);
  if (extension == ".safetensors" || extension == ".bin" || extension == ".pt" || extension == ".pth") {
    throw InputError(
        "has weights, but not their use. Give the folder with its config.json, or the model as ONNX or GGUF");
  }
  if (extension == ".tflite") throw InputError("gemmsmith does not read TensorFlow Lite; convert it with tf2onnx");
  if (extension == ".onnx" || head.starts_with('\b')) return onnx_shapes(path, options);  // the tag of its first field
  const bool is_json = trimmed(head, "\xEF\xBB\xBF \t\r\n").starts_with('{');
  if (path.filename() == "config.json" || (is_json && head.find("\"model_type\"") != std::string_view::npos)) {
    return hugging_face_shapes(head, options);
  }
  return std::nullopt;
}

}  // namespace

std::filesystem::path model_file_in(const std::filesystem::path& folder) {
  std::error_code ignored;
  if (std::filesystem::exists(folder / "config.json", ignored)) return folder / "config.json";
  throw InputError("is a folder without a config.json; name a file of shapes, a log, or a model as GGUF or ONNX");
}

std::optional<Workload> model_shapes(const std::filesystem::path& path, std::string_view head,
                                     const ModelOptions& options, const std::vector<DataType>& dtypes) {
  std::optional<Workload> workload = shapes_in_own_types(path, head, options);
  if (!workload || dtypes.empty()) return workload;
  ShapeList shapes;
  for (const Shape& shape : workload->shapes) {
    std::set<DataType> types;
    for (const DataType wanted : dtypes) types.insert(converted(shape.problem, wanted));
    for (Shape copy = shape; const DataType dtype : types) {
      copy.problem.dtype = dtype;
      shapes.add(copy);
    }
  }
  workload->shapes = shapes.shapes();
  return workload;
}

}  // namespace gemmsmith
