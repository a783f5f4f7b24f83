// A kernel family is data: a manifest and OpenCL source. This is the manifest once read; docs/own-kernels.md has
// its syntax.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/config.hpp"
#include "core/data_type.hpp"
#include "core/expression.hpp"
#include "gemmsmith/family_files.hpp"

namespace gemmsmith {

/// Stands before the variable of a parameter that has the name of a built-in one.
inline constexpr char kShadowMark = '.';

/// The revision of a family whose code is unknown.
inline constexpr std::string_view kImportedRevision = "imported";

struct Parameter {
  std::string name;
  std::string variable;              ///< its name in expressions, with `kShadowMark` if need be
  std::vector<std::int64_t> values;  ///< that a sweep may try
  std::int64_t usual = 0;            ///< the first in the manifest
  Expression when{1};  ///< of earlier parameters. Otherwise it has its usual value, and configurations leave it out.
};

struct Rule {
  Expression condition;
  std::string text;  ///< as the manifest wrote it
  /// If it asks about leading dimensions, offsets or strides. `condition` then has it for dense matrices.
  std::optional<Expression> in_any_layout = {};
};

/// What the caller supplies with each call.
enum class Operand {
  a,
  b,
  c,
  alpha,
  beta,
  bias,
  requantization,
  zero_points,
  // Of the epilogue.
  float_bias,
  residual,
  channel_scales,
  scale_and_bounds,
  gate,
  shifts,  ///< of the residual and the gate against C
};

/// Memory that stages hand to each other.
struct Temporary {
  std::string name;
  Expression width;  ///< in elements
  Expression height;
  Expression is_image;  ///< an RGBA image, a quarter as wide, instead of a buffer
  bool holds_sums = false;
  bool is_zeroed = false;               ///< before the first launch
  bool is_left_zeroed = false;          ///< by each call, so that a call with other sizes needs no clearing
  std::int64_t element_bytes = 0;       ///< if it holds neither elements of an operand nor sums
  std::optional<Operand> copy_of = {};  ///< which the stages get in its place where its width is 0
};

struct TemporaryIndex {
  std::size_t index;
};

/// `local_bytes` is the size of a `__local` buffer.
enum class NumberType { int32, int64, local_bytes };

/// A whole number, or a vector of up to four.
struct Numbers {
  NumberType type;
  std::vector<Expression> values;
};

/// The last is a null buffer.
using Argument = std::variant<Operand, TemporaryIndex, Numbers, float, std::nullptr_t>;

/// How a kernel sees a buffer that it takes as an `image1d_buffer_t`.
struct ImageView {
  std::int64_t channels;
  std::string element;  ///< as OpenCL C calls it; if empty, that of the buffer
};

inline constexpr std::array<std::string_view, 8> kImageElements{"float", "half",   "int",  "uint",
                                                                "short", "ushort", "char", "uchar"};

/// A macro of a build.
struct Define {
  std::string name;  ///< with its parameters, if it has any
  std::vector<Expression> values;
  std::vector<std::string> text = {"", ""};  ///< before, between and after the values
  Expression when{1};                        ///< or else the macro is left undefined

  [[nodiscard]] bool is_number() const { return text == Define().text; }
};

/// One kernel launch.
struct Stage {
  std::string kernel;
  std::string source;  ///< all of the stage's files, joined
  std::vector<Define> defines;
  std::string options = {};  ///< for the compiler
  std::vector<Argument> arguments;
  std::map<std::size_t, ImageView> images = {};  ///< by the place among the arguments
  std::array<Expression, 3> global;              ///< rounded up to whole work-groups
  std::optional<std::array<Expression, 3>> local;
  Expression local_is_fixed{0};  ///< the kernel's tiling depends on the work-group, so it cannot shrink
  bool reusable = false;         ///< depends on B alone, so it runs once if B is constant
  Expression when{1};
  std::string ptx_target = {};    ///< on NVIDIA, in place of the compiler's own
  Expression max_registers{0};    ///< on NVIDIA; 0 leaves it to the compiler
  bool untransposed_rhs = false;  ///< a constant B that is transposed reaches it as a plain copy
  bool is_copy = false;           ///< it only brings an operand into the family's layout, or out of it

