#include "tests/helpers/emulation.hpp"

#include <nlohmann/json.hpp>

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

// PoCL 3.1 takes the address of a vload_half16 for aligned, and so merges it with NVIDIA's branch for those that are.
constexpr const char* kUnalignedHalves = R"cl(
#ifdef DTYPE_F16
#undef LOAD
#define LOAD(width, to, from) {                                                             \
    const WIDE(ushort, width) bits = WIDE(vload, width)(0, (const __global ushort*)(from)); \
    TAKE(width, to, FROM_BITS(width, bits))                                                 \
  }
#endif
)cl";

void replace_text(std::string& source, std::string_view old, std::string_view with) {
  source.replace(source.find(old), old.size(), with);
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
  files.sources.at("@internal/vectors.cl").append(kFourProducts).append(kDotProduct);
  return read_manifest(files);
}

Family with_emulated_nvidia(const Family& family) {
  FamilyFiles files = with_emulated_dot_product(family).files;
  Json manifest = parse_json(files.manifest);
  for (Json& stage : manifest["stages"]) stage.erase("ptx");
  files.manifest = json_text(manifest);
  files.sources.at("@internal/vectors.cl").append("#undef NVIDIA_SM\n#define NVIDIA_SM 1\n").append(kUnalignedHalves);
  replace_text(files.sources.at("@internal/split.cl"), R"(asm volatile("membar.gl;" ::: "memory"))",
               "mem_fence(CLK_GLOBAL_MEM_FENCE)");
  if (!files.sources.contains("@internal/tensor_cores.cl")) return read_manifest(files);

  files.sources["@internal/tensor_cores.cl"] = read_file(GEMMSMITH_SOURCE_DIR "/tests/helpers/tensor_cores.cl");
  files.sources.at("@internal/vectors.cl")
      .append("#undef UNROLL\n#define UNROLL UNROLL_BY(1)\n");  // each call has barriers
  replace_text(files.sources.at("@internal/tile.cl"), "} Tile;", "__local uint* supplied;\n} Tile;");
  replace_text(files.sources.at(family.name + ".cl"), "Tile tile;",
               "__local uint supplied[256 * SUPPLIED_WORDS];\nTile tile;\ntile.supplied = supplied;");
  return read_manifest(files);
}

}  // namespace gemmsmith::testing
