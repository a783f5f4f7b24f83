#include "tests/helpers/emulation.hpp"

#include <nlohmann/json.hpp>
#include <regex>

#include "kernels/manifest.hpp"
#include "support/files.hpp"

namespace gemmsmith::testing {
namespace {

constexpr const char* kFourProducts = R"cl(
#if QUANTIZED
INLINE int four_products(const WIDE(VALUE, 4) a, const WIDE(VALUE, 4) b) {
  return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
}
#endif
)cl";

// Lane t, with r = t / 4 and c = t % 4, receives acc + the sum over j of a(lane 4r + j) * b(lane 4j + c).
constexpr const char* kMatrixUnit = R"cl(
#undef cl_khr_fp16  // halves go in as floats, since Oclgrind cannot interpret them
#if QUANTIZED
typedef WIDE(VALUE, 4) Supplied;
#define PRODUCT four_products
#else
typedef float Supplied;
#define PRODUCT(a, b) ((a) * (b))
#endif
INLINE Sum exchange(__local Supplied* lanes, const Supplied a, const Supplied b, Sum acc) {
  const int t = get_local_id(0);
  lanes[t] = a;
  lanes[16 + t] = b;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int j = 0; j < 4; ++j) acc += PRODUCT(lanes[t / 4 * 4 + j], lanes[16 + 4 * j + t % 4]);
  barrier(CLK_LOCAL_MEM_FENCE);
  return acc;
}
#define arm_matrix_multiply(a, b, acc) exchange(supplied, a, b, acc)
)cl";

constexpr const char* kDotProduct = R"cl(

#define HAS_cl_arm_integer_dot_product_accumulate_int8 1
#define arm_dot_acc(a, b, acc) ((acc) + four_products(a, b))
)cl";

constexpr const char* kArrival = R"cl(
INLINE bool counts_last(__global uint* counter, const uint count) {
  const bool is_last = atomic_inc(counter) == count - 1;
  if (is_last) *counter = 0;
  return is_last;
}
)cl";

constexpr const char* kLoading = R"cl(
sync_warp();
const uint unshifted = get_local_id(0) < 32 ? load_slab(&ring, unit, slab) : 0;
sync_warp();
shift_operands(&ring, unshifted, unit, slab);
sync_warp();
#if PREPARE_B
prepare_b(&ring);
sync_warp();
#endif
)cl";

// PoCL miscompiles the barriers after an early return.
constexpr const char* kWithoutPart = R"cl(
#define meet(meeting, parts, part) (has_part ? meet(meeting, parts, part) : 0)
#define depart(meeting, parts) if (has_part) depart(meeting, parts)
)cl";

void replace_text(std::string& source, std::string_view old, std::string_view with) {
  source.replace(source.find(old), old.size(), with);
}

std::string stand_in(const std::string& name) {
  return read_file(GEMMSMITH_SOURCE_DIR "/tests/helpers/nvidia/" + name);
}

void emulate_tensor_cores(FamilyFiles& files, std::string& kernel) {
  files.sources.at("@internal/tensor_cores.cl") = stand_in("tensor_cores.cl");
  replace_text(files.sources.at("@tile.cl"), "} Tile;", "__local uint* supplied;\n} Tile;");
  replace_text(kernel, "Tile tile;",
               "__local uint supplied[256 * SUPPLIED_WORDS];\nTile tile;\ntile.supplied = supplied;");
  kernel = std::regex_replace(kernel, std::regex("INLINE void spread_biases.*"),
                              "$& __local uint* supplied = tile->supplied;");
}

