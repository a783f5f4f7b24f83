#include <iostream>
#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "cli/workload_flags.hpp"
#include "core/range.hpp"
#include "workloads/shapes_csv.hpp"

namespace gemmsmith::cli {
namespace {

struct ShapesFlags {
  WorkloadFlags workload;
  bool json = false;
};

void shapes_command(const ShapesFlags& flags) {
  const std::vector<Shape> shapes = flags.workload.rows();
  if (!flags.json) {
    std::cout << shapes_csv(shapes);
    return;
  }
  Json list = Json::array();
  for (const Shape& shape : shapes) {
    list.push_back(shape.problem);
    list.back().update({{"count", shape.count}, {"label", shape.label}});
    if (const auto& lengths = shape.lengths) {
      list.back()["range"] = {{"sizes", letters_of(lengths->varying)}, {"shortest", lengths->shortest}};
    }
  }
  print_json(list);
}

}  // namespace

void add_shapes(CLI::App& app) {
  auto [command, flags] =
      add_command(app, "shapes", "Print a workload as it was understood", "my_shapes.csv", shapes_command);
  flags.workload.add_to(command, "shapes")->required();
  add_json_flag(command, flags.json);
}

}  // namespace gemmsmith::cli
