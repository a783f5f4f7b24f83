#include "tests/helpers/catch.hpp"
#include "tests/helpers/readers.hpp"
#include "tests/helpers/shell.hpp"

namespace gemmsmith::testing {
namespace {

Lines logged(const std::string& text) { return described(workload_in(text, {DataType::f16_acc16})); }

}  // namespace

TEST_CASE("a TunableOp file gives row-major shapes") {
  CHECK(logged("Validator,PT_VERSION,2.5.0\n"
               "Validator,GCN_ARCH_NAME,gfx942:sramecc+:xnack-\n"
               "GemmTunableOp_Half_TN,tn_2048_1_512_ld_512_512_2048,Gemm_Hipblaslt_7,0.0123\n"
               "GemmAndBiasTunableOp_Half_TN,tn_2048_1_512_ld_512_512_2048\n"
               "GemmTunableOp_float_NT,nt_30_20_10\n"
               "GemmStridedBatchedTunableOp_BFloat16_NN,nn_64_128_96_B_12_ld_64_96_64,Default,0.02\n") ==
        Lines{"1x2048x512 trans_b f16 *1", "1x2048x512 trans_b bias f16 *1", "20x30x10 trans_a f32 *1",
              "128x64x96x12 variable_rhs bf16 *1"});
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
      Lines{"4x1000x2048 trans_b f32 *2", "7x6x8 qsymm8 *40", "5x3x9x16 trans_a variable_rhs f16 *1"});
}

TEST_CASE("a hipblaslt-bench log gives each GEMM of a group") {
  CHECK(logged("hipblaslt-bench --api_method c -m 4096 -n 1 -k 1024  --transA T --transB N --batch_count 1   --a_type "
               "f16_r\n"
               "hipblaslt-bench --grouped_gemm -m 16 -m 32 -n 8 -k 4 -r f32_r\n") ==
        Lines{"1x4096x1024 trans_b f16 *1", "8x16x4 f32 *1", "8x32x4 f32 *1"});
}

TEST_CASE("a log gives the same shapes however it was saved") {
  CHECK(logged(GENERATE(
            "\xEF\xBB\xBFGemmTunableOp_float_TN,tn_3_2_1\r\n\r\n", "\"GemmTunableOp_float_TN\";\"tn_3_2_1\";;",
            "# GemmTunableOp_float_NN,nn_9_9_9\nGemmTunableOp_float_TN\ttn_3_2_1",
            "#!/bin/sh\nHIP_VISIBLE_DEVICES=1 rocblas-bench --function=gemm \\\r\n  --transposeA T -m 3\\\n-n 2 -k 1",
            "1718000000 rocblas-bench -f gemm --transposeA T -m 3 -n 2 -k 1 # -m 128",
            "0 rocblas-bench -f gemm --transposeA T -m 3 -n 2 -k 1\ntransA,transB,M,N,K,us\nT,N,3,2,1,20\n",
            "From rocblas-bench of today:\nrocblas-bench -f gemm --transposeA t --sizem 3 --sizen 2 --sizek 1")) ==
        Lines{"2x3x1 trans_b f32 *1"});
}

TEST_CASE("each call in a log counts once, whatever stands around it") {
  const auto mkl = [](int n) {
    return fmt::format("MKL_VERBOSE SGEMM(T,N,{0},2,640,0x1,0x2,640,0x3,640,0x4,0x5,{0}) 1.20ms NThr:2", n);
  };
  const auto before =
      GENERATE(as<std::string>(), "\nbatch #1 ", "\n[worker # 2] ", "\n#3 ", "", "\n48213 ", "\n20270102 10:11:12 ");
  CHECK(logged(mkl(100) + before + mkl(200) + "\n") == Lines{"2x100x640 trans_b f32 *1", "2x200x640 trans_b f32 *1"});
  CHECK(logged("     12 " + mkl(100)) == Lines{"2x100x640 trans_b f32 *12"});
  CHECK(
      logged("batch #1 rocblas-bench -f gemm -m 1 -n 2 -k 3\n48213 10:11:12 rocblas-bench -f gemm -m 1 -n 2 -k 3\n") ==
      Lines{"2x1x3 f32 *2"});
}

