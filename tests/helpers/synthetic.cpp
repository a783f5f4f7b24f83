#include "tests/helpers/synthetic.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/variables.hpp"
#include "kernels/kernel.hpp"
#include "kernels/manifest.hpp"
#include "tuner/search/space.hpp"
#include "workloads/workload.hpp"

namespace gemmsmith::testing {

const Catalog& builtin() { return Catalog::builtin(); }

Device desktop_gpu() {
  return {.vendor = "Test",
          .name = "Desktop 9",
          .driver = "1.0",
          .compute_units = 64,
          .max_work_group_size = 1024,
          .max_work_item_sizes = {1024, 1024, 64},
          .local_memory = 49152,
          .global_memory = std::int64_t{1} << 36,
          .max_allocation = std::int64_t{1} << 34,
          .image_max_width = 32768,
          .image_max_height = 32768};
}

Device mali_like() {
  return {.vendor = "ARM",
          .name = "Mali-G715 r0p0",
          .driver = "r40",
          .compute_units = 7,
          .max_work_group_size = 64,
          .max_work_item_sizes = {32, 16, 4},
          .local_memory = 4096,
          .image_max_width = 256,
          .image_max_height = 128,
          .vector_width = 4,
          .half_arithmetic = true,
          .extensions = {"cl_khr_fp16", "cl_arm_matrix_multiply"}};
}

Family toy_family(const std::string& parameters, const std::string& more, const std::string& defines) {
  const std::string manifest = fmt::format(R"({{
      "manifest_version": 1, "name": "toy", "dtypes": ["f32", "f16"], "parameters": {}, {}
      "stages": [{{"kernel": "toy", "sources": ["toy.cl"], "defines": {}, "arguments": ["C", "trans_a", "trans_b"],
                   "global": ["n", "m", "b"]}}]}})",
                                           parameters, more, defines);
  return read_manifest({manifest, {{"toy.cl", "// empty"}}});
}

std::int64_t random_size(std::mt19937_64& random, std::int64_t largest) {
  const double exponent = std::uniform_real_distribution(0.0, std::log2(static_cast<double>(largest)))(random);
  return std::min<std::int64_t>(std::llround(std::exp2(exponent)), largest);
}

std::vector<Shape> random_shapes(std::size_t count, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<Shape> shapes;
  shapes.reserve(count);
  while (shapes.size() < count) {
    shapes.push_back({{.m = random_size(random, 4096),
                       .n = random_size(random, 4096),
                       .k = random_size(random, 4096),
                       .b = random() % 4 == 0 ? random_size(random, 32) : 1,
                       .rhs_constant = random() % 3 != 0}});
  }
  return merge_repeats(shapes);
}

std::vector<float> repeated(const std::vector<float>& pattern, std::int64_t count) {
  std::vector<float> values(to_size(count));
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = pattern[i % pattern.size()];
  return values;
}

std::int64_t value_in(const Config& config, const std::string& parameter) {
  return Scope(config.parameters.begin(), config.parameters.end()).at(parameter);
}

Timings timings_from(const Family& family, std::vector<Shape> shapes,
                     const std::function<double(const Config&, const Problem&)>& time_us) {
  Timings timings{desktop_gpu(),
                  DataType::f32,
                  {{family.name, family}},
                  std::move(shapes),
                  enumerate_configs(family, [](const Config&) { return true; })};
  for (std::size_t config = 0; config < timings.configs.size(); ++config) {
    const Expression guard = Kernel(family, timings.configs[config], timings.device, timings.dtype).guard();
    for (std::size_t shape = 0; shape < timings.shapes.size(); ++shape) {
      const Problem& problem = timings.shapes[shape].problem;
      if (!guard.holds(problem_scope(problem))) continue;
      timings.attempts.push_back({shape, config, Status::ok, time_us(timings.configs[config], problem)});
    }
  }
  return timings;
}

Family tile_family() {
  return toy_family(
      R"({"rows": {"values": [8, 48, 128]}, "columns": {"values": [40, 128]}, "fill": {"values": [0, 1]}})",
      R"json("rules": ["rows > 8 || m <= 64"],
      "work": {"tile_m": "rows", "tile_n": "columns", "step_k": 16,
               "parts": "max(1, min(fill * compute_units / (ceil_div(m, rows) * ceil_div(n, columns) * b), k / 64))"},)json");
}

double sawtooth_us(const Config& config, const Problem& p) {
  const auto ceil_div = [](std::int64_t x, std::int64_t y) { return (x + y - 1) / y; };
  const std::int64_t units = desktop_gpu().compute_units;
  const std::int64_t rows = value_in(config, "rows");
  const std::int64_t columns = value_in(config, "columns");
  const std::int64_t tiles = ceil_div(p.m, rows) * ceil_div(p.n, columns) * p.b;
  const std::int64_t parts = std::max<std::int64_t>(1, std::min(value_in(config, "fill") * units / tiles, p.k / 64));
  const auto steps = static_cast<double>(ceil_div(tiles * parts, units) * ceil_div(ceil_div(p.k, parts), 16));
  const double step_us = static_cast<double>(rows * columns + 24 * (rows + columns)) / 1e4;
  return (parts > 1 ? 6 : 2) + steps * step_us * (columns == 128 && p.n % 2 == 1 ? 2 : 1);
}

std::string tile_table(std::size_t shapes) {
  const std::array<std::int64_t, 4> sides{8, 16, 32, 64};
  std::string table = "m,n,k";
  for (const std::int64_t rows : sides) {
    for (const std::int64_t columns : sides) table += fmt::format(",tile rows={} columns={}", rows, columns);
  }
  for (const Shape& shape : random_shapes(shapes, 7)) {
    const Problem& p = shape.problem;
    table += fmt::format("\n{},{},{}", p.m, p.n, p.k);
    for (const std::int64_t rows : sides) {
      for (const std::int64_t columns : sides) {
        const std::int64_t waves = ((p.m + rows - 1) / rows * ((p.n + columns - 1) / columns) + 63) / 64;
        table += fmt::format(",{}e-6", waves * (p.k + 16) * (rows * columns + 24 * (rows + columns)));
      }
    }
  }
  return table;
}

}  // namespace gemmsmith::testing
