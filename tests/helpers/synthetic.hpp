// Made-up devices, families and timings, for the tests that need no OpenCL.
#pragma once

#include <functional>
#include <random>

#include "heuristics/timings/timings.hpp"
#include "kernels/catalog.hpp"

namespace gemmsmith::testing {

const Catalog& builtin();

Device desktop_gpu();
/// Small limits, images, and Arm's matrix unit.
Device mali_like();

/// A family with `parameters` and whatever `more` adds to its manifest. Its one kernel is never built.
Family toy_family(const std::string& parameters, const std::string& more = "", const std::string& defines = "{}");

/// Evenly spread on a logarithmic scale, from 1 to `largest`.
std::int64_t random_size(std::mt19937_64& random, std::int64_t largest);
std::vector<Shape> random_shapes(std::size_t count, std::uint64_t seed);

std::vector<float> repeated(const std::vector<float>& pattern, std::int64_t count);

std::int64_t value_in(const Config& config, const std::string& parameter);

/// Every configuration of the family on every shape where it is legal.
Timings timings_from(const Family& family, std::vector<Shape> shapes,
                     const std::function<double(const Config&, const Problem&)>& time_us);

/// Tiles of `rows` by `columns`, which with `fill` split K to fill the device. Those with 8 rows need an m of at
/// most 64.
Family tile_family();
/// What those take on `desktop_gpu`: a sawtooth in the sizes, with a slow path for an odd n in the widest.
double sawtooth_us(const Config& config, const Problem& problem);

/// A wide table of 16 tile sizes on a device with 64 cores, in which the best tile depends on the shape.
std::string tile_table(std::size_t shapes);

}  // namespace gemmsmith::testing