TEST_CASE("a last line that was cut short gets a warning, and gives no false shape") {
  const std::string call =
      GENERATE("onednn_verbose,v1,primitive,exec,cpu,matmul,brg,undef,src:f32::blocked:ab::f0,,,2x640:640x3072,0.5",
               "MKL_VERBOSE SGEMM(N,N,3072,2,640,0x1,0x2,3072,0x3,640,0x4,0x5,3072) 1ms");
  for (std::size_t size = 52; size < std::min(call.rfind(','), call.find(')')); ++size) {
    const Workload workload = workload_in(call + "\n" + call.substr(0, size));
    CHECK(described(workload) == Lines{"2x3072x640 f32 *1"});
    CHECK_THAT(workload.notes.at(0), mentions("line 2 is cut short"));
  }
  CHECK_THAT(workload_in("GemmTunableOp_float_TN,tn_3_2_64\nGemmTunableOp_float_TN,tn_3_2_6").notes.at(0),
             mentions("may be cut short"));
}

TEST_CASE("narrow weights, the bias of a scaled GEMM and names in upper case are read") {
  const std::string onednn = "onednn_verbose,v1,primitive,exec,gpu,matmul,jit,undef,";
  CHECK(logged(onednn + "src:bf16::blocked:ab::f0 wei:u4::blocked:ba::f0,,,1x640:640x1536,0.2\n") ==
        Lines{"1x1536x640 trans_b f16_q4_0 *1"});
  CHECK(logged(onednn + "src:f16::blocked:ab::f0 wei:u4::blocked:ba::f0,,,1x640:640x1536,0.2\n" + onednn +
               "src:f32::blocked:ab::f0 wei:s8::blocked:ba::f0,,,2x640:640x1536,0.2\n"
               "ScaledGemmTunableOp_Float8_e4m3fn_TN,tn_1536_24_640_ld_640_640_1536_rw_1_bias_BFloat16,Default,0.02\n"
               "ScaledGemmTunableOp_Float8_e4m3fn_TN,tn_1536_25_640_ld_640_640_1536_rw_1_bias_None,Default,0.02\n"
               "GEMMANDBIASTUNABLEOP_HALF_TN,TN_8_7_6\n") ==
        Lines{"1x1536x640 trans_b f16_q4_0 *1", "2x1536x640 trans_b f32_q8_0 *1",
              "24x1536x640 trans_b bias f16_acc16 *1", "25x1536x640 trans_b f16_acc16 *1",
              "7x8x6 trans_b bias f16 *1"});
}

TEST_CASE("a table that quotes a call is still a table") {
  CHECK(logged("m,n,k,label\n1,2,3,rocblas-bench -f gemm -m 7 -n 8 -k 9\n") == Lines{"1x2x3 f16_acc16 *1"});
}

TEST_CASE("a bad log gets an error with the line and the cause") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {"\nrocblas-bench -f gemm -m 1 -n 2", "line 2: k: a number is missing"},
      {"rocblas-bench -f gemm -m 1 -n -2 -k 3", "line 1: n: '-2' is not a whole number"},
      {"rocblas-bench -f gemm -m 1 -n 2 -k 3 --transposeA X", "line 1: a transpose is N, T or C, and not 'X'"},
      {"rocblas-bench -f gemm -m 1 -n 2 -k 3 \\", "line 1: the command never ends"},
      {"GemmTunableOp_Half_TN,tn_2048_1", "line 1: expected a call such as"},
      {"GemmStridedBatchedTunableOp_Half_TN,tn_1_2_3_ld_1_1_1", "line 1: expected a call such as"},
      {"rocblas-bench -f gemm -m 1 -n 2 -k 3 ./rocblas-bench -f gemv -m 9", "line 1: has two calls"},
      {"- { rocblas_function: rocblas_sgemm, M: 8, N: 8, K: 6", "line 1: the entry ends before"},
      {"[Trace][cublasLtMatmul] A=0X1 Adesc=[type=R_16F rows=6", "line 1: the call has no Adesc"},
      {"MKL_VERBOSE SGEMM(N,N,8,8", "line 1: SGEMM ends inside its arguments"},
      {"MKL_VERBOSE SGEMM(N,N,8,8)", "line 1: SGEMM has too few arguments"},
      {"onednn_verbose,exec,cpu,matmul,brg,undef,,,,2x640,1", "line 1: '2x640' is not like"},
      {"I! cuBLAS (v13.0) function cublasStatus_t cublasGemmEx() called:\ni!  m: type=int; val=8", "cuBLAS's own log"},
      {"rocblas_create_handle,atomics_allowed\nrocblas_sgemm,N,N,8,8,8", "rocBLAS's trace"},
      {"MKL_VERBOSE SGEMM_BATCH(N,N,8,8,8,0x1,0x2,8,0x3,8,0x4,0x5,8,2,3) 5us",
       "no GEMM with its sizes, but only SGEMM_BATCH (1)"},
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

