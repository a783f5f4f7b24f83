#include <fmt/format.h>

#include "tests/helpers/catch.hpp"
#include "tests/helpers/shell.hpp"
#include "workloads/workload.hpp"

namespace gemmsmith::testing {
namespace {

using Lines = std::vector<std::string>;

Lines logged(const std::string& text) {
  Lines lines;
  for (const auto& [p, count, label, lengths] : parse_workload(text, {DataType::f16_acc16}).shapes) {
    lines.push_back(fmt::format("{}x{}x{}x{} {} {}{} {} *{}", p.m, p.n, p.k, p.b, name_of(p.dtype),
                                p.trans_a ? 'T' : 'N', p.trans_b ? 'T' : 'N', p.rhs_constant ? "weights" : "variable",
                                count));
  }
  return lines;
}

}  // namespace

TEST_CASE("a TunableOp file gives row-major shapes") {
  CHECK(logged("Validator,PT_VERSION,2.5.0\n"
               "Validator,GCN_ARCH_NAME,gfx942:sramecc+:xnack-\n"
               "GemmTunableOp_Half_TN,tn_2048_1_512_ld_512_512_2048,Gemm_Hipblaslt_7,0.0123\n"
               "GemmAndBiasTunableOp_Half_TN,tn_2048_1_512_ld_512_512_2048\n"
               "GemmTunableOp_float_NT,nt_30_20_10\n"
               "GemmStridedBatchedTunableOp_BFloat16_NN,nn_64_128_96_B_12_ld_64_96_64,Default,0.02\n") ==
        Lines{"1x2048x512x1 f16 NT weights *2", "20x30x10x1 f32 TN weights *1", "128x64x96x12 bf16 NN variable *1"});
}

TEST_CASE("a rocblas-bench log gives its GEMMs with their counts") {
  CHECK(
      logged(
          "Loading the model\n"
          "./rocblas-bench -f gemm -r f32_r --transposeA T --transposeB N -m 1000 -n 4 -k 2048 --alpha -1 --lda 2048\n"
          "./rocblas-bench -f axpy -r f32_r -n 4000 --alpha 1\n"
          "./rocblas-bench -f gemmt -r f32_r -n 8 -k 8\n"
          "./rocblas-bench -f gemm -r f32_r --transposeA C --transposeB N -m 1000 -n 4 -k 2048\n"
          "./rocblas-bench -f gemm -r f32_r -m 0 -n 4 -k 2048\n"
          "     40 [rank1]: rocblas-bench -f gemm_ex -m 6 -n 7 -k 8 --a_type i8_r --compute_type i32_r\n"
          "[rank0]: rocblas-bench -f gemm_strided_batched -r h --transposeB T -m 3 -n 5 -k 9 --batch 16\n") ==
      Lines{"4x1000x2048x1 f32 NT weights *2", "7x6x8x1 qsymm8 NN weights *40", "5x3x9x16 f16 TN variable *1"});
}

TEST_CASE("a hipblaslt-bench log gives each GEMM of a group") {
  CHECK(logged("hipblaslt-bench --api_method c -m 4096 -n 1 -k 1024  --transA T --transB N --batch_count 1   --a_type "
               "f16_r\n"
               "hipblaslt-bench --grouped_gemm -m 16 -m 32 -n 8 -k 4 -r f32_r\n") ==
        Lines{"1x4096x1024x1 f16 NT weights *1", "8x16x4x1 f32 NN weights *1", "8x32x4x1 f32 NN weights *1"});
}

TEST_CASE("a log gives the same shapes however it was saved") {
  CHECK(logged(GENERATE(
            "\xEF\xBB\xBFGemmTunableOp_float_TN,tn_3_2_1\r\n\r\n", "\"GemmTunableOp_float_TN\";\"tn_3_2_1\";;",
            "# GemmTunableOp_float_NN,nn_9_9_9\nGemmTunableOp_float_TN\ttn_3_2_1",
            "#!/bin/sh\nHIP_VISIBLE_DEVICES=1 rocblas-bench --function=gemm \\\r\n  --transposeA T -m 3\\\n-n 2 -k 1",
            "1718000000 rocblas-bench -f gemm --transposeA T -m 3 -n 2 -k 1 # -m 128",
            "0 rocblas-bench -f gemm --transposeA T -m 3 -n 2 -k 1\ntransA,transB,M,N,K,us\nT,N,3,2,1,20\n",
            "From rocblas-bench of today:\nrocblas-bench -f gemm --transposeA t --sizem 3 --sizen 2 --sizek 1")) ==
        Lines{"2x3x1x1 f32 NT weights *1"});
}

TEST_CASE("a table that quotes a call is still a table") {
  CHECK(logged("m,n,k,label\n1,2,3,rocblas-bench -f gemm -m 7 -n 8 -k 9\n") ==
        Lines{"1x2x3x1 f16_acc16 NN weights *1"});
}

TEST_CASE("a bad log gets an error with the line and the cause") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {"\nrocblas-bench -f gemm -m 1 -n 2", "line 2: -k: a number is missing"},
      {"rocblas-bench -f gemm -m 1 -n -2 -k 3", "line 1: -n: '-2' is not a whole number"},
      {"rocblas-bench -f gemm -m 1 -n 2 -k 3 --transposeA X", "line 1: a transpose is N, T or C, and not 'X'"},
      {"rocblas-bench -f gemm -m 1 -n 2 -k 3 \\", "line 1: the command never ends"},
      {"GemmTunableOp_Half_TN,tn_2048_1", "line 1: expected a call such as"},
      {"GemmStridedBatchedTunableOp_Half_TN,tn_1_2_3_ld_1_1_1", "line 1: expected a call such as"},
      {"rocblas-bench -f gemm -m 1 -n 2 -k 3 ./rocblas-bench -f gemv -m 9", "line 1: has two calls"},
      {"rocblas-bench -f axpy -n 3", "this log has no GEMM"},
  }));
  CHECK_THROWS_WITH(logged(text), mentions(message));
}

TEST_CASE("the user hears what a log had that could not be taken as it stands") {
  Scratch scratch;
  const Finished shapes = gemmsmith(
      {"shapes",
       scratch.add("log", "rocblas-bench -f gemv -m 1 -n 2\n3 rocblas-bench -f gemm -r f64_r -m 1 -n 2 -k 3\n")});
  CHECK_THAT(shapes.out, mentions("\n2,1,3,1,3,f32,"));
  CHECK_THAT(shapes.err, mentions("left out: gemv (1)") && mentions("count as f32, which --dtype changes: f64_r (3)"));
}

}  // namespace gemmsmith::testing
