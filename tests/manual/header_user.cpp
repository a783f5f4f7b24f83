// Uses all of a generated header's API as docs/header.md has it, on the model of the fixtures. Compiling it is the
// test.

#include <string>
#include <type_traits>

#include "selector.hpp"

namespace gs = app::gemm;

static_assert(static_cast<int>(gs::DataType::f32) == 0 && static_cast<int>(gs::DataType::f16) == 1 &&
                  static_cast<int>(gs::DataType::f16_acc16) == 2 && static_cast<int>(gs::DataType::qasymm8) == 3 &&
                  static_cast<int>(gs::DataType::qasymm8_signed) == 4 && static_cast<int>(gs::DataType::qsymm8) == 5 &&
                  static_cast<int>(gs::DataType::qsymm8_per_channel) == 6,
              "the data types keep their numbers");
static_assert(gs::Match::device < gs::Match::architecture && gs::Match::architecture < gs::Match::generic &&
                  gs::Match::generic < gs::Match::none,
              "matches go from the best to the worst");

constexpr gs::Problem kUsual{1, 2000, 960};
constexpr gs::Problem kFull{1, 2, 3, 4, true, false, false};
static_assert(kUsual.b == 1 && !kUsual.trans_a && !kUsual.trans_b && kUsual.rhs_constant, "the defaults");
static_assert(kFull.m == 1 && kFull.n == 2 && kFull.k == 3 && kFull.b == 4 && kFull.trans_a && !kFull.trans_b &&
                  !kFull.rhs_constant,
              "the order of the fields");

constexpr gs::Target kTuned = gs::find_target("pthread-haswell-AMD EPYC");
constexpr gs::Choice kChoice = gs::select(kTuned, gs::DataType::f32, kUsual);
static_assert(kTuned.index >= 0 && kTuned.match == gs::Match::device && kChoice.match == gs::Match::device, "tuned");
static_assert((kChoice.kernel == gs::KernelType::packed && kChoice.config[0] == 'p' && kChoice.m0 == 1) ||
                  (kChoice.kernel == gs::KernelType::strips && kChoice.config[0] == 's' && kChoice.ROWS == 1),
              "a choice has its family, its text and its parameters");
static_assert(gs::find_target("cpu-skylake-avx512").match == gs::Match::architecture, "a relative");
static_assert(gs::select(kTuned, gs::DataType::f16, kUsual).kernel == gs::KernelType::none, "a type that is not tuned");
static_assert(std::is_same<decltype(gs::find_target(std::string())), gs::Target>::value, "a name as a string");

constexpr gs::Choice kGeneric = gs::select(gs::Target{}, gs::DataType::f32, kUsual);
constexpr gs::WorkGroup kFitted = gs::fit_work_group(kGeneric, {100, 100, 1}, {64, 64, 64}, 32);
static_assert(kGeneric.match == gs::Match::generic && kGeneric.kernel == gs::KernelType::native, "any other device");
static_assert(!kGeneric.work_group_is_fixed && kGeneric.work_group.x == 8, "its work-group");
static_assert(kFitted.x == 4 && kFitted.y == 8 && kFitted.z == 1, "shrinks to the limits");