TEST_CASE("batches that share their weights are the rows of one layer") {
  const std::string call = "rocblas-bench -f gemm_strided_batched --transposeA T -m 64 -n 10 -k 32 --batch_count 3 ";
  CHECK(logged(call + "--stride_a 0") == Lines{"30x64x32 trans_b f32 *1"});
  CHECK(logged(call + "--stride_a 2048 --stride_b 0") == Lines{"10x64x32x3 trans_b variable_rhs f32 *1"});
  CHECK(logged(call + "--stride_a 0 --transposeB T") == Lines{"10x64x32x3 trans_a trans_b f32 *1"});
}

TEST_CASE("hipBLASLt's commands and profile give the epilogue, and the profiles of both libraries give counts") {
  CHECK(logged("hipblaslt-bench -m 64 -n 3 -k 32 --bias_vector --activation_type relu --a_type bf16_r\n"
               "- {function: matmul, M: 64, N: 5, K: 32, stride_a: 0, transA: T, transB: N, batch_count: 1, "
               "bias_vector: true, a_type: f16_r, activation_type: gelu, call_count: 12}\n"
               "- { rocblas_function: \"rocblas_hgemm_strided_batched\", transA: 'N', transB: 'T', M: 8, N: 9, K: 7, "
               "batch_count: 4, call_count: 30 }\n"
               "- { rocblas_function: \"rocblas_gemm_ex\", a_type: \"f32_r\", M: 3, N: 2, K: 1, call_count: 2 }\n"
               "- { rocblas_function: \"rocblas_sgemv\", M: 3, N: 2, call_count: 2 }\n") ==
        Lines{"3x64x32 bias relu bf16 *1", "5x64x32 trans_b bias gelu_tanh f16 *12",
              "9x8x7x4 trans_a variable_rhs f16 *30", "2x3x1 f32 *2"});
}

TEST_CASE("the results of benchmarks give each shape once, in the order that they have") {
  CHECK(
      logged("transA,transB,M,N,K,alpha,lda,beta,ldb,ldc,rocblas-Gflops,us\nT,N,900,2,40,1,40,0,40,900, 70.5, 1.2\n") ==
      Lines{"2x900x40 trans_b f16_acc16 *1"});
  CHECK(logged("Git Version: 1\n[0]:transA,transB,batch_count,m,n,k,stride_a,a_type,hipblaslt-Gflops,us\n"
               "    N,N,6,8,20,30,240,f16_r,9.1,2.6\n    --Solution index: 7\nWinner: \n"
               "\"transA\";\"m\";\"n\";\"k\";\"a_type\";\"hipblaslt-Gflops\"\r\nT;5;6;7;bf16_r;9,1\r\nT;5;6;7;bf16_r;"
               "8\r\n") == Lines{"20x8x30x6 variable_rhs f16 *1", "6x5x7 trans_b bf16 *1"});
  CHECK(logged("rocblas-bench -f gemm -r h -m 3 -n 2 -k 1\ntransA,transB,M,N,K,rocblas-Gflops,us\nN,N,3,2,1,1,20\n") ==
        Lines{"2x3x1 f16 *1"});
  CHECK(logged("Problem,Provider,OperationKind,Operation,m,n,k,A,B,C,batch_count,Runtime,GFLOPs\n"
               "1,CUTLASS,gemm,a,10,20,30,f16:row,f16:column,f16:column,1,0.02,9\n"
               "2,CUTLASS,gemm,b,10,20,30,f32:row,f32:row,f32:row,1,0.02,9\n") ==
        Lines{"20x10x30 trans_b f16 *1", "10x20x30 f32 *1"});
}

TEST_CASE("TunableOp's messages about a call count as one") {
  CHECK(logged("reading tuning results from a.csv\n"
               "missing params_signature, returning null ResultEntry for GemmTunableOp_Half_TN,tn_9_4_6_ld_6_6_9\n"
               "finding fastest for GemmTunableOp_Half_TN(tn_9_4_6_ld_6_6_9) out of 5 candidates\n"
               "GemmTunableOp_Half_TN(tn_9_4_6_ld_6_6_9) -> Default,0.01\n") == Lines{"4x9x6 trans_b f16 *1"});
}