/// All items must reach a barrier, so there are no loaders. The first warp loads each slab in its turn.
void emulate_ring(FamilyFiles& files, std::string& kernel, const std::string& family, Json& manifest) {
  files.sources.at("@internal/copy_engine.cl") = stand_in("copy_engine.cl");
  if (files.sources.contains("instructions.cl")) {
    files.sources.at("instructions.cl") = stand_in(family + ".cl");
  } else {
    files.sources.at("@internal/warpgroup.cl") = stand_in("warpgroup.cl");
  }
  manifest["let"]["items"] = "32 * warps";
  replace_text(files.sources.at("@internal/ring.cl"), "get_local_id(0) - LOADERS", "get_local_id(0)");
  replace_text(files.sources.at("@internal/fill_ring.cl"), "shuffle_from(get_local_id(0) / 32, 0)", "0");
  replace_text(kernel, "LOADERS + 32 * WARPS", "32 * WARPS");
  replace_text(kernel, "if (is_loader()) return fill_ring(&ring, schedule);",
               "__local uint supplied[32 * WARPS * SUPPLIED_WORDS];");
  replace_text(kernel, "await_slab(&ring);", kLoading);
  // All warps prepare B, and the first one writes.
  kernel = std::regex_replace(kernel, std::regex(R"(\* ?\(__local uint4\*\)\(to )"), "if (get_local_id(0) < 32) $&");
  replace_text(files.sources.at("@internal/add_parts.cl"), "if (!has_part) return;", kWithoutPart);
  const std::string exchanging = "(remove_b_zero|whole_row_sums|store_boxes|multiply_slab)\\(";
  const std::regex any_use(exchanging);
  const std::regex definition("INLINE \\w+ " + exchanging);
  for (auto& [name, source] : files.sources) {
    source = std::regex_replace(std::regex_replace(source, any_use, "$&supplied, "), definition, "$&__local uint* ");
  }
}

}  // namespace

Family with_emulated_matrix_unit(const Family& family) {
  FamilyFiles files = family.files;
  std::string& source = files.sources.at("mmul.cl");
  source.insert(source.find("  Tile tile;"), "  __local Supplied supplied[32];\n");
  source = kFourProducts + (kMatrixUnit + source);
  return read_manifest(files);
}

Family with_emulated_dot_product(const Family& family) {
  FamilyFiles files = family.files;
  files.sources.at("@types.cl").append(kFourProducts).append(kDotProduct);
  return read_manifest(files);
}

Family without_funnel_shifts(const Family& family) {
  FamilyFiles files = family.files;
  if (const auto panels = files.sources.find("@internal/panels.cl"); panels != files.sources.end()) {
    replace_text(panels->second, "const Words low =", "const volatile Words low =");
  }
  return read_manifest(files);
}

Family with_emulated_nvidia(const Family& family) {
  FamilyFiles files = with_emulated_dot_product(family).files;
  Json manifest = parse_json(files.manifest);
  for (Json& stage : manifest["stages"]) stage.erase("ptx");
  std::string& types = files.sources.at("@types.cl");
  types += "#undef NVIDIA_SM\n#define NVIDIA_SM 1\n";
  for (auto& [name, source] : files.sources) {
    const std::size_t start = source.find("INLINE bool counts_last");
    if (start != std::string::npos) source.replace(start, source.find("#endif", start) - start, kArrival);
  }
  if (files.sources.contains("@internal/hopper.cl")) {
    files.sources.at("@internal/hopper.cl") = stand_in("hopper.cl");
    types += "#undef UNROLL\n#define UNROLL UNROLL_BY(1)\n";  // each call has barriers
    const std::string shared = "@internal/mma.cl";
    std::string& kernel = files.sources.at(files.sources.contains(shared) ? shared : family.name + ".cl");
    files.sources.contains("@internal/ring.cl") ? emulate_ring(files, kernel, family.name, manifest)
                                                : emulate_tensor_cores(files, kernel);
  }
  files.manifest = json_text(manifest);
  return read_manifest(files);
}

void build_helpers_portably(LaunchPlan& plan) {
  if (plan.without_product) plan.without_product->program.source.insert(0, "#undef NVIDIA_SM\n#define NVIDIA_SM 0\n");
}

}  // namespace gemmsmith::testing