  /// All that the defines depend on, so that problems which agree on these share a build.
  [[nodiscard]] std::vector<Expression> compiled_values() const;
  [[nodiscard]] bool takes(Operand operand) const;
  [[nodiscard]] bool fuses_epilogue() const { return takes(Operand::residual); }
  /// An epilogue of the family's own making has no gate.
  [[nodiscard]] bool fuses_epilogue_of(const Problem& problem) const {
    return takes(problem.gate ? Operand::gate : Operand::residual);
  }
};

/// A configuration that the search tries first, on the devices where `when` holds.
struct Start {
  Expression when;
  Config config;
};

/// How a GEMM is cut into work-groups, which is what a cost formula counts.
struct Cut {
  Expression tile_m{1}, tile_n{1};  ///< the part of C that a work-group computes
  Expression step_k{1};             ///< how far it goes along K in one turn of its loop
  Expression parts{1};              ///< work-groups that share a tile by splitting K; it may depend on the problem

  [[nodiscard]] Cut substitute(const Scope& scope) const {
    return {tile_m.substitute(scope), tile_n.substitute(scope), step_k.substitute(scope), parts.substitute(scope)};
  }
};

/// What a family's times are for.
enum class Role {
  tunable,   ///< the search sweeps it, and a selector may choose it
  baseline,  ///< a library as it ships: each tuning times it for comparison, and so can `bench`
  peer,      ///< a library as it ships, which only `bench` times
};

struct Family {
  std::string name;
  std::string revision;           ///< a digest of its code; see kernels/revision.hpp
  std::set<std::string> aliases;  ///< other revisions that stand for the same code
  std::string own_revision;       ///< the same digest without our includes; empty if the sources are unknown
  std::string library;            ///< if not empty, the back end that does the work; there are no stages then
  bool is_external = false;       ///< a program of the user's times it; there are no stages then either
  Role role = Role::tunable;
  std::string title;               ///< of a library as it ships, as people write it
  bool is_usual_baseline = false;  ///< for the families that have no library
  std::set<std::string> needs;     ///< what some chips of an architecture lack, and it is slow without; see chips.json
  std::string fallback;            ///< the family that a tree of its library's kernels falls back on, if not ours
  bool swept_by_default = true;
  bool builds_for_each_shape = false;  ///< its library compiles sizes or their remainders in, whatever the parameters
  bool newest_opencl_c = false;        ///< and else 1.2, since later versions reserve more words
  std::set<DataType> dtypes;
  std::vector<Parameter> parameters;
  std::vector<Rule> rules;                   ///< needed for a right result
  std::vector<Rule> hints;                   ///< only prune the search
  std::vector<Expression> paths;             ///< problems that the code treats in a way of its own
  std::map<std::string, Expression> guards;  ///< without a manifest: by configuration, in place of rules
  std::optional<Cut> cut;                    ///< the manifest's `work`
  std::map<std::string, Cut> cuts;           ///< without a manifest: by configuration
  std::vector<Start> starts;
  std::vector<Temporary> temporaries;
  std::vector<Stage> stages;
  std::set<std::string> extensions;    ///< those that the manifest asks about
  std::set<std::string> passed_names;  ///< the names that reach the kernels, through defines, arguments or ranges
  bool takes_any_offsets = false;      ///< they reach nothing but arguments, so that one plan serves them all
  FamilyFiles files;

  [[nodiscard]] bool is_tunable() const { return role == Role::tunable; }

  /// Of the values of its parameters, legal or not.
  [[nodiscard]] double combinations() const;

  /// Whether `other` is this family with the same code, so that the timings of the two can be pooled.
  [[nodiscard]] bool has_code_of(const Family& other) const;

  /// A library's version is part of the revision, since it decides what runs.
  void set_library_version(const std::string& version) { revision = version + "+" + revision; }
  [[nodiscard]] std::string library_version() const { return revision.substr(0, revision.rfind('+')); }

  /// Throws an InputError that lists the parameters.
  [[nodiscard]] const Parameter& parameter(std::string_view wanted) const;

  /// `values` has one entry for each parameter.
  [[nodiscard]] Config configure(const std::vector<std::int64_t>& values) const;
  /// With the value that `given` has for each parameter, or else its usual one.
  [[nodiscard]] Config complete(const Scope& given) const;
  /// Whether each of its parameters has a value that a sweep may try.
  [[nodiscard]] bool allows(const Config& config) const;
  /// The most similar configuration that it allows.
  [[nodiscard]] Config nearest_allowed(const Config& config) const;
  /// The inverse of `configure`. Throws an InputError if the configuration lacks a parameter that applies to it.
  [[nodiscard]] std::vector<std::int64_t> values_of(const Config& config) const;
};

/// The one that `tuned` are held against: their own library as it ships, or else the usual one. Null if that is
/// missing.
const Family* baseline_for(const std::vector<const Family*>& tuned, const std::vector<const Family*>& baselines);

void to_json(Json& json, const FamilyFiles& files);
void from_json(const Json& json, FamilyFiles& files);

}  // namespace gemmsmith