TEST_CASE("cuBLASLt's trace gives the orders, batches and epilogue, and counts a call once") {
  const std::string layer =
      "[cublasLtMatmul] A=0X1 Adesc=[type=R_16F rows=96 cols=160 ld=96] B=0X2 Bdesc=[type=R_16F rows=96 cols=5 ld=96] "
      "Ddesc=[type=R_16F rows=160 cols=5 ld=160] computeDesc=[computeType=COMPUTE_32F transa=OP_T "
      "epilogue=EPILOGUE_GELU_BIAS biasPointer=0x3] beta=0\n";
  const std::string start = "[2026-01-01 10:00:00][cublasLt][7]";
  CHECK(
      logged(
          start + "[Api]" + layer + start + "[Trace]" + layer + start + "[Trace]" + layer + start +
          "[Trace][cublasLtSSSMatmul] A=0X1 Adesc=[type=R_32F rows=24 cols=40 ld=40 order=ORDER_ROW batchCount=3 "
          "stridedBatchOffset=960] B=0X2 Bdesc=[type=R_32F rows=40 cols=56 ld=40 batchCount=3 stridedBatchOffset=2240] "
          "Ddesc=[type=R_32F rows=24 cols=56 ld=56 order=ORDER_ROW batchCount=3] computeDesc=[scaleType=R_32F]\n") ==
      Lines{"5x160x96 trans_b bias gelu_tanh f16 *2", "24x56x40x3 trans_b variable_rhs f32 *1"});
}

TEST_CASE("oneDNN's log is row-major, in both versions") {
  CHECK(logged(
            "onednn_verbose,info,oneDNN v2.6.3\n"
            "onednn_verbose,exec,cpu,matmul,brg:avx2,undef,src_f32::blocked:ab:f0 wei_f32::blocked:BA16a64b:f0 "
            "dst_f32::blocked:ab:f0,,,2x64:64x300:2x300,5.2\n"
            "onednn_verbose,v1,primitive,exec,cpu,matmul,brg,undef,src:bf16::blocked:abc::f0 wei:bf16::blocked:acb::f0 "
            "bia:undef::undef::: dst:bf16::blocked:abc::f0,attr-scratchpad:user,,3x24x40:3x40x56,0.1\n"
            "onednn_verbose,v1,primitive,exec,cpu,matmul,brg,undef,src:u8::blocked:abc::f0 wei:s8::blocked:abc::f0 "
            "dst:f32::blocked:abc::f0,attr-post-ops:eltwise_relu+sum,,3x24x40:1x40x56,0.1\n"
            "onednn_verbose,primitive,exec,cpu,inner_product,gemm,forward_training,src_f32::blocked:ab::f0 "
            "wei_f32:a:blocked:ab::f0 bia_f32::blocked:a::f0 dst_f32::blocked:ab::f0,,,mb6ic80oc112,0.3\n"
            "dnnl_verbose,exec,cpu,convolution,jit,forward_inference,src_f32::blocked:aBcd8b:f0 "
            "dst_f32::blocked:aBcd8b:f0,,"
            "alg:convolution_direct,g2mb3_ic16oc32_ih20oh10kh3sh2dh0ph1_iw20ow10kw3sw2dw0pw1,1\n") ==
        Lines{"2x300x64 f32 *1", "24x56x40x3 trans_b variable_rhs bf16 *1",
              "72x56x40 relu float_output u8s8_per_channel *1", "6x112x80 trans_b bias f32 *1", "300x16x72x2 f32 *1"});
}

TEST_CASE("MKL's log gives its plain and its batched calls") {
  CHECK(logged("MKL_VERBOSE Intel(R) MKL 2020.0 Product build\n"
               "MKL_VERBOSE SGEMM(T,N,160,5,96,0x1,0x2,96,0x3,96,0x4,0x5,160) 9us CNR:OFF\n"
               "MKL_VERBOSE SGEMM_BATCH(N,N,56,24,40,0x1,0x2,56,0x3,40,0x4,0x5,56,1,3) 9us\n"
               "MKL_VERBOSE SGEMM_BATCH_STRIDED(N,N,56,24,40,0x1,0x2,56,2240,0x3,40,960,0x4,0x5,56,1344,3) 9us\n") ==
        Lines{"5x160x96 trans_b f32 *1", "24x56x40x3 variable_rhs f32 *2"});
}

}  // namespace gemmsmith::testing
